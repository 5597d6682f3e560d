// Ops that read strings as raw numbers or as Base64.

#include <algorithm>
#include <cstring>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "core/op_record.h"
#include "core/status.h"
#include "ops/elementwise.h"
#include "ops/host_arrays.h"
#include "ops/host_step.h"
#include "ops/int_inputs.h"
#include "ops/shape_rules.h"

namespace unified {
namespace {

absl::StatusOr<int64_t> ElementsIn(const OpContext& c, int64_t bytes) {
  const DType dtype = c.attr<DType>("out_type");
  const auto size = static_cast<int64_t>(ElementSize(dtype));
  if (bytes % size == 0) return bytes / size;
  return InvalidArgument("a length of ", bytes, " bytes is not a multiple of ",
                         size, ", the size of ", dtype);
}

// Each string is cut or padded with zeros to `length` bytes.
absl::Status DecodeRows(KernelContext& c, int64_t length) {
  UNIFIED_ASSIGN_OR_RETURN(const int64_t count, ElementsIn(c, length));
  const DType dtype = c.attr<DType>("out_type");
  UNIFIED_ASSIGN_OR_RETURN(
      Array result, ZeroArray(dtype, Chained({c.input(0).shape(), {count}})));
  auto* const begin = static_cast<char*>(result.mutable_data());
  char* end = begin;
  for (const std::string& text : c.input(0).values<std::string>()) {
    text.copy(end, length);
    end += length;
  }
  if (dtype == kBool) {
    std::transform(begin, end, begin, [](char byte) { return byte != 0; });
  } else if (!c.attr<bool>("little_endian")) {
    const size_t size = ElementSize(dtype) / (IsComplex(dtype) ? 2 : 1);
    for (char* number = begin; number < end; number += size) {
      std::reverse(number, number + size);
    }
  }
  return SetOutputs(c, {result});
}

absl::Status RawShapes(ShapeContext& c) {
  c.set_output(0, Chained({c.shape(0), {kAny}}));
  return absl::OkStatus();
}

absl::Status DecodeRaw(KernelContext& c) {
  const absl::Span<const std::string> texts = c.input(0).values<std::string>();
  for (size_t i = 1; i < texts.size(); ++i) {
    if (texts[i].size() == texts[0].size()) continue;
    return InvalidArgument("all strings must have one length, but string ", i,
                           " has ", Count(texts[i].size(), "byte"),
                           " and the first has ", texts[0].size());
  }
  return DecodeRows(c, texts.empty() ? 0 : std::ssize(texts[0]));
}

absl::Status PaddedShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 1, "fixed_length"));
  int64_t count = kAny;
  if (const std::optional<int64_t> length = KnownInt(c, 1)) {
    if (*length <= 0) {
      return InvalidArgument("fixed_length must be positive, but is ", *length);
    }
    UNIFIED_ASSIGN_OR_RETURN(count, ElementsIn(c, *length));
  }
  c.set_output(0, Chained({c.shape(0), {count}}));
  return absl::OkStatus();
}

absl::Status EncodeBase64(const KernelContext& c, Array& result) {
  std::string* next = result.mutable_values<std::string>().data();
  for (const std::string& bytes : c.input(0).values<std::string>()) {
    *next = absl::WebSafeBase64Escape(bytes);
    if (c.attr<bool>("pad")) next->resize((next->size() + 3) / 4 * 4, '=');
    ++next;
  }
  return absl::OkStatus();
}

absl::Status DecodeBase64(const KernelContext& c, Array& result) {
  // Abseil would let these pass.
  const auto is_foreign = [](char x) {
    return x == '.' || absl::ascii_isspace(x);
  };
  const absl::Span<const std::string> texts = c.input(0).values<std::string>();
  for (size_t i = 0; i < texts.size(); ++i) {
    if (std::ranges::any_of(texts[i], is_foreign) ||
        !absl::WebSafeBase64Unescape(
            texts[i], &result.mutable_values<std::string>()[i])) {
      return InvalidArgument(
          "string ", i,
          " is not Base64 with '-' and '_' as its last two digits");
    }
  }
  return absl::OkStatus();
}

const OpFamily kDecodingOps([](OpRegistry& ops) {
  ops.Add("DecodeRaw", "The bytes of each string as a vector of numbers.")
      .Attrs({"out_type: {floating, complex, signed, uint8, uint16, bool}",
              "little_endian: bool = true"})
      .Inputs({"bytes: string"})
      .Outputs({"output: out_type"})
      .Shapes(RawShapes)
      .Kernel(DecodeRaw);
  ops.Add("DecodePaddedRaw",
          "DecodeRaw of strings cut or padded to one length.")
      .Attrs({"out_type: {floating, signed, uint8, uint16}",
              "little_endian: bool = true"})
      .Inputs({"input_bytes: string", "fixed_length: int32"})
      .Outputs({"output: out_type"})
      .ReadsValuesOf({"fixed_length"})
      .Shapes(PaddedShapes)
      .Kernel([](KernelContext& c) {
        return DecodeRows(c, IntsOf(c.input(1))[0]);
      });
  ops.Add("EncodeBase64", "Each string in the Base64 that is safe in URLs.")
      .Attrs({"pad: bool = false"})
      .Inputs({"input: string"})
      .Outputs({"output: string"})
      .Shapes(UnchangedShape)
      .Lower(LowerToHost<EncodeBase64>);
  ops.Add("DecodeBase64", "Undoes EncodeBase64, with or without padding.")
      .Inputs({"input: string"})
      .Outputs({"output: string"})
      .Shapes(UnchangedShape)
      .Lower(LowerToHost<DecodeBase64>);
});

}  // namespace
}  // namespace unified
