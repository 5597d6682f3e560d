#include "unified_api/ops/text.h"

#include "unified_api/raw_op.h"

namespace unified {
namespace {

const char* EncodingOf(TextUnit unit) {
  return unit == TextUnit::kByte ? "" : "utf-8";
}
const char* NameOf(TextUnit unit) {
  return unit == TextUnit::kByte ? "BYTE" : "UTF8_CHAR";
}

}  // namespace

Tensor StringLower(const Operand& strings, TextUnit unit) {
  return RawOp("StringLower")
      .Input(strings)
      .Attr("encoding", EncodingOf(unit))
      .Run();
}

Tensor StringUpper(const Operand& strings, TextUnit unit) {
  return RawOp("StringUpper")
      .Input(strings)
      .Attr("encoding", EncodingOf(unit))
      .Run();
}

Tensor StringStrip(const Operand& strings) {
  return RawOp("StringStrip").Input(strings).Run();
}

Tensor StringLength(const Operand& strings, TextUnit unit) {
  return RawOp("StringLength").Input(strings).Attr("unit", NameOf(unit)).Run();
}

Tensor Substr(const Operand& strings, const Operand& position,
              const Operand& length, TextUnit unit) {
  return RawOp("Substr")
      .Input(strings)
      .Inputs(position, length)
      .Attr("unit", NameOf(unit))
      .Run();
}

Tensor RegexFullMatch(const Operand& strings, std::string_view pattern) {
  return RawOp("StaticRegexFullMatch")
      .Input(strings)
      .Attr("pattern", pattern)
      .Run();
}

Tensor RegexReplace(const Operand& strings, std::string_view pattern,
                    std::string_view rewrite) {
  return RawOp("StaticRegexReplace")
      .Input(strings)
      .Attr("pattern", pattern)
      .Attr("rewrite", rewrite)
      .Run();
}

Tokens StringSplit(const Operand& texts, std::string_view separator,
                   int max_splits) {
  const Outputs parts = RawOp("StringSplitV2")
                            .Input(texts)
                            .Input(Constant(separator))
                            .Attr("maxsplit", max_splits)
                            .RunAll();
  return {parts[0], parts[1], parts[2]};
}

Tensor ReduceJoin(const Operand& strings, const Ints& axes,
                  std::string_view separator) {
  return RawOp("ReduceJoin")
      .Input(strings)
      .IntsInput(axes)
      .Attr("separator", separator)
      .Run();
}

Tensor EncodeBase64(const Operand& strings) {
  return RawOp("EncodeBase64").Input(strings).Run();
}

Tensor DecodeBase64(const Operand& strings) {
  return RawOp("DecodeBase64").Input(strings).Run();
}

Tensor DecodeRaw(const Operand& strings, DType dtype) {
  return RawOp("DecodeRaw").Input(strings).Attr("out_type", dtype).Run();
}

}  // namespace unified
