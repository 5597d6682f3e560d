// Ops on the diagonals of matrices, and OneHot, which like them puts values
// where two positions agree.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/op_record.h"
#include "core/program/indexing.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/int_inputs.h"
#include "ops/layout/layout_gradients.h"
#include "ops/lowering_parts.h"
#include "ops/shape_rules.h"

namespace unified {
namespace {

absl::Status OneHotShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const int64_t depth, SizeFromInput(c, 1, "depth"));
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 2, "on_value"));
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 3, "off_value"));
  const Shape& indices = c.shape(0);
  if (!indices.has_rank()) return absl::OkStatus();
  const int64_t axis = c.attr<int64_t>("axis");
  if (axis < -1 || axis > indices.rank()) {
    return InvalidArgument("axis ", axis, " is not in [-1, ", indices.rank(),
                           "]");
  }
  const int at = axis == -1 ? indices.rank() : static_cast<int>(axis);
  c.set_output(0,
               Chained({AxesOf(indices, 0, at), {depth}, AxesOf(indices, at)}));
  return absl::OkStatus();
}

absl::Status LowerOneHot(Lowering& c) {
  const View& indices = c.input(0);
  const int64_t given = c.attr<int64_t>("axis");
  const int64_t axis = given == -1 ? indices.rank() : given;
  const int64_t depth = c.output_dims()[axis];
  Dims index_dims = c.output_dims();
  index_dims[axis] = 1;
  Dims class_dims(index_dims.size(), 1);
  class_dims[axis] = depth;
  UNIFIED_ASSIGN_OR_RETURN(const View classes,
                           IndexTable(c, depth, [](int64_t i) { return i; }));
  const DType dtype = indices.dtype == kInt64 ? kInt64 : kInt32;
  const View is_on =
      c.Map(MapOp::kEqual, {c.Reshape(c.Cast(indices, dtype), index_dims),
                            c.Reshape(c.Cast(classes, dtype), class_dims)});
  return c.Return(c.Map(MapOp::kSelect, {is_on, c.input(2), c.input(3)}));
}

// A shape as a batch of matrices.
struct Matrices {
  explicit Matrices(const Shape& shape)
      : batch(AxesOf(shape, 0, shape.rank() - 2)),
        rows(shape[shape.rank() - 2]),
        columns(shape[shape.rank() - 1]) {}

  Shape batch;
  int64_t rows;
  int64_t columns;
};

absl::Status BandPartShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, 0, 2, "the input"));
  const Matrices matrices(c.shape(0));
  for (const int input : {1, 2}) {
    const std::string_view name = input == 1 ? "num_lower" : "num_upper";
    const int64_t most = input == 1 ? matrices.rows : matrices.columns;
    UNIFIED_RETURN_IF_ERROR(CheckScalar(c, input, name));
    const int64_t count = KnownInt(c, input).value_or(0);
    if (most != kAny && count > most) {
      return InvalidArgument(name, " is ", count, ", but the input has shape ",
                             c.shape(0));
    }
  }
  c.set_output(0, c.shape(0));
  return absl::OkStatus();
}

// The mask has one flag per diagonal, which a view spreads over a matrix.
absl::Status LowerBandPart(Lowering& c) {
  const Matrices matrices{Shape(c.output_dims())};
  const int64_t below = c.ints(1)[0];
  const int64_t above = c.ints(2)[0];
  const int64_t main = matrices.rows - 1;
  UNIFIED_ASSIGN_OR_RETURN(
      const View flags, IndexTable(c, main + matrices.columns, [&](int64_t i) {
        return (below < 0 || main - i <= below) &&
               (above < 0 || i - main <= above);
      }));
  View mask = c.Cast(flags, kBool);
  mask.dims = {matrices.rows, matrices.columns};
  mask.strides = {-1, 1};
  mask.offset += main;
  return c.Return(
      c.Map(MapOp::kSelect, {mask, c.input(0), c.Number(c.output_dtype(), 0)}));
}

// The diagonals from `lower` to `upper`. Diagonal d holds the elements (i,
// i+d). Packed, each is a row, the uppermost first; one alone is a vector.
struct Band {
  int64_t count() const { return upper - lower + 1; }
  int packed_rank() const { return lower == upper ? 1 : 2; }
  // How many rows and columns come before the longest diagonal starts.
  int64_t rows_before() const { return -std::min<int64_t>(upper, 0); }
  int64_t columns_before() const { return std::max<int64_t>(lower, 0); }
  int64_t Longest(const Matrices& m) const {
    if (m.rows == kAny || m.columns == kAny) return kAny;
    return std::min(m.rows - rows_before(), m.columns - columns_before());
  }
  Shape Packed(const Matrices& m) const {
    return Chained(
        {m.batch, lower == upper ? Shape{} : Shape{count()}, {Longest(m)}});
  }

  int64_t lower = 0;
  int64_t upper = 0;
};

// The first versions of the ops have no input `k`, and mean the main diagonal.
Band BandOf(const Lowering& c, int k) {
  if (k >= c.num_inputs()) return {};
  const Dims ends = c.ints(k);
  return {ends.front(), ends.back()};
}

absl::StatusOr<std::optional<Band>> KnownBand(const ShapeContext& c, int k) {
  if (k >= c.num_inputs()) return Band{};
  const Shape& shape = c.shape(k);
  if (shape.rank() != 0 && !shape.IsCompatibleWith({1}) &&
      !shape.IsCompatibleWith({2})) {
    return InvalidArgument("k must be one or two numbers, but has shape ",
                           shape);
  }
  const std::optional<Dims> ends = c.ints(k);
  if (!ends) return std::nullopt;
  if (ends->front() > ends->back()) {
    return InvalidArgument("k must ascend, but is [", Join(*ends), "]");
  }
  return Band{ends->front(), ends->back()};
}

// The shape of the packed band that input `k` picks from the first input.
absl::StatusOr<Shape> PackedShape(const ShapeContext& c, int k) {
  UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, 0, 2, "the input"));
  UNIFIED_ASSIGN_OR_RETURN(const std::optional<Band> band, KnownBand(c, k));
  if (!band) return Shape::Unknown();
  const Matrices m(c.shape(0));
  for (const int64_t d : {band->lower, band->upper}) {
    const int64_t size = d < 0 ? m.rows : m.columns;
    if (d != 0 && size != kAny && std::abs(d) >= size) {
      return InvalidArgument("an input of shape ", c.shape(0),
                             " has no diagonal ", d);
    }
  }
  return band->Packed(m);
}

// For each place in a packed band, where its element lies in a flattened
// matrix, or -1 if it is padding. `align` names the side that the diagonals
// above the main one keep to, then that of those below; the default is left.
absl::StatusOr<View> BandPositions(Lowering& c, const Band& band,
                                   const Matrices& m) {
  const auto& align = c.attr<std::string>("align");
  const int64_t longest = band.Longest(m);
  return IndexTable(c, band.count() * longest, [&](int64_t place) -> int64_t {
    const int64_t d = band.upper - place / longest;
    const Band diagonal{d, d};
    const int64_t length = std::min(m.rows - diagonal.rows_before(),
                                    m.columns - diagonal.columns_before());
    const bool keeps_right =
        d > 0 ? align.starts_with("RIGHT") : align.ends_with("RIGHT");
    const int64_t i = place % longest - (keeps_right ? longest - length : 0);
    if (i < 0 || i >= length) return -1;
    return (diagonal.rows_before() + i) * m.columns +
           diagonal.columns_before() + i;
  });
}

constexpr Indexing kWithinMatrices = {.axis = 1,
                                      .out_of_range = OutOfRange::kSkip};

View Flattened(Lowering& c, const View& x, const Matrices& m, int64_t length) {
  return c.Reshape(x, {m.batch.num_elements(), length});
}

absl::Status ReturnWithBand(Lowering& c, const View& base, const Band& band,
                            const View& packed) {
  const Matrices m{Shape(base.dims)};
  UNIFIED_ASSIGN_OR_RETURN(const View positions, BandPositions(c, band, m));
  const View result = Scatter(
      c, ScatterOp::kAssign, Flattened(c, base, m, m.rows * m.columns),
      positions, Flattened(c, packed, m, positions.dims[0]), kWithinMatrices);
  return c.Return(c.Reshape(result, base.dims));
}

absl::Status SetDiagShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape packed, PackedShape(c, 2));
  if (!c.shape(1).IsCompatibleWith(packed)) {
    return InvalidArgument("an input of shape ", c.shape(0),
                           " needs a diagonal of shape ", packed, ", not ",
                           c.shape(1));
  }
  c.set_output(0, c.shape(0));
  return absl::OkStatus();
}

absl::Status LowerSetDiag(Lowering& c) {
  return ReturnWithBand(c, c.input(0), BandOf(c, 2), c.input(1));
}

absl::Status DiagPartShapes(ShapeContext& c) {
  if (c.num_inputs() > 1) {
    UNIFIED_RETURN_IF_ERROR(CheckScalarLike(c, 2, "padding_value"));
  }
  UNIFIED_ASSIGN_OR_RETURN(Shape packed, PackedShape(c, 1));
  c.set_output(0, std::move(packed));
  return absl::OkStatus();
}

absl::Status LowerDiagPart(Lowering& c) {
  const Band band = BandOf(c, 1);
  View x = c.input(0);
  if (band.count() == 1) {
    const int64_t across = x.strides.back();
    x.strides.pop_back();
    x.offset +=
        band.rows_before() * x.strides.back() + band.columns_before() * across;
    x.strides.back() += across;
    x.dims = c.output_dims();
    return c.Return(x);
  }
  const Matrices m{Shape(x.dims)};
  UNIFIED_ASSIGN_OR_RETURN(const View positions, BandPositions(c, band, m));
  const View packed = c.Map(
      MapOp::kSelect, {c.Map(MapOp::kLess, {positions, c.Number(kInt64, 0)}),
                       c.Reshape(c.input(2), {}),
                       Gather(c, Flattened(c, x, m, m.rows * m.columns),
                              positions, kWithinMatrices)});
  return c.Return(c.Reshape(packed, c.output_dims()));
}

// The sizes of matrices whose longest diagonal in `band` has `length` elements.
// One of them must be as small as it can be; -1 leaves a size to be inferred.
absl::StatusOr<Shape> MatrixSizes(const Band& band, int64_t length,
                                  int64_t rows, int64_t columns) {
  const int64_t least_rows = length + band.rows_before();
  const int64_t least_columns = length + band.columns_before();
  if (rows == -1 && columns == -1) {
    rows = columns = std::max(least_rows, least_columns);
  }
  if (rows == -1) rows = least_rows;
  if (columns == -1) columns = least_columns;
  if (rows < least_rows || columns < least_columns ||
      (rows != least_rows && columns != least_columns)) {
    return InvalidArgument("diagonals ", band.lower, " to ", band.upper,
                           " of a matrix of ", rows, " by ", columns,
                           " are not ", length, " long");
  }
  return Shape{rows, columns};
}

absl::Status DiagShapes(ShapeContext& c) {
  std::optional<int64_t> rows = -1;
  std::optional<int64_t> columns = -1;
  if (c.num_inputs() > 1) {
    UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 2, "num_rows"));
    UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 3, "num_cols"));
    UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 4, "padding_value"));
    rows = KnownInt(c, 2);
    columns = KnownInt(c, 3);
  }
  UNIFIED_ASSIGN_OR_RETURN(const std::optional<Band> band, KnownBand(c, 1));
  const Shape& packed = c.shape(0);
  if (!band || !packed.has_rank()) return absl::OkStatus();
  const int batch_rank = packed.rank() - band->packed_rank();
  if (batch_rank < 0 || (band->count() > 1 && packed[batch_rank] != kAny &&
                         packed[batch_rank] != band->count())) {
    return InvalidArgument("the shape ", packed, " does not hold diagonals ",
                           band->lower, " to ", band->upper);
  }
  Shape sizes = Shape::OfRank(2);
  if (const int64_t length = packed.dims().back();
      length != kAny && rows && columns) {
    UNIFIED_ASSIGN_OR_RETURN(sizes,
                             MatrixSizes(*band, length, *rows, *columns));
  }
  c.set_output(0, Chained({AxesOf(packed, 0, batch_rank), sizes}));
  return absl::OkStatus();
}

absl::Status LowerDiag(Lowering& c) {
  const View padding = c.num_inputs() > 1 ? c.Reshape(c.input(4), {})
                                          : c.Number(c.output_dtype(), 0);
  return ReturnWithBand(c, Broadcast(padding, c.output_dims()), BandOf(c, 1),
                        c.input(0));
}

constexpr std::string_view kTypeAttr = "T: {number, bool}";

// Adds the three versions of an op. V2 has further inputs, and V3 an alignment.
void AddVersions(OpRegistry& ops, const std::string& name,
                 std::string_view summary,
                 absl::FunctionRef<void(OpBuilder&)> first_version,
                 OpBuilder::Specs further_inputs,
                 OpBuilder::Specs value_inputs) {
  for (const std::string_view version : {"", "V2", "V3"}) {
    OpBuilder op = ops.Add(name + std::string(version), summary);
    first_version(op.Attrs({kTypeAttr}));
    if (version.empty()) continue;
    op.Inputs(further_inputs).ReadsValuesOf(value_inputs);
    if (version == "V3") {
      op.Attrs(
          {"align: {'LEFT_RIGHT', 'RIGHT_LEFT', 'LEFT_LEFT', "
           "'RIGHT_RIGHT'} = 'RIGHT_LEFT'"});
    }
  }
}

const OpFamily kBandOps([](OpRegistry& ops) {
  ops.Add("OneHot",
          "A new axis, with one value at the index and one elsewhere.")
      .Attrs({"axis: int = -1", "T: type",
              "TI: {uint8, int8, int32, int64} = int64"})
      .Inputs({"indices: TI", "depth: int32", "on_value: T", "off_value: T"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"depth"})
      .Shapes(OneHotShapes)
      .Lower(UnlessEmpty(LowerOneHot))
      .Gradient({}, OneHotGradient);
  ops.Add("MatrixBandPart", "Matrices with zeros outside a band of diagonals.")
      .Attrs({kTypeAttr, "Tindex: {int32, int64} = int64"})
      .Inputs({"input: T", "num_lower: Tindex", "num_upper: Tindex"})
      .Outputs({"band: T"})
      .ReadsValuesOf({"num_lower", "num_upper"})
      .Shapes(BandPartShapes)
      .Lower(UnlessEmpty(LowerBandPart))
      .Gradient({}, TransposedBy("MatrixBandPart"));
  AddVersions(
      ops, "MatrixDiag", "Matrices with the given diagonals.",
      [](OpBuilder& op) {
        op.Inputs({"diagonal: T"})
            .Outputs({"output: T"})
            .Shapes(DiagShapes)
            .Lower(UnlessEmpty(LowerDiag))
            .Gradient({}, DiagGradient);
      },
      {"k: int32", "num_rows: int32", "num_cols: int32", "padding_value: T"},
      {"k", "num_rows", "num_cols"});
  AddVersions(ops, "MatrixDiagPart", "Diagonals of matrices.",
              [](OpBuilder& op) {
                op.Inputs({"input: T"})
                    .Outputs({"diagonal: T"})
                    .Shapes(DiagPartShapes)
                    .Lower(UnlessEmpty(LowerDiagPart))
                    .Gradient({"shapes"}, DiagPartGradient);
              },
              {"k: int32", "padding_value: T"}, {"k"});
  AddVersions(ops, "MatrixSetDiag", "Matrices with diagonals replaced.",
              [](OpBuilder& op) {
                op.Inputs({"input: T", "diagonal: T"})
                    .Outputs({"output: T"})
                    .Shapes(SetDiagShapes)
                    .Lower(UnlessEmpty(LowerSetDiag))
                    .Gradient({}, SetDiagGradient);
              },
              {"k: int32"}, {"k"});
});

}  // namespace
}  // namespace unified
