// Ops that join the strings along axes, in segments or in windows.

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "core/interruption.h"
#include "core/op_record.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/host_arrays.h"
#include "ops/host_step.h"
#include "ops/int_inputs.h"
#include "ops/shape_rules.h"
#include "ops/sparse/row_splits.h"
#include "ops/working_memory.h"

namespace unified {
namespace {

absl::Status ReduceShapes(ShapeContext& c) {
  const Shape& input = c.shape(0);
  const bool keep_dims = c.attr<bool>("keep_dims");
  const std::optional<Dims> axes = c.ints(1);
  if (!input.has_rank()) return absl::OkStatus();
  if (!axes) {
    if (keep_dims) c.set_output(0, Shape::OfRank(input.rank()));
    return absl::OkStatus();
  }
  std::vector<bool> is_joined(input.rank());
  for (const int64_t given : *axes) {
    UNIFIED_ASSIGN_OR_RETURN(const int axis,
                             NormalizeAxis(given, input.rank()));
    if (is_joined[axis])
      return InvalidArgument("the axis ", axis, " is given twice");
    is_joined[axis] = true;
  }
  Dims dims;
  for (int axis = 0; axis < input.rank(); ++axis) {
    if (!is_joined[axis] || keep_dims)
      dims.push_back(is_joined[axis] ? 1 : input[axis]);
  }
  c.set_output(0, Shape(dims));
  return absl::OkStatus();
}

// For ops that write each string of their first input once, after a separator.
absl::Status CheckRoomToJoin(const KernelContext& c) {
  const absl::Span<const std::string> parts = c.input(0).values<std::string>();
  size_t size = 0;
  for (const std::string& part : parts) size += part.size();
  TextMeter meter;
  UNIFIED_RETURN_IF_ERROR(meter.Add(1, size));
  return meter.Add(parts.size(), c.attr<std::string>("separator").size());
}

absl::Status JoinRuns(const KernelContext& c, Array& result) {
  UNIFIED_RETURN_IF_ERROR(CheckRoomToJoin(c));
  const auto& separator = c.attr<std::string>("separator");
  const std::string* next = c.input(0).values<std::string>().data();
  const int64_t length = c.input(0).num_elements() / result.num_elements();
  for (std::string& joined : result.mutable_values<std::string>()) {
    for (int64_t i = 0; i < length; ++i) {
      if (i > 0) joined += separator;
      joined += *next++;
    }
  }
  return absl::OkStatus();
}

// The axis that is listed first changes fastest.
absl::Status LowerReduceJoin(Lowering& c) {
  const int rank = c.input(0).rank();
  Dims joined = c.ints(1);
  for (int64_t& axis : joined) axis += axis < 0 ? rank : 0;
  Dims order;
  for (int axis = 0; axis < rank; ++axis) {
    if (std::ranges::count(joined, axis) == 0) order.push_back(axis);
  }
  order.insert(order.end(), joined.rbegin(), joined.rend());
  return c.Return(OnHost<JoinRuns>(c, {Permute(c.input(0), order)}, kString,
                                   c.output_dims(), c.attrs()));
}

absl::Status JoinSegments(KernelContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckRoomToJoin(c));
  const int64_t count = IntsOf(c.input(2))[0];
  const Shape row = AxesOf(c.input(0).shape(), c.input(1).shape().rank());
  UNIFIED_ASSIGN_OR_RETURN(Array result,
                           Array::Allocate(kString, Chained({{count}, row})));
  const absl::Span<std::string> joined = result.mutable_values<std::string>();
  const auto& separator = c.attr<std::string>("separator");
  const int64_t width = row.num_elements();
  const std::string* next = c.input(0).values<std::string>().data();
  for (const int64_t id : IntsOf(c.input(1))) {
    if (id < 0 || id >= count) {
      return InvalidArgument("the segment id ", id, " is not in [0, ", count,
                             ")");
    }
    for (int64_t at = id * width; at < (id + 1) * width; ++at) {
      // As in TensorFlow, no separator follows empty strings at the start.
      if (!joined[at].empty()) joined[at] += separator;
      joined[at] += *next++;
    }
  }
  return SetOutputs(c, {result});
}

int64_t PaddingFor(int64_t width, int64_t pad_width) {
  return pad_width < 0 ? width - 1 : std::min(pad_width, width - 1);
}

absl::Status NGramShapes(ShapeContext& c) {
  // Keeps a short attribute from asking for gigabytes a row.
  constexpr int64_t kMostPadding = 1 << 10;
  const int64_t pad_width = c.attr<int64_t>("pad_width");
  int64_t padding = c.attr<bool>("preserve_short_sequences") ? pad_width : 0;
  for (const int64_t width : c.attr<std::vector<int64_t>>("ngram_widths")) {
    if (width <= 0) {
      return InvalidArgument("ngram_widths must be positive, but one is ",
                             width);
    }
    padding = std::max(padding, PaddingFor(width, pad_width));
  }
  if (padding > kMostPadding) {
    return InvalidArgument("the padding must be at most ", kMostPadding,
                           " tokens, but is ", padding);
  }
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 0, "data"));
  UNIFIED_RETURN_IF_ERROR(CheckVector(c, 1, "data_splits"));
  c.set_output(0, {kAny});
  c.set_output(1, {c.shape(1)[0]});
  return absl::OkStatus();
}

class NGramMaker {
 public:
  explicit NGramMaker(const OpContext& c)
      : widths_(c.attr<std::vector<int64_t>>("ngram_widths")),
        separator_(c.attr<std::string>("separator")),
        left_pad_(c.attr<std::string>("left_pad")),
        right_pad_(c.attr<std::string>("right_pad")),
        pad_width_(c.attr<int64_t>("pad_width")),
        preserves_short_rows_(c.attr<bool>("preserve_short_sequences")) {}

  absl::Status AddRow(absl::Span<const std::string> row) {
    const size_t before = ngrams_.size();
    for (const int64_t width : widths_) {
      UNIFIED_RETURN_IF_ERROR(
          AddWindows(row, width, PaddingFor(width, pad_width_)));
    }
    if (!preserves_short_rows_ || row.empty() || ngrams_.size() > before) {
      return absl::OkStatus();
    }
    if (pad_width_ < 0) {
      return InvalidArgument(
          "without ngram_widths, preserve_short_sequences needs a pad_width "
          "of at least 0, but it is ",
          pad_width_);
    }
    return AddWindows(row, std::ssize(row) + 2 * pad_width_, pad_width_);
  }

  WorkingVector<std::string>& ngrams() { return ngrams_; }

 private:
  // The row has `padding` more tokens at each end.
  absl::Status AddWindows(absl::Span<const std::string> row, int64_t width,
                          int64_t padding) {
    const int64_t size = std::ssize(row);
    for (int64_t first = -padding; width <= size + padding - first; ++first) {
      UNIFIED_RETURN_IF_INTERRUPTED();
      const auto token = [&](int64_t i) -> const std::string& {
        return i < 0 ? left_pad_ : i < size ? row[i] : right_pad_;
      };
      size_t length = (width - 1) * separator_.size();
      for (int64_t i = first; i < first + width; ++i) length += token(i).size();
      UNIFIED_RETURN_IF_ERROR(meter_.Add(1, length));
      std::string& ngram = ngrams_.emplace_back();
      ngram.reserve(length);
      for (int64_t i = first; i < first + width; ++i) {
        if (i > first) ngram += separator_;
        ngram += token(i);
      }
    }
    return absl::OkStatus();
  }

  const std::vector<int64_t>& widths_;
  const std::string& separator_;
  const std::string& left_pad_;
  const std::string& right_pad_;
  int64_t pad_width_;
  bool preserves_short_rows_;
  WorkingVector<std::string> ngrams_;
  TextMeter meter_;
};

absl::Status MakeNGrams(KernelContext& c) {
  const absl::Span<const std::string> tokens = c.input(0).values<std::string>();
  if (tokens.empty() && c.input(1).num_elements() == 0) {
    return SetOutputs(c, {c.input(0), c.input(1)});
  }
  UNIFIED_ASSIGN_OR_RETURN(
      const Dims splits,
      ReadSplits(c.input(1), std::ssize(tokens), "data_splits"));
  NGramMaker maker(c);
  std::vector<int64_t> ngram_splits(splits.size());
  // TensorFlow pads an empty row only if another row has tokens.
  for (size_t i = 1; i < splits.size() && !tokens.empty(); ++i) {
    UNIFIED_RETURN_IF_ERROR(
        maker.AddRow(tokens.subspan(splits[i - 1], splits[i] - splits[i - 1])));
    ngram_splits[i] = std::ssize(maker.ngrams());
  }
  UNIFIED_ASSIGN_OR_RETURN(Array ngrams,
                           Array::Allocate(kString, {ngram_splits.back()}));
  std::ranges::move(maker.ngrams(),
                    ngrams.mutable_values<std::string>().begin());
  return SetOutputs(c, {ngrams, IntVector(ngram_splits, c.input(1).dtype())});
}

const OpFamily kJoiningOps([](OpRegistry& ops) {
  ops.Add("ReduceJoin", "Joins the strings along axes.")
      .Attrs({"keep_dims: bool = false", "separator: string = ''"})
      .Inputs({"inputs: string", "reduction_indices: int32"})
      .Outputs({"output: string"})
      .ReadsValuesOf({"reduction_indices"})
      .Shapes(ReduceShapes)
      .Lower(LowerReduceJoin);
  ops.Add("UnsortedSegmentJoin",
          "Joins the strings of the rows with equal ids.")
      .Attrs({"separator: string = ''", "Tindices: {int32, int64}",
              "Tnumsegments: {int32, int64} = int32"})
      .Inputs({"inputs: string", "segment_ids: Tindices",
               "num_segments: Tnumsegments"})
      .Outputs({"output: string"})
      .ReadsValuesOf({"num_segments"})
      .Shapes([](ShapeContext& c) { return UnsortedSegmentShape(c, "inputs"); })
      .Kernel(JoinSegments);
  ops.Add("StringNGrams", "Joins the neighbouring tokens in ragged rows.")
      .Attrs({"separator: string", "ngram_widths: list(int) >= 0",
              "left_pad: string", "right_pad: string", "pad_width: int",
              "preserve_short_sequences: bool", kSplitsAttr})
      .Inputs({"data: string", "data_splits: Tsplits"})
      .Outputs({"ngrams: string", "ngrams_splits: Tsplits"})
      .Shapes(NGramShapes)
      .Kernel(MakeNGrams);
});

}  // namespace
}  // namespace unified
