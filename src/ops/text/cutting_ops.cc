// Ops that measure strings and cut them.

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/op_record.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/elementwise.h"
#include "ops/host_arrays.h"
#include "ops/host_step.h"
#include "ops/int_inputs.h"
#include "ops/sparse/row_splits.h"
#include "ops/working_memory.h"

namespace unified {
namespace {

constexpr std::string_view kWhiteSpace = " \t\n\v\f\r";
constexpr size_t kNowhere = std::string_view::npos;

bool CountsCharacters(const OpContext& c) {
  return c.attr<std::string>("unit") == "UTF8_CHAR";
}

bool StartsCharacter(char byte) {
  return (static_cast<uint8_t>(byte) & 0xC0U) != 0x80U;
}

absl::Status Lengths(const KernelContext& c, Array& result) {
  const bool counts_characters = CountsCharacters(c);
  int32_t* next = result.mutable_values<int32_t>().data();
  for (const std::string& text : c.input(0).values<std::string>()) {
    *next++ = static_cast<int32_t>(
        counts_characters ? std::ranges::count_if(text, StartsCharacter)
                          : std::ssize(text));
  }
  return absl::OkStatus();
}

absl::Status Strip(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(Array result, c.input(0).Clone());
  for (std::string& text : result.mutable_values<std::string>()) {
    absl::StripAsciiWhitespace(&text);
  }
  return SetOutputs(c, {result});
}

absl::Status SubstrShapes(ShapeContext& c) {
  if (!c.shape(1).IsCompatibleWith(c.shape(2))) {
    return InvalidArgument("pos and len must have one shape, but have ",
                           c.shape(1), " and ", c.shape(2));
  }
  UNIFIED_ASSIGN_OR_RETURN(const Shape bounds,
                           MergeShapes(c.shape(1), c.shape(2)));
  UNIFIED_ASSIGN_OR_RETURN(c.output(0).shape,
                           BroadcastShapes(c.shape(0), bounds));
  return absl::OkStatus();
}

absl::Status Substrings(const KernelContext& c, Array& result) {
  const bool counts_characters = CountsCharacters(c);
  const absl::Span<const std::string> texts = c.input(0).values<std::string>();
  WorkingVector<size_t> starts;
  for (size_t i = 0; i < texts.size(); ++i) {
    const std::string& text = texts[i];
    starts.clear();
    for (size_t at = 0; counts_characters && at < text.size(); ++at) {
      if (at == 0 || StartsCharacter(text[at])) starts.push_back(at);
    }
    const int64_t size =
        counts_characters ? std::ssize(starts) : std::ssize(text);
    const int64_t position = c.input(1).values<int64_t>()[i];
    if (position < -size || position > size) {
      return InvalidArgument("the position ", position, " is not in [", -size,
                             ", ", size, "] for ", Quoted(text));
    }
    const int64_t begin = position < 0 ? position + size : position;
    int64_t length = c.input(2).values<int64_t>()[i];
    if (counts_characters && position < 0 && length < 0) {
      return InvalidArgument(
          "counting characters, pos and len cannot both be negative, but are ",
          position, " and ", length);
    }
    // In TensorFlow a negative length means all bytes, but no characters.
    if (length < 0) length = counts_characters ? 0 : size;
    const auto offset = [&](int64_t unit) -> size_t {
      if (unit == size) return text.size();
      return counts_characters ? starts[unit] : unit;
    };
    const int64_t end = begin + std::min(length, size - begin);
    result.mutable_values<std::string>()[i] =
        text.substr(offset(begin), offset(end) - offset(begin));
  }
  return absl::OkStatus();
}

absl::Status LowerSubstr(Lowering& c) {
  const Dims& dims = c.output_dims();
  return c.Return(OnHost<Substrings>(
      c,
      {Broadcast(c.input(0), dims), Broadcast(c.Cast(c.input(1), kInt64), dims),
       Broadcast(c.Cast(c.input(2), kInt64), dims)},
      kString, dims, c.attrs()));
}

using Tokens = WorkingVector<std::string_view>;

// An empty set of delimiters cuts between all bytes.
void SplitAtAny(std::string_view text, std::string_view delimiters,
                bool skip_empty, Tokens& tokens) {
  if (delimiters.empty() || text.empty()) {
    for (const char& byte : text) tokens.emplace_back(&byte, 1);
    return;
  }
  while (true) {
    const size_t end = text.find_first_of(delimiters);
    const std::string_view token = text.substr(0, end);
    if (!skip_empty || !token.empty()) tokens.push_back(token);
    if (end == kNowhere) return;
    text.remove_prefix(end + 1);
  }
}

// In these two, a negative number of cuts is no limit.
void SplitAtWhiteSpace(std::string_view text, int64_t cuts, Tokens& tokens) {
  const auto skip_white_space = [&] {
    text.remove_prefix(
        std::min(text.find_first_not_of(kWhiteSpace), text.size()));
  };
  for (int64_t done = 0; done != cuts; ++done) {
    skip_white_space();
    if (text.empty()) return;
    tokens.push_back(text.substr(0, text.find_first_of(kWhiteSpace)));
    text.remove_prefix(tokens.back().size());
    skip_white_space();
  }
  tokens.push_back(text);
}

void SplitAt(std::string_view text, std::string_view separator, int64_t cuts,
             Tokens& tokens) {
  for (int64_t done = 0; done != cuts; ++done) {
    const size_t end = text.find(separator);
    if (end == kNowhere) break;
    tokens.push_back(text.substr(0, end));
    text.remove_prefix(end + separator.size());
  }
  tokens.push_back(text);
}

absl::Status SplitShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 0, "input"));
  c.set_output(0, {kAny, 2});
  c.set_output(1, {kAny});
  c.set_output(2, {2});
  return CheckScalar(c, 1, "the separator");
}

absl::Status SplitEach(
    KernelContext& c,
    absl::FunctionRef<void(std::string_view, Tokens&)> split) {
  Tokens tokens;
  std::vector<Dims> splits = {{0}};
  for (const std::string& text : c.input(0).values<std::string>()) {
    split(text, tokens);
    splits[0].push_back(std::ssize(tokens));
  }
  return SetOutputs(c, {CoordinatesOf(splits), StringVector(tokens),
                        IntVector(BoundingShape(splits))});
}

absl::Status Split(KernelContext& c) {
  const bool skip_empty = c.attr<bool>("skip_empty");
  return SplitEach(c, [&](std::string_view text, Tokens& tokens) {
    SplitAtAny(text, StringIn(c.input(1)), skip_empty, tokens);
  });
}

absl::Status SplitV2(KernelContext& c) {
  const std::string& separator = StringIn(c.input(1));
  const int64_t cuts = c.attr<int64_t>("maxsplit");
  return SplitEach(c, [&](std::string_view text, Tokens& tokens) {
    if (separator.empty()) {
      SplitAtWhiteSpace(text, cuts, tokens);
    } else {
      SplitAt(text, separator, cuts, tokens);
    }
  });
}

const OpFamily kCuttingOps([](OpRegistry& ops) {
  constexpr std::string_view kUnit = "unit: {'BYTE', 'UTF8_CHAR'} = 'BYTE'";
  ops.Add("StringLength", "The number of bytes or characters in each string.")
      .Attrs({kUnit})
      .Inputs({"input: string"})
      .Outputs({"output: int32"})
      .Shapes(UnchangedShape)
      .Lower(LowerToHost<Lengths>);
  ops.Add("StringStrip", "Removes ASCII white space from both ends.")
      .Inputs({"input: string"})
      .Outputs({"output: string"})
      .Shapes(UnchangedShape)
      .Kernel(Strip);
  ops.Add("Substr", "A part of each string, in bytes or characters.")
      .Attrs({"T: {int32, int64}", kUnit})
      .Inputs({"input: string", "pos: T", "len: T"})
      .Outputs({"output: string"})
      .Shapes(SubstrShapes)
      .Lower(LowerSubstr);
  ops.Add("StringSplit",
          "Cuts strings at any of some bytes, into a sparse matrix.")
      .Attrs({"skip_empty: bool = true"})
      .Inputs({"input: string", "delimiter: string"})
      .Outputs({"indices: int64", "values: string", "shape: int64"})
      .Shapes(SplitShapes)
      .Kernel(Split);
  ops.Add(
         "StringSplitV2",
         "Cuts strings at a separator or at white space, into a sparse matrix.")
      .Attrs({"maxsplit: int = -1"})
      .Inputs({"input: string", "sep: string"})
      .Outputs({"indices: int64", "values: string", "shape: int64"})
      .Shapes(SplitShapes)
      .Kernel(SplitV2);
});

}  // namespace
}  // namespace unified
