// Ops that read a tensor's shape, or give its elements another one.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "core/op_record.h"
#include "core/program/lowering.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/int_inputs.h"
#include "ops/layout/layout_gradients.h"

namespace unified {
namespace {

// Makes an output of `shape` that holds `sizes`, of which some may be kAny.
absl::Status SetSizes(ShapeContext& c, int output, Shape shape,
                      const Dims& sizes) {
  PartialInts ints;
  for (const int64_t size : sizes) {
    if (c.output(output).dtype == kInt32 &&
        size > std::numeric_limits<int32_t>::max()) {
      return InvalidArgument("the size ", size,
                             " does not fit in int32; ask for int64");
    }
    ints.push_back(size == kAny ? std::nullopt : std::optional(size));
  }
  c.set_output(output, std::move(shape));
  c.set_output_ints(output, std::move(ints));
  return absl::OkStatus();
}

// Serves Shape and ShapeN. An unknown rank is -1, which is also kAny.
absl::Status ShapeShapes(ShapeContext& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    UNIFIED_RETURN_IF_ERROR(
        SetSizes(c, i, {c.shape(i).rank()}, c.shape(i).dims()));
  }
  return absl::OkStatus();
}

absl::Status LowerShape(Lowering& c) {
  for (int i = 0; i < c.num_inputs(); ++i) {
    UNIFIED_ASSIGN_OR_RETURN(
        Array sizes,
        IntArray(c.output_dtype(i), c.input(i).dims, Shape(c.output_dims(i))));
    c.set_output(i, c.Constant(std::move(sizes)));
  }
  return absl::OkStatus();
}

// The product of the known sizes other than 0, of a shape that was checked.
int64_t NonzeroProduct(const Dims& dims) {
  int64_t product = 1;
  for (const int64_t size : dims) product *= std::max<int64_t>(size, 1);
  return product;
}

// The size that lets `target`, with its one kAny, hold the elements of `input`.
// If `target` is empty at any size, the empty axes of both are set aside.
int64_t MissingSize(const Shape& input, const Dims& target) {
  const bool is_empty = std::ranges::count(target, 0) > 0;
  return (is_empty ? NonzeroProduct(input.dims()) : input.num_elements()) /
         NonzeroProduct(target);
}

// The sizes asked for, with kAny for both the -1 and those not yet known.
absl::StatusOr<Dims> RequestedDims(const PartialInts& sizes) {
  if (std::ranges::count(sizes, std::optional<int64_t>(-1)) > 1) {
    return InvalidArgument("only one size may be -1");
  }
  Dims dims;
  for (const std::optional<int64_t>& size : sizes) {
    if (size && *size < -1) {
      return InvalidArgument("shape has the negative size ", *size);
    }
    dims.push_back(size.value_or(kAny));
  }
  UNIFIED_RETURN_IF_ERROR(CheckShape(Shape(dims)));
  return dims;
}

absl::Status ReshapeShapes(ShapeContext& c) {
  if (c.shape(1).rank() != 0) {
    UNIFIED_RETURN_IF_ERROR(CheckVector(c, 1, "shape"));
  }
  const std::optional<PartialInts> sizes = c.partial_ints(1);
  if (!sizes) return absl::OkStatus();
  UNIFIED_ASSIGN_OR_RETURN(const Dims requested, RequestedDims(*sizes));
  const Shape& input = c.shape(0);
  Dims dims = requested;
  if (input.is_full() && std::ranges::count(dims, kAny) == 1) {
    const size_t axis = std::ranges::find(dims, kAny) - dims.begin();
    // Beside a 0, a size that is merely unknown could be anything.
    if ((*sizes)[axis] || std::ranges::count(dims, 0) == 0) {
      dims[axis] = MissingSize(input, dims);
    }
  }
  Shape output(std::move(dims));
  if (input.is_full() && output.is_full() &&
      input.num_elements() != output.num_elements()) {
    return InvalidArgument("cannot give the ",
                           Count(input.num_elements(), "element"), " of ",
                           input, " the shape [", Join(requested, ","), "]");
  }
  return SetReshaped(c, std::move(output));
}

absl::Status ExpandDimsShapes(ShapeContext& c) {
  const Shape& input = c.shape(0);
  if (c.shape(1).is_full() && c.shape(1).num_elements() != 1) {
    return InvalidArgument("the axis must be one number, but has shape ",
                           c.shape(1));
  }
  if (!input.has_rank()) return absl::OkStatus();
  const std::optional<int64_t> given = KnownInt(c, 1);
  if (!given) return SetReshaped(c, Shape::OfRank(input.rank() + 1));
  UNIFIED_ASSIGN_OR_RETURN(const int axis,
                           NormalizeAxis(*given, input.rank() + 1));
  Dims dims = input.dims();
  dims.insert(dims.begin() + axis, 1);
  return SetReshaped(c, Shape(std::move(dims)));
}

absl::Status SqueezeShapes(ShapeContext& c) {
  const Shape& input = c.shape(0);
  const auto& axes = c.attr<std::vector<int64_t>>("squeeze_dims");
  if (axes.empty() ? !input.is_full() : !input.has_rank()) {
    return absl::OkStatus();
  }
  std::vector<bool> listed(input.rank());
  for (const int64_t given : axes) {
    UNIFIED_ASSIGN_OR_RETURN(const int axis,
                             NormalizeAxis(given, input.rank()));
    if (input[axis] != 1 && input[axis] != kAny) {
      return InvalidArgument("cannot remove axis ", given, ", whose size is ",
                             input[axis], " and not 1");
    }
    listed[axis] = true;
  }
  Dims dims;
  for (int axis = 0; axis < input.rank(); ++axis) {
    const bool removed = axes.empty() ? input[axis] == 1 : listed[axis];
    if (!removed) dims.push_back(input[axis]);
  }
  return SetReshaped(c, Shape(std::move(dims)));
}

absl::Status LowerReshape(Lowering& c) {
  return c.Return(c.Reshape(c.input(0), c.output_dims()));
}

void AddShapeReaders(OpRegistry& ops) {
  constexpr std::string_view kOutType = "out_type: {int32, int64} = int32";
  ops.Add("Shape", "The sizes of a tensor's axes, as a vector.")
      .Attrs({"T: type", kOutType})
      .Inputs({"input: T"})
      .Outputs({"output: out_type"})
      .Shapes(ShapeShapes)
      .Lower(LowerShape);
  ops.Add("ShapeN", "The shape of each of several tensors.")
      .Attrs({"N: int >= 1", "T: type", kOutType})
      .Inputs({"input: N * T"})
      .Outputs({"output: N * out_type"})
      .Shapes(ShapeShapes)
      .Lower(LowerShape);
  ops.Add("Size", "The number of a tensor's elements.")
      .Attrs({"T: type", kOutType})
      .Inputs({"input: T"})
      .Outputs({"output: out_type"})
      .Shapes([](ShapeContext& c) {
        return SetSizes(c, 0, {}, {c.shape(0).num_elements()});
      })
      .Lower([](Lowering& c) {
        return c.Return(c.Number(c.output_dtype(), c.input(0).num_elements()));
      });
  ops.Add("Rank", "The number of a tensor's axes.")
      .Attrs({"T: type"})
      .Inputs({"input: T"})
      .Outputs({"output: int32"})
      .Shapes([](ShapeContext& c) {
        return SetSizes(c, 0, {}, {c.shape(0).rank()});
      })
      .Lower([](Lowering& c) {
        return c.Return(c.Number(kInt32, c.input(0).rank()));
      });
}

void AddReshapes(OpRegistry& ops) {
  ops.Add("Reshape",
          "The same elements under another shape, where one size may be -1.")
      .Attrs({"T: type", "Tshape: {int32, int64} = int32"})
      .Inputs({"tensor: T", "shape: Tshape"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"shape"})
      .Shapes(ReshapeShapes)
      .Lower(LowerReshape)
      .Gradient({"shapes"}, ReshapeGradient);
  ops.Add("ExpandDims", "Inserts an axis of size 1.")
      .Attrs({"T: type", "Tdim: {int32, int64} = int32"})
      .Inputs({"input: T", "dim: Tdim"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"dim"})
      .Shapes(ExpandDimsShapes)
      .Lower(LowerReshape)
      .Gradient({"shapes"}, ReshapeGradient);
  ops.Add("Squeeze", "Removes the listed axes of size 1, or all of them.")
      .Attrs({"T: type", "squeeze_dims: list(int) >= 0 = []"})
      .Inputs({"input: T"})
      .Outputs({"output: T"})
      .Shapes(SqueezeShapes)
      .Lower(LowerReshape)
      .Gradient({"shapes"}, ReshapeGradient);
  ops.Add("StopGradient", "Its input, which gradients treat as a constant.")
      .StopsGradient()
      .Attrs({"T: type"})
      .Inputs({"input: T"})
      .Outputs({"output: T"})
      .Shapes([](ShapeContext& c) { return SetReshaped(c, c.shape(0)); })
      .Lower([](Lowering& c) { return c.Return(c.input(0)); });
}

const OpFamily kShapeOps([](OpRegistry& ops) {
  AddShapeReaders(ops);
  AddReshapes(ops);
});

}  // namespace
}  // namespace unified
