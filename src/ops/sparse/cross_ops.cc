// Feature crosses: for each row of a batch, every way to pick one value from
// each of some columns, as joined text or as a hash.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <numeric>
#include <string>
#include <vector>

#include "core/interruption.h"
#include "core/memory/memory_charge.h"
#include "core/op_record.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/host_arrays.h"
#include "ops/int_inputs.h"
#include "ops/size_arithmetic.h"
#include "ops/sparse/row_splits.h"
#include "ops/sparse/sparse_tensor.h"
#include "ops/text/hashes.h"
#include "ops/working_memory.h"

namespace unified {
namespace {

constexpr std::string_view kSeparator = "_X_";

// Ragged rows of int64s or strings, whatever they were given as.
struct Column {
  Array values;
  Dims splits;
  bool is_dense = false;
  // For `splits`, if no input is as long.
  MemoryCharge charge = {};
};

// A column whose `rows` are all still empty.
absl::StatusOr<Column> NewColumn(const Array& values, int64_t rows) {
  Column column = {.values = values, .splits = {}};
  UNIFIED_RETURN_IF_ERROR(
      column.charge.Add(rows, sizeof(int64_t), "the rows of a column"));
  column.splits.resize(rows + 1);
  return column;
}

// The position of one value in each column.
using Picks = absl::Span<const int64_t>;

int ListSize(const OpContext& c, std::string_view types) {
  return static_cast<int>(c.attr<std::vector<DType>>(types).size());
}

absl::Status CheckSparseAndDense(const ShapeContext& c, int first,
                                 int num_sparse, int num_sparse_values) {
  if (num_sparse != num_sparse_values) {
    return InvalidArgument("there are indices for ",
                           Count(num_sparse, "sparse column"),
                           ", but values for ", num_sparse_values);
  }
  for (int i = first; i < first + num_sparse; ++i) {
    UNIFIED_ASSIGN_OR_RETURN(
        const SparseSizes sizes,
        SparseSizesOf(c, i, num_sparse + i, 2 * num_sparse + i));
    if (sizes.rank != kAny && sizes.rank != 2) {
      return InvalidArgument("a sparse column must have rank 2, but has ",
                             sizes.rank);
    }
  }
  for (int i = 0; i < ListSize(c, "dense_types"); ++i) {
    const Shape& dense = c.shape(first + 3 * num_sparse + i);
    if (!dense.IsCompatibleWith({kAny, kAny})) {
      return InvalidArgument("a dense column must be a matrix, but has shape ",
                             dense);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Column> SparseColumn(const Array& indices, const Array& values,
                                    const Array& shape) {
  const absl::Span<const int64_t> rows = shape.values<int64_t>().first(1);
  UNIFIED_RETURN_IF_ERROR(CheckWithin(indices, rows));
  UNIFIED_ASSIGN_OR_RETURN(Column column, NewColumn(values, rows[0]));
  for (int64_t i = 0, last = 0; i < indices.shape()[0]; ++i) {
    const int64_t row = CoordinatesAt(indices, i)[0];
    if (row < last) {
      return InvalidArgument("the rows of a sparse column must be sorted, but ",
                             row, " follows ", last);
    }
    ++column.splits[row + 1];
    last = row;
  }
  std::partial_sum(column.splits.begin(), column.splits.end(),
                   column.splits.begin());
  return column;
}

absl::StatusOr<std::vector<Column>> SparseAndDenseColumns(
    const KernelContext& c, int first, int num_sparse) {
  std::vector<Column> columns;
  for (int i = first; i < first + num_sparse; ++i) {
    UNIFIED_ASSIGN_OR_RETURN(columns.emplace_back(),
                             SparseColumn(c.input(i), c.input(num_sparse + i),
                                          c.input(2 * num_sparse + i)));
  }
  for (const Array& dense :
       c.inputs().subspan(first + 3 * num_sparse, ListSize(c, "dense_types"))) {
    UNIFIED_ASSIGN_OR_RETURN(Column column, NewColumn(dense, dense.shape()[0]));
    for (int64_t i = 0; i < std::ssize(column.splits); ++i) {
      column.splits[i] = i * dense.shape()[1];
    }
    column.is_dense = true;
    columns.push_back(std::move(column));
  }
  return columns;
}

// The crosses of all rows, in which the last column changes fastest.
class Crosses {
 public:
  static absl::StatusOr<Crosses> Of(std::vector<Column> columns) {
    Crosses crosses;
    const size_t num_splits = columns.empty() ? 1 : columns[0].splits.size();
    for (const Column& column : columns) {
      if (column.splits.size() == num_splits) continue;
      return InvalidArgument("the columns must have as many rows, but have ",
                             num_splits - 1, " and ", column.splits.size() - 1);
    }
    UNIFIED_RETURN_IF_ERROR(crosses.charge_.Add(num_splits, sizeof(int64_t),
                                                "the rows of the crosses"));
    crosses.splits_.resize(num_splits);
    for (size_t row = 1; row < num_splits; ++row) {
      int64_t count = 1;
      for (const Column& column : columns) {
        UNIFIED_ASSIGN_OR_RETURN(
            count,
            MultiplySizes(count, column.splits[row] - column.splits[row - 1]));
      }
      UNIFIED_ASSIGN_OR_RETURN(crosses.splits_[row],
                               AddSizes(crosses.splits_[row - 1], count));
    }
    crosses.columns_ = std::move(columns);
    return crosses;
  }

  const Dims& splits() const { return splits_; }

  absl::StatusOr<Array> Joined(std::string_view separator) const {
    UNIFIED_ASSIGN_OR_RETURN(Array result,
                             Array::Allocate(kString, {splits_.back()}));
    TextMeter meter;
    UNIFIED_RETURN_IF_ERROR(ForEach([&](int64_t at, Picks picks) {
      std::string& text = result.mutable_values<std::string>()[at];
      for (size_t i = 0; i < picks.size(); ++i) {
        const Array& values = columns_[i].values;
        const size_t before = text.size();
        if (i > 0) text += separator;
        if (values.dtype() == kString) {
          text += BytesOfElement(values, picks[i]);
        } else {
          text += std::to_string(values.values<int64_t>()[picks[i]]);
        }
        UNIFIED_RETURN_IF_ERROR(meter.Add(1, text.size() - before));
      }
      return absl::OkStatus();
    }));
    return result;
  }

  // Chains the hashes of the values onto `seed`, or onto the first of them.
  // Without buckets, any int64 that is not negative may result.
  absl::StatusOr<Array> Hashed(
      std::optional<uint64_t> seed, int64_t buckets,
      absl::FunctionRef<uint64_t(const Column&, int64_t)> hash_of) const {
    UNIFIED_ASSIGN_OR_RETURN(Array result,
                             Array::Allocate(kInt64, {splits_.back()}));
    const uint64_t modulus =
        buckets > 0 ? buckets : std::numeric_limits<int64_t>::max();
    UNIFIED_RETURN_IF_ERROR(ForEach([&](int64_t at, Picks picks) {
      uint64_t hash = seed.value_or(0);
      for (size_t i = 0; i < picks.size(); ++i) {
        const uint64_t next = hash_of(columns_[i], picks[i]);
        hash = seed || i > 0 ? CombineFingerprints(hash, next) : next;
      }
      result.mutable_values<int64_t>()[at] =
          static_cast<int64_t>(hash % modulus);
      return absl::OkStatus();
    }));
    return result;
  }

 private:
  absl::Status ForEach(
      absl::FunctionRef<absl::Status(int64_t, Picks)> visit) const {
    Dims picks(columns_.size());
    for (size_t row = 0; row + 1 < splits_.size(); ++row) {
      for (int64_t at = splits_[row]; at < splits_[row + 1]; ++at) {
        int64_t rest = at - splits_[row];
        for (size_t i = columns_.size(); i-- > 0;) {
          const Dims& splits = columns_[i].splits;
          const int64_t size = splits[row + 1] - splits[row];
          picks[i] = splits[row] + rest % size;
          rest /= size;
        }
        UNIFIED_RETURN_IF_INTERRUPTED();
        UNIFIED_RETURN_IF_ERROR(visit(at, picks));
      }
    }
    return absl::OkStatus();
  }

  std::vector<Column> columns_;
  Dims splits_;
  MemoryCharge charge_;
};

uint64_t FingerprintOrNumber(const Column& column, int64_t i) {
  if (column.values.dtype() == kString)
    return Fingerprint(BytesOfElement(column.values, i));
  return column.values.values<int64_t>()[i];
}

// For the ops that the attribute "hashed_output" governs.
absl::Status CheckOutputType(const ShapeContext& c, std::string_view attr) {
  const DType wanted = c.attr<bool>("hashed_output") ? kInt64 : kString;
  if (c.attr<DType>(attr) == wanted) return absl::OkStatus();
  return InvalidArgument("for this hashed_output, ", attr, " must be ", wanted,
                         ", but is ", c.attr<DType>(attr));
}

absl::StatusOr<Array> JoinedOrHashed(const KernelContext& c,
                                     const Crosses& crosses) {
  if (!c.attr<bool>("hashed_output")) return crosses.Joined(kSeparator);
  return crosses.Hashed(c.attr<int64_t>("hash_key"),
                        c.attr<int64_t>("num_buckets"), FingerprintOrNumber);
}

absl::StatusOr<Array> JoinedByInput(const KernelContext& c,
                                    const Crosses& crosses) {
  return crosses.Joined(StringIn(c.inputs().back()));
}

absl::StatusOr<Array> HashedByInputs(const KernelContext& c,
                                     const Crosses& crosses) {
  const absl::Span<const Array> settings = c.inputs().last(3);
  const bool is_strong = settings[1].values<bool>()[0];
  const absl::Span<const int64_t> salt = settings[2].values<int64_t>();
  const auto hash_of = [&](const Column& column, int64_t i) {
    std::string_view bytes = BytesOfElement(column.values, i);
    if (column.values.dtype() == kInt64) {
      if (column.is_dense && !is_strong) return FingerprintOrNumber(column, i);
      // TensorFlow hashes only the lower half of a number.
      bytes = bytes.substr(0, sizeof(int32_t));
    }
    return is_strong ? SipHash(salt[0], salt[1], bytes) : Fingerprint(bytes);
  };
  return crosses.Hashed(std::nullopt, settings[0].values<int64_t>()[0],
                        hash_of);
}

absl::Status SparseCrossShapes(ShapeContext& c) {
  SetSparseOutputs(c, {kAny, 2});
  return CheckSparseAndDense(c, 0, static_cast<int>(c.attr<int64_t>("N")),
                             ListSize(c, "sparse_types"));
}

absl::Status HashedShapes(ShapeContext& c) {
  const int salt = c.num_inputs() - 1;
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, salt - 2, "num_buckets"));
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, salt - 1, "strong_hash"));
  if (c.shape(salt).IsCompatibleWith({2})) return SparseCrossShapes(c);
  return InvalidArgument("salt must have shape [2], but has ", c.shape(salt));
}

HostKernel SparseKernel(absl::StatusOr<Array> (*values_of)(const KernelContext&,
                                                           const Crosses&)) {
  return [values_of](KernelContext& c) -> absl::Status {
    UNIFIED_ASSIGN_OR_RETURN(
        std::vector<Column> columns,
        SparseAndDenseColumns(c, 0, ListSize(c, "sparse_types")));
    UNIFIED_ASSIGN_OR_RETURN(const Crosses crosses,
                             Crosses::Of(std::move(columns)));
    const absl::Span<const Dims> splits(&crosses.splits(), 1);
    return SetOutputs(c, {CoordinatesOf(splits), values_of(c, crosses),
                          IntVector(BoundingShape(splits))});
  };
}

absl::Status RaggedCrossShapes(ShapeContext& c) {
  const int num_ragged = ListSize(c, "ragged_values_types");
  const int num_sparse = ListSize(c, "sparse_values_types");
  const int num_dense = ListSize(c, "dense_types");
  if (ListSize(c, "ragged_splits_types") != num_ragged) {
    return InvalidArgument(
        "there are values for ", Count(num_ragged, "ragged column"),
        ", but splits for ", ListSize(c, "ragged_splits_types"));
  }
  const auto& order = c.attr<std::string>("input_order");
  const std::string letters = std::string(num_ragged, 'R') +
                              std::string(num_sparse, 'S') +
                              std::string(num_dense, 'D');
  if (!std::ranges::is_permutation(order, letters)) {
    return InvalidArgument("input_order must have the letters ",
                           Quoted(letters), ", but is ", Quoted(order));
  }
  for (int i = 0; i < 2 * num_ragged; ++i) {
    UNIFIED_RETURN_IF_ERROR(CheckVector(c, i, "each part of a ragged column"));
  }
  c.set_output(0, {kAny});
  c.set_output(1, {kAny});
  UNIFIED_RETURN_IF_ERROR(CheckOutputType(c, "out_values_type"));
  return CheckSparseAndDense(c, 2 * num_ragged,
                             static_cast<int>(c.attr<int64_t>("Nsparse")),
                             num_sparse);
}

absl::Status CrossRagged(KernelContext& c) {
  const int num_ragged = ListSize(c, "ragged_values_types");
  const int num_sparse = ListSize(c, "sparse_values_types");
  UNIFIED_ASSIGN_OR_RETURN(
      std::vector<Column> others,
      SparseAndDenseColumns(c, 2 * num_ragged, num_sparse));
  std::vector<Column> columns;
  int ragged = 0;
  int sparse = 0;
  int dense = num_sparse;
  for (const char kind : c.attr<std::string>("input_order")) {
    if (kind != 'R') {
      columns.push_back(std::move(others[kind == 'S' ? sparse++ : dense++]));
      continue;
    }
    const Array& values = c.input(ragged);
    UNIFIED_ASSIGN_OR_RETURN(
        Dims splits, ReadSplits(c.input(num_ragged + ragged++),
                                values.num_elements(), "ragged_row_splits"));
    columns.push_back({values, std::move(splits)});
  }
  UNIFIED_ASSIGN_OR_RETURN(const Crosses crosses,
                           Crosses::Of(std::move(columns)));
  return SetOutputs(
      c, {JoinedOrHashed(c, crosses),
          IntVector(crosses.splits(), c.attr<DType>("out_row_splits_type"))});
}

const OpFamily kCrossOps([](OpRegistry& ops) {
  constexpr std::string_view kSparseTypes =
      "sparse_types: list({int64, string}) >= 0";
  constexpr std::string_view kDenseTypes =
      "dense_types: list({int64, string}) >= 0";
  const OpBuilder::Specs hashing = {"hashed_output: bool",
                                    "num_buckets: int >= 0", "hash_key: int"};
  const OpBuilder::Specs columns = {"indices: N * int64",
                                    "values: sparse_types", "shapes: N * int64",
                                    "dense_inputs: dense_types"};
  ops.Add("SparseCross",
          "The crosses of sparse and dense columns, as text or as hashes.")
      .Attrs({"N: int >= 0"})
      .Attrs(hashing)
      .Attrs({kSparseTypes, kDenseTypes, "out_type: {int64, string}",
              "internal_type: {int64, string}"})
      .Inputs(columns)
      .Outputs({"output_indices: int64", "output_values: out_type",
                "output_shape: int64"})
      .Shapes([](ShapeContext& c) {
        UNIFIED_RETURN_IF_ERROR(CheckOutputType(c, "out_type"));
        return SparseCrossShapes(c);
      })
      .Kernel(SparseKernel(JoinedOrHashed));
  ops.Add("SparseCrossV2",
          "The crosses of sparse and dense columns, joined by a separator.")
      .Attrs({"N: int >= 0", kSparseTypes, kDenseTypes})
      .Inputs(columns)
      .Inputs({"sep: string"})
      .Outputs({"output_indices: int64", "output_values: string",
                "output_shape: int64"})
      .Shapes([](ShapeContext& c) {
        UNIFIED_RETURN_IF_ERROR(CheckScalar(c, c.num_inputs() - 1, "sep"));
        return SparseCrossShapes(c);
      })
      .Kernel(SparseKernel(JoinedByInput));
  ops.Add("SparseCrossHashed",
          "The crosses of sparse and dense columns, as hashes.")
      .Attrs({"N: int >= 0", kSparseTypes, kDenseTypes})
      .Inputs(columns)
      .Inputs({"num_buckets: int64", "strong_hash: bool", "salt: int64"})
      .Outputs({"output_indices: int64", "output_values: int64",
                "output_shape: int64"})
      .Shapes(HashedShapes)
      .Kernel(SparseKernel(HashedByInputs));
  ops.Add("RaggedCross",
          "SparseCross for ragged columns too, with a ragged result.")
      .Attrs({"Nsparse: int >= 0", "input_order: string"})
      .Attrs(hashing)
      .Attrs({"ragged_values_types: list({int64, string}) >= 0",
              "ragged_splits_types: list({int32, int64}) >= 0",
              "sparse_values_types: list({int64, string}) >= 0", kDenseTypes,
              "out_values_type: {int64, string}",
              "out_row_splits_type: {int32, int64}"})
      .Inputs({"ragged_values: ragged_values_types",
               "ragged_row_splits: ragged_splits_types",
               "sparse_indices: Nsparse * int64",
               "sparse_values: sparse_values_types",
               "sparse_shape: Nsparse * int64", "dense_inputs: dense_types"})
      .Outputs({"output_values: out_values_type",
                "output_row_splits: out_row_splits_type"})
      .Shapes(RaggedCrossShapes)
      .Kernel(CrossRagged);
});

}  // namespace
}  // namespace unified
