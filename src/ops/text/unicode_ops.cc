// Ops that go between strings and code points, and that change case.

#include <string>

#include "core/op_record.h"
#include "core/status.h"
#include "ops/elementwise.h"
#include "ops/host_arrays.h"
#include "ops/int_inputs.h"
#include "ops/size_arithmetic.h"
#include "ops/sparse/row_splits.h"
#include "ops/text/unicode.h"
#include "ops/working_memory.h"

namespace unified {
namespace {

// What the attributes say to do with bad characters.
struct Errors {
  explicit Errors(const OpContext& c)
      : fail(c.attr<std::string>("errors") == "strict"),
        skip(c.attr<std::string>("errors") == "ignore"),
        controls_are_bad(c.attr<bool>("replace_control_characters")),
        replacement(static_cast<int32_t>(c.attr<int64_t>("replacement_char"))) {
  }

  bool fail;
  bool skip;
  bool controls_are_bad;
  int32_t replacement;
};

absl::Status CheckReplacement(const ShapeContext& c) {
  const int64_t replacement = c.attr<int64_t>("replacement_char");
  if (replacement >= 0 && replacement <= kLastCodePoint)
    return absl::OkStatus();
  return InvalidArgument("replacement_char must be in [0, ", kLastCodePoint,
                         "], but is ", replacement);
}

Utf OutputEncoding(const OpContext& c) {
  const auto& name = c.attr<std::string>("output_encoding");
  if (name == "UTF-8") return Utf::k8;
  return name == "UTF-16-BE" ? Utf::k16BigEndian : Utf::k32BigEndian;
}

// Calls `visit` with each character of the first input, its string's number and
// the offset of its first byte. With errors = 'strict', a control character
// that is to be replaced fails only if `control_fails`.
absl::Status Decode(const KernelContext& c, bool control_fails,
                    absl::FunctionRef<void(int32_t, size_t, int64_t)> visit) {
  const auto& encoding = c.attr<std::string>("input_encoding");
  UNIFIED_ASSIGN_OR_RETURN(Decoder decoder, Decoder::For(encoding));
  const Errors errors(c);
  const absl::Span<const std::string> texts = c.input(0).values<std::string>();
  for (size_t i = 0; i < texts.size(); ++i) {
    for (decoder.Start(texts[i]); !decoder.done();) {
      const int64_t offset = decoder.position();
      int32_t character = decoder.Next();
      const bool is_bad = character < (errors.controls_are_bad ? ' ' : 0);
      if (is_bad && errors.fail && (character < 0 || control_fails)) {
        return InvalidArgument("string ", i, " is not valid ", Quoted(encoding),
                               " at byte ", offset);
      }
      if (is_bad) {
        if (errors.skip) continue;
        character = errors.replacement;
      }
      visit(character, i, offset);
    }
  }
  return absl::OkStatus();
}

absl::Status DecodeShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const int64_t splits,
                           AddSizes(c.shape(0).num_elements(), 1));
  for (int i = 0; i < c.num_outputs(); ++i) {
    c.set_output(i, {i == 0 ? splits : kAny});
  }
  return CheckReplacement(c);
}

absl::Status DecodeToRows(KernelContext& c) {
  WorkingVector<int64_t> splits(c.input(0).num_elements() + 1);
  WorkingVector<int64_t> characters;
  WorkingVector<int64_t> offsets;
  UNIFIED_RETURN_IF_ERROR(
      Decode(c, /*control_fails=*/false,
             [&](int32_t character, size_t row, int64_t offset) {
               ++splits[row + 1];
               characters.push_back(character);
               offsets.push_back(offset);
             }));
  for (size_t i = 1; i < splits.size(); ++i) splits[i] += splits[i - 1];
  if (c.num_outputs() > 2) {
    UNIFIED_RETURN_IF_ERROR(SetOutputs(c, {IntVector(offsets)}, 2));
  }
  return SetOutputs(c, {IntVector(splits, c.attr<DType>("Tsplits")),
                        IntVector(characters, kInt32)});
}

absl::Status TranscodeShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckReplacement(c));
  return UnchangedShape(c);
}

absl::Status Transcode(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(Array result,
                           Array::Allocate(kString, c.input(0).shape()));
  const absl::Span<std::string> texts = result.mutable_values<std::string>();
  const Utf encoding = OutputEncoding(c);
  UNIFIED_RETURN_IF_ERROR(Decode(
      c, /*control_fails=*/true, [&](int32_t character, size_t i, int64_t) {
        AppendCharacter(character, encoding, texts[i]);
      }));
  return SetOutputs(c, {result});
}

absl::Status EncodeShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 0, "input_values"));
  UNIFIED_ASSIGN_OR_RETURN(const int64_t rows,
                           RowsOfSplits(c, 1, "input_splits"));
  c.set_output(0, {rows});
  return CheckReplacement(c);
}

absl::Status Encode(KernelContext& c) {
  const absl::Span<const int32_t> characters = c.input(0).values<int32_t>();
  UNIFIED_ASSIGN_OR_RETURN(
      const Dims splits,
      ReadSplits(c.input(1), std::ssize(characters), "input_splits"));
  const int64_t rows = std::ssize(splits) - 1;
  UNIFIED_ASSIGN_OR_RETURN(Array result, Array::Allocate(kString, {rows}));
  const Errors errors(c);
  const Utf encoding = OutputEncoding(c);
  for (int64_t row = 0; row < rows; ++row) {
    std::string& text = result.mutable_values<std::string>()[row];
    for (int64_t i = splits[row]; i < splits[row + 1]; ++i) {
      // TensorFlow replaces noncharacters such as U+FFFE, but skips none.
      if (errors.skip ? IsScalarValue(characters[i])
                      : IsCharacter(characters[i])) {
        AppendCharacter(characters[i], encoding, text);
      } else if (errors.fail) {
        return InvalidArgument(characters[i], " at position ", i,
                               " is not the code point of a character");
      } else if (!errors.skip) {
        AppendCharacter(errors.replacement, encoding, text);
      }
    }
  }
  return SetOutputs(c, {result});
}

absl::Status CaseShapes(ShapeContext& c) {
  const auto& encoding = c.attr<std::string>("encoding");
  if (encoding.empty() || encoding == "utf-8") return UnchangedShape(c);
  return InvalidArgument("encoding must be empty or 'utf-8', but is ",
                         Quoted(encoding));
}

absl::Status ChangeCase(KernelContext& c, Case wanted) {
  const bool is_utf8 = !c.attr<std::string>("encoding").empty();
  UNIFIED_ASSIGN_OR_RETURN(Array result, c.input(0).Clone());
  for (std::string& text : result.mutable_values<std::string>()) {
    if (is_utf8) {
      UNIFIED_RETURN_IF_ERROR(ChangeCaseOfUtf8(wanted, text));
    } else {
      ChangeCaseOfAscii(wanted, text);
    }
  }
  return SetOutputs(c, {result});
}

void AddCase(OpBuilder op, Case wanted) {
  op.Attrs({"encoding: string = ''"})
      .Inputs({"input: string"})
      .Outputs({"output: string"})
      .Shapes(CaseShapes)
      .Kernel([wanted](KernelContext& c) { return ChangeCase(c, wanted); });
}

constexpr std::string_view kErrors =
    "errors: {'strict', 'replace', 'ignore'} = 'replace'";
constexpr std::string_view kReplacement = "replacement_char: int = 65533";
constexpr std::string_view kControls =
    "replace_control_characters: bool = false";
constexpr std::string_view kOutputEncoding =
    "output_encoding: {'UTF-8', 'UTF-16-BE', 'UTF-32-BE'}";

OpBuilder AddDecode(OpBuilder op) {
  return op
      .Attrs({"input_encoding: string", kErrors, kReplacement, kControls,
              kSplitsAttr})
      .Inputs({"input: string"})
      .Outputs({"row_splits: Tsplits", "char_values: int32"})
      .Shapes(DecodeShapes)
      .Kernel(DecodeToRows);
}

const OpFamily kUnicodeOps([](OpRegistry& ops) {
  AddCase(ops.Add("StringLower", "Lower case, for ASCII or all of UTF-8."),
          Case::kLower);
  AddCase(ops.Add("StringUpper", "Upper case, for ASCII or all of UTF-8."),
          Case::kUpper);
  AddDecode(
      ops.Add("UnicodeDecode", "A ragged row of code points for each string."));
  AddDecode(
      ops.Add("UnicodeDecodeWithOffsets",
              "UnicodeDecode, and the byte at which each character starts."))
      .Outputs({"char_to_byte_starts: int64"});
  ops.Add("UnicodeEncode", "A string for each ragged row of code points.")
      .Attrs({kErrors, kOutputEncoding, kReplacement, kSplitsAttr})
      .Inputs({"input_values: int32", "input_splits: Tsplits"})
      .Outputs({"output: string"})
      .Shapes(EncodeShapes)
      .Kernel(Encode);
  ops.Add("UnicodeTranscode", "Each string in another encoding.")
      .Attrs({"input_encoding: string", kOutputEncoding, kErrors, kReplacement,
              kControls})
      .Inputs({"input: string"})
      .Outputs({"output: string"})
      .Shapes(TranscodeShapes)
      .Kernel(Transcode);
});

}  // namespace
}  // namespace unified
