#include "unified_api/raw_op.h"

#include <initializer_list>
#include <string_view>
#include <utility>

#include "expr/current_device.h"
#include "unified_api/scopes.h"
#include "unified_api/tracing_context.h"

namespace unified {
namespace {

// The dtype of the first tensor; among numbers alone, that of the first
// fraction or else of the widest integer.
DType CommonDType(std::initializer_list<const Operand*> operands) {
  DType common = kBool;
  for (const Operand* operand : operands) {
    const DType dtype = operand->dtype();
    if (operand->number() == nullptr) return dtype;
    const bool wider =
        IsInteger(common) == IsInteger(dtype)
            ? ElementSize(dtype) > ElementSize(common)
            : common == kBool || (IsInteger(common) && dtype != kBool);
    if (wider) common = dtype;
  }
  return common;
}

}  // namespace

RawOp::RawOp(std::string_view type)
    : operation_(CurrentContext().CreateOperation()) {
  OrThrow(operation_->Reset(type));
  PlaceInScope(*operation_);
}

RawOp& RawOp::Input(const Operand& input, DType number_dtype) {
  Note(input.location());
  OrThrow(operation_->AddInput(input.ToTensor(number_dtype).handle()));
  return *this;
}

RawOp& RawOp::IntsInput(const Ints& input) {
  return Input(Operand(input.ToTensor(), input.location()));
}

RawOp& RawOp::InputList(absl::Span<const Tensor> inputs) {
  HandleList handles;
  handles.reserve(inputs.size());
  for (const Tensor& input : inputs) handles.push_back(input.handle());
  OrThrow(operation_->AddInputList(handles));
  return *this;
}

RawOp& RawOp::Attr(std::string_view name, AttrValue value) {
  OrThrow(operation_->SetAttr(name, std::move(value)));
  return *this;
}

RawOp& RawOp::Name(std::string_view name) {
  OrThrow(MaybeSetOpName(*operation_, name));
  return *this;
}

RawOp& RawOp::At(SourceLocation location) {
  operation_->set_location(location);
  return *this;
}

Tensor RawOp::Run() {
  Handle output;
  OrThrow(operation_->Execute({&output, 1}));
  return Tensor(std::move(output));
}

Outputs RawOp::RunAll() {
  return {OrThrow(operation_->Execute()), operation_->callee()};
}

RawOp& RawOp::AddAlike(std::initializer_list<const Operand*> inputs) {
  for (const Operand* input : inputs) {
    Input(*input,
          input->number() == nullptr ? DType::kInvalid : CommonDType(inputs));
  }
  return *this;
}

void RawOp::Note(SourceLocation location) {
  if (operation_->location().file == nullptr) At(location);
}

}  // namespace unified
