// Calling a Function in the current context.

#include <algorithm>
#include <initializer_list>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/status.h"
#include "expr/layout.h"
#include "unified_api/function.h"
#include "unified_api/scopes.h"

namespace unified {
namespace {

std::unique_ptr<AbstractOperation> StartCall(const FunctionPtr& function,
                                             SourceLocation location) {
  std::unique_ptr<AbstractOperation> call = CurrentContext().CreateOperation();
  OrThrow(call->ResetToCall(function));
  call->set_location(location);
  return call;
}

}  // namespace

Function::Function(FunctionPtr function,
                   std::shared_ptr<const internal::Layouts> layouts)
    : function_(std::move(function)), layouts_(std::move(layouts)) {
  if (function_ == nullptr)
    internal::Throw(InvalidArgument("the function is null"));
}

absl::Span<const Spec> Function::inputs() const {
  const absl::Span<const Spec> all = function_->inputs();
  return all.first(all.size() - function_->captures().size());
}

Outputs Function::CallWith(std::initializer_list<Operand> arguments) const {
  const auto call = StartCall(function_, std::empty(arguments)
                                             ? SourceLocation()
                                             : arguments.begin()->location());
  for (const Operand& argument : arguments) {
    const size_t index = call->inputs().size();
    const bool needs_dtype =
        argument.number() != nullptr && index < inputs().size();
    OrThrow(call->AddInput(
        argument.ToTensor(needs_dtype ? inputs()[index].dtype : DType::kInvalid)
            .handle()));
  }
  return {OrThrow(call->Execute()), function_, layouts_};
}

Outputs Function::Call(absl::Span<const Tensor> arguments,
                       SourceLocation location) const {
  const auto call = StartCall(function_, location);
  for (const Tensor& argument : arguments)
    OrThrow(call->AddInput(argument.handle()));
  return {OrThrow(call->Execute()), function_, layouts_};
}

Outputs Function::CallFlattened(const internal::Layout& layout,
                                absl::Span<const Tensor> arguments) const {
  if (layouts_ != nullptr && layouts_->inputs) {
    internal::CheckLayout("the function " + Quoted(name()) + " got", layout,
                          *layouts_->inputs);
  } else if (internal::HasMap(layout)) {
    // The order of a map's keys need not be that of the parameters.
    internal::Throw(
        InvalidArgument("the function ", Quoted(name()),
                        " was not traced with a map; use CallByName"));
  }
  return Call(arguments, {});
}

Outputs Function::CallByName(
    absl::Span<const std::pair<std::string, Tensor>> arguments,
    SourceLocation location) const {
  const absl::Span<const Spec> specs = inputs();
  const auto fail = [&](std::string_view problem, std::string_view input) {
    internal::Throw(InvalidArgument("the function ", Quoted(name()), problem,
                                    Quoted(input), "; it takes ",
                                    specs.empty() ? "nothing" : Join(specs)));
  };
  std::vector<Tensor> ordered(specs.size());
  for (const auto& [input, tensor] : arguments) {
    const Spec* spec = std::ranges::find(specs, input, &Spec::name);
    if (spec == specs.end()) fail(" has no input named ", input);
    Tensor& slot = ordered[spec - specs.begin()];
    if (slot.handle()) fail(" got two values for ", input);
    slot = tensor;
  }
  for (size_t i = 0; i < specs.size(); ++i) {
    if (!ordered[i].handle()) fail(" got no value for ", specs[i].name);
  }
  return Call(ordered, location);
}

}  // namespace unified
