#include "unified_api/ops/variable_slices.h"

#include <string_view>

#include "expr/encoded_index.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

RawOp Indexed(std::string_view type, const Variable& variable,
              const Operand& indices) {
  RawOp op(type);
  op.At(indices.location()).Input(variable.handle()).Input(indices);
  return op;
}

Operand AsOperand(const Ints& indices) {
  return {indices.ToTensor(), indices.location()};
}

void Update(std::string_view type, const Variable& variable,
            const Operand& indices, const Operand& updates) {
  Indexed(type, variable, indices).Input(updates, variable.dtype()).RunAll();
}

}  // namespace

Tensor SparseRead(const Variable& variable, const Ints& indices,
                  int64_t batch_dims) {
  return Indexed("ResourceGather", variable, AsOperand(indices))
      .Attr("dtype", variable.dtype())
      .Attr("batch_dims", batch_dims)
      .Run();
}

Tensor SparseReadNd(const Variable& variable, const Operand& indices) {
  return Indexed("ResourceGatherNd", variable, indices)
      .Attr("dtype", variable.dtype())
      .Run();
}

void ScatterUpdate(const Variable& variable, const Ints& indices,
                   const Operand& updates) {
  Update("ResourceScatterUpdate", variable, AsOperand(indices), updates);
}

void ScatterAdd(const Variable& variable, const Ints& indices,
                const Operand& updates) {
  Update("ResourceScatterAdd", variable, AsOperand(indices), updates);
}

void ScatterSub(const Variable& variable, const Ints& indices,
                const Operand& updates) {
  Update("ResourceScatterSub", variable, AsOperand(indices), updates);
}

void ScatterMul(const Variable& variable, const Ints& indices,
                const Operand& updates) {
  Update("ResourceScatterMul", variable, AsOperand(indices), updates);
}

void ScatterDiv(const Variable& variable, const Ints& indices,
                const Operand& updates) {
  Update("ResourceScatterDiv", variable, AsOperand(indices), updates);
}

void ScatterMin(const Variable& variable, const Ints& indices,
                const Operand& updates) {
  Update("ResourceScatterMin", variable, AsOperand(indices), updates);
}

void ScatterMax(const Variable& variable, const Ints& indices,
                const Operand& updates) {
  Update("ResourceScatterMax", variable, AsOperand(indices), updates);
}

void ScatterNdUpdate(const Variable& variable, const Operand& indices,
                     const Operand& updates) {
  Update("ResourceScatterNdUpdate", variable, indices, updates);
}

void ScatterNdAdd(const Variable& variable, const Operand& indices,
                  const Operand& updates) {
  Update("ResourceScatterNdAdd", variable, indices, updates);
}

void ScatterNdSub(const Variable& variable, const Operand& indices,
                  const Operand& updates) {
  Update("ResourceScatterNdSub", variable, indices, updates);
}

void ScatterNdMin(const Variable& variable, const Operand& indices,
                  const Operand& updates) {
  Update("ResourceScatterNdMin", variable, indices, updates);
}

void ScatterNdMax(const Variable& variable, const Operand& indices,
                  const Operand& updates) {
  Update("ResourceScatterNdMax", variable, indices, updates);
}

void AssignSlice(const Variable& variable, absl::Span<const Index> indices,
                 const Operand& value) {
  const internal::EncodedIndex index(indices, value.location());
  RawOp op("ResourceStridedSliceAssign");
  op.At(index.location()).Input(variable.handle());
  index.AddTo(op).Input(value, variable.dtype()).RunAll();
}

}  // namespace unified
