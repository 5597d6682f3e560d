#include "ops/examples/feature_set.h"

#include <algorithm>
#include <utility>

#include "core/shapes.h"
#include "core/status.h"
#include "ops/host_arrays.h"
#include "ops/shape_rules.h"
#include "ops/size_arithmetic.h"
#include "ops/sparse/row_splits.h"
#include "ops/working_memory.h"

namespace unified {
namespace {

int LevelsOf(const FeatureSet& set) {
  return set.section == Section::kFeatures ? 1 : 2;
}

bool IsPadded(const Shape& dense) {
  return dense.rank() > 0 && dense[0] == kAny;
}

absl::Status CheckDenseFeature(int i, const Shape& shape,
                               const Shape& fallback) {
  if (!AxesOf(shape, IsPadded(shape) ? 1 : 0).is_full()) {
    return InvalidArgument(
        "only the first size of a dense feature may be open, but feature ", i,
        " has shape ", shape);
  }
  if (!fallback.is_full()) return absl::OkStatus();
  if (IsPadded(shape) && fallback.num_elements() != 1) {
    return InvalidArgument(
        "dense feature ", i, " of shape ", shape,
        " needs one element to pad with, but its default has shape ", fallback);
  }
  if (!IsPadded(shape) && fallback.num_elements() > 0 && fallback != shape) {
    return InvalidArgument("the default of dense feature ", i,
                           " must be empty or have shape ", shape,
                           ", but has shape ", fallback);
  }
  return absl::OkStatus();
}

// Makes the dense output of one column.
class Densifier {
 public:
  Densifier(const ExampleBatch& batch, const Shape& batch_shape,
            const FeatureColumn& column)
      : batch_(batch),
        batch_shape_(batch_shape),
        column_(column),
        size_(std::ssize(batch.serialized)) {}

  absl::StatusOr<Array> Fixed(const Shape& shape, const Array& fallback) const {
    const Dims& splits = column_.splits()[0];
    WorkingVector<int64_t> rows(size_, -1);
    for (int64_t i = 0, next = 0; i < size_; ++i) {
      if (column_.is_present(i)) {
        UNIFIED_RETURN_IF_ERROR(
            CheckCount(i, splits[i + 1] - splits[i], shape));
        rows[i] = next++;
      } else if (fallback.num_elements() == 0) {
        return InvalidArgument(batch_.Describe(column_, i),
                               " is missing, and has no default");
      }
    }
    return Take(rows, shape, fallback);
  }

  // Each example has any number of rows of the shape `row`.
  absl::StatusOr<Array> Padded(const Shape& row, const Array& padding) const {
    Dims splits = column_.splits()[0];
    const int64_t width = row.num_elements();
    for (int64_t i = 0; i < size_; ++i) {
      const int64_t count = splits[i + 1] - splits[i];
      if (count == 0 || (width > 0 && count % width == 0)) continue;
      return InvalidArgument(batch_.Describe(column_, i), " has ",
                             Count(count, "value"),
                             ", which do not fill rows of shape ", row);
    }
    for (int64_t& split : splits) split /= std::max<int64_t>(width, 1);
    return Pad(splits, row, padding);
  }

  absl::StatusOr<Array> Steps(const Shape& step, bool may_be_missing) const {
    const Dims& steps = column_.splits()[0];
    const Dims& values = column_.splits()[1];
    for (int64_t i = 0; i < size_; ++i) {
      if (!column_.is_present(i) && !may_be_missing) {
        return InvalidArgument(batch_.Describe(column_, i),
                               " is missing, which it may not be");
      }
      for (int64_t j = steps[i]; j < steps[i + 1]; ++j) {
        UNIFIED_RETURN_IF_ERROR(CheckCount(i, values[j + 1] - values[j], step));
      }
    }
    return Pad(steps, step, {});
  }

 private:
  absl::Status CheckCount(int64_t example, int64_t count,
                          const Shape& shape) const {
    if (count == shape.num_elements()) return absl::OkStatus();
    return InvalidArgument(batch_.Describe(column_, example), " has ",
                           Count(count, "value"), " for the shape ", shape);
  }

  absl::StatusOr<Array> Pad(const Dims& splits, const Shape& row,
                            const Array& padding) const {
    const int64_t longest = BoundingShape({&splits, 1})[1];
    WorkingVector<int64_t> rows(size_ * longest, -1);
    for (int64_t i = 0; i < size_; ++i) {
      for (int64_t j = splits[i]; j < splits[i + 1]; ++j)
        rows[i * longest + j - splits[i]] = j;
    }
    return Take(rows, Chained({{longest}, row}), padding);
  }

  // The rows that are not negative count up from 0.
  absl::StatusOr<Array> Take(absl::Span<const int64_t> rows, const Shape& each,
                             const Array& fallback) const {
    UNIFIED_ASSIGN_OR_RETURN(const Array values, column_.Values());
    Shape shape = Chained({batch_shape_, each});
    if (values.num_elements() == shape.num_elements()) {
      return values.Reinterpreted(values.dtype(), std::move(shape));
    }
    return TakeRows(values, rows, std::move(shape), fallback);
  }

  const ExampleBatch& batch_;
  const Shape& batch_shape_;
  const FeatureColumn& column_;
  int64_t size_;
};

absl::StatusOr<Array> DenseValues(const Densifier& densifier,
                                  const FeatureSet& set,
                                  const FeatureRequest& request, int i) {
  const Shape& shape = set.dense_shapes[i];
  if (set.section == Section::kFeatureLists)
    return densifier.Steps(shape, request.may_be_missing[i]);
  if (IsPadded(shape))
    return densifier.Padded(AxesOf(shape, 1), request.defaults[i]);
  return densifier.Fixed(shape, request.defaults[i]);
}

absl::StatusOr<Array> RowLengths(const Dims& splits, const Shape& shape) {
  Dims lengths;
  for (size_t i = 1; i < splits.size(); ++i)
    lengths.push_back(splits[i] - splits[i - 1]);
  return IntArray(kInt64, lengths, shape);
}

}  // namespace

FeatureSet FeatureSet::Of(const OpContext& c, Section section,
                          std::string_view prefix,
                          std::string_view dense_types) {
  using Types = std::vector<DType>;
  const std::string start(prefix);
  return {.section = section,
          .sparse_types = c.attr<Types>(start + "sparse_types"),
          .dense_types = c.attr<Types>(dense_types),
          .ragged_types = c.attr<Types>(start + "ragged_value_types"),
          .split_types = c.attr<Types>(start + "ragged_split_types"),
          .dense_shapes = c.attr<std::vector<Shape>>(start + "dense_shapes")};
}

int FeatureSet::num_outputs() const {
  return 3 * num_sparse() + (gives_lengths ? 2 : 1) * num_dense() +
         (1 + LevelsOf(*this)) * num_ragged();
}

absl::Status InferFeatures(ShapeContext& c, const FeatureSet& set,
                           const Shape& batch, int first_default,
                           int first_output) {
  int output = first_output;
  const auto add = [&](int count, const Shape& shape) {
    while (count-- > 0) c.set_output(output++, shape);
  };
  const int64_t rank = batch.has_rank() ? batch.rank() + LevelsOf(set) : kAny;
  add(set.num_sparse(), {kAny, rank});
  add(set.num_sparse(), {kAny});
  add(set.num_sparse(), {rank});
  for (int i = 0; i < set.num_dense(); ++i) {
    const Shape& shape = set.dense_shapes[i];
    UNIFIED_RETURN_IF_ERROR(CheckShape(shape));
    if (set.section == Section::kFeatures) {
      UNIFIED_RETURN_IF_ERROR(
          CheckDenseFeature(i, shape, c.shape(first_default + i)));
      add(1, Chained({batch, shape}));
    } else if (shape.is_full()) {
      add(1, Chained({batch, {kAny}, shape}));
    } else {
      return InvalidArgument("the steps of dense feature list ", i,
                             " must have a full shape, but have ", shape);
    }
  }
  if (set.gives_lengths) add(set.num_dense(), batch);
  add(set.num_ragged(), {kAny});
  UNIFIED_ASSIGN_OR_RETURN(const int64_t splits,
                           AddSizes(batch.num_elements(), 1));
  add(set.num_ragged(), {splits});
  add((LevelsOf(set) - 1) * set.num_ragged(), {kAny});
  return absl::OkStatus();
}

absl::Status ParseFeatures(KernelContext& c, const FeatureSet& set,
                           const FeatureRequest& request,
                           absl::Span<const std::string> names,
                           int first_output) {
  std::vector<FeatureColumn> columns;
  for (const auto& types :
       {set.sparse_types, set.dense_types, set.ragged_types}) {
    for (const DType dtype : types) {
      columns.emplace_back(request.keys[columns.size()], dtype, set.section);
    }
  }
  const ExampleBatch batch = {c.input(0).values<std::string>(), names};
  UNIFIED_RETURN_IF_ERROR(
      ReadColumns(batch, set.section, absl::MakeSpan(columns)));

  const Shape& batch_shape = c.input(0).shape();
  const int first_axis = 1 - batch_shape.rank();
  const FeatureColumn* column = columns.data();
  int first = first_output;
  // Output `i` in the list numbered `list` of those of `count` from `first` on.
  const auto give = [&](int list, int count, int i,
                        const absl::StatusOr<Array>& value) {
    return SetOutputs(c, {value}, first + list * count + i);
  };
  for (int i = 0, count = set.num_sparse(); i < count; ++i, ++column) {
    const Dims shape = BoundingShape(column->splits());
    UNIFIED_RETURN_IF_ERROR(
        give(0, count, i, CoordinatesOf(column->splits(), {}, first_axis)));
    UNIFIED_RETURN_IF_ERROR(give(1, count, i, column->Values()));
    UNIFIED_RETURN_IF_ERROR(
        give(2, count, i,
             IntVector(absl::MakeConstSpan(shape).subspan(first_axis))));
  }
  first += 3 * set.num_sparse();
  for (int i = 0, count = set.num_dense(); i < count; ++i, ++column) {
    UNIFIED_RETURN_IF_ERROR(
        give(0, count, i,
             DenseValues({batch, batch_shape, *column}, set, request, i)));
    if (!set.gives_lengths) continue;
    UNIFIED_RETURN_IF_ERROR(
        give(1, count, i, RowLengths(column->splits()[0], batch_shape)));
  }
  first += (set.gives_lengths ? 2 : 1) * set.num_dense();
  for (int i = 0, count = set.num_ragged(); i < count; ++i, ++column) {
    UNIFIED_RETURN_IF_ERROR(give(0, count, i, column->Values()));
    int list = 1;
    for (const Dims& splits : column->splits()) {
      UNIFIED_RETURN_IF_ERROR(
          give(list++, count, i, IntVector(splits, set.split_types[i])));
    }
  }
  return absl::OkStatus();
}

}  // namespace unified
