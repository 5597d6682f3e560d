#include "unified_api/ops/optionals.h"

#include <utility>
#include <vector>

#include "unified_api/raw_op.h"

namespace unified {

Tensor OptionalNone(SourceLocation location) {
  return RawOp("OptionalNone").At(location).Run();
}

Tensor OptionalFromValue(absl::Span<const Tensor> values,
                         SourceLocation location) {
  return RawOp("OptionalFromValue").At(location).InputList(values).Run();
}

Tensor OptionalHasValue(const Operand& optional) {
  return RawOp("OptionalHasValue").Input(optional).Run();
}

std::vector<Tensor> OptionalGetValue(const Operand& optional,
                                     absl::Span<const Spec> specs) {
  std::vector<DType> dtypes;
  std::vector<Shape> shapes;
  for (const Spec& spec : specs) {
    dtypes.push_back(spec.dtype);
    shapes.push_back(spec.shape);
  }
  return RawOp("OptionalGetValue")
      .Input(optional)
      .Attr("output_types", std::move(dtypes))
      .Attr("output_shapes", std::move(shapes))
      .RunAll();
}

}  // namespace unified
