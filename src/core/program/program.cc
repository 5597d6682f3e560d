#include "core/program/program.h"

#include <utility>

#include "core/shapes.h"

namespace unified {
namespace {

View AddStorage(Program& program, Storage storage, Dims dims) {
  View view = View::Dense(static_cast<int>(program.storages.size()),
                          storage.dtype, std::move(dims));
  storage.num_elements = view.num_elements();
  program.storages.push_back(std::move(storage));
  return view;
}

}  // namespace

View Program::AddInput(DType dtype, const Dims& dims) {
  return AddStorage(*this,
                    {.kind = Storage::Kind::kInput,
                     .dtype = dtype,
                     .input_index = num_inputs++},
                    dims);
}

View Program::AddConstant(Array value) {
  Dims dims = value.shape().dims();
  return AddStorage(*this,
                    {.kind = Storage::Kind::kConstant,
                     .dtype = value.dtype(),
                     .constant = std::move(value)},
                    std::move(dims));
}

View Program::AddTemporary(DType dtype, Dims dims) {
  status.Update(CheckShape(Shape(dims)));
  return AddStorage(*this, {.kind = Storage::Kind::kTemporary, .dtype = dtype},
                    std::move(dims));
}

View Program::AddUnsizedTemporary(DType dtype) {
  View view = AddTemporary(dtype, {});
  storages.back().num_elements = kAny;
  return view;
}

bool Program::IsWhole(const View& view) const {
  const Storage& storage = storages[view.storage];
  return view.offset == 0 && view.is_dense() && storage.num_elements != kAny &&
         view.num_elements() * ElementSize(view.dtype) ==
             storage.num_elements * ElementSize(storage.dtype);
}

const Array* Program::ConstantOf(const View& view) const {
  const Array& constant = storages[view.storage].constant;
  const bool same =
      constant.dtype() == view.dtype && constant.shape().dims() == view.dims;
  return same && IsWhole(view) ? &constant : nullptr;
}

}  // namespace unified
