// Calling a Function in the current context.

#include <algorithm>
#include <initializer_list>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/access.h"
#include "core/status.h"
#include "core/system/per_thread.h"
#include "expr/current_device.h"
#include "expr/layout.h"
#include "expr/signature_extras.h"
#include "unified_api/function.h"
#include "unified_api/scopes.h"

namespace unified {
namespace {

using LayoutsPtr = std::shared_ptr<const internal::Layouts>;

// What each call holds on to.
struct Parts {
  FunctionPtr function;
  LayoutsPtr layouts;
};

// The deleter of a Function's pointer. Through it, the threads that call one
// Function find reference counts of their own.
struct Keeper {
  void operator()(const AbstractFunction* /*function*/) { parts.reset(); }

  std::unique_ptr<ThreadShared<const Parts>> parts;
};

const std::shared_ptr<const Parts>& LocalParts(const FunctionPtr& function) {
  const auto* keeper = std::get_deleter<Keeper>(function);
  if (keeper == nullptr) {
    internal::Throw(InvalidArgument("the function to call is null"));
  }
  return keeper->parts->Local();
}

class FunctionCall {
 public:
  FunctionCall(const FunctionPtr& function, SourceLocation location)
      : parts_(LocalParts(function)),
        operation_(CurrentContext().CreateOperation()) {
    OrThrow(operation_->ResetToCall(Share(parts_->function)));
    operation_->set_location(location);
    PlaceInScope(*operation_);
  }

  void Add(const Tensor& argument) {
    OrThrow(operation_->AddInput(argument.handle()));
  }
  Outputs Finish() {
    return {OrThrow(operation_->Execute()), Share(parts_->function),
            Share(parts_->layouts)};
  }

 private:
  template <typename T>
  std::shared_ptr<T> Share(const std::shared_ptr<T>& part) const {
    return {parts_, part.get()};
  }

  const std::shared_ptr<const Parts>& parts_;
  const std::unique_ptr<AbstractOperation> operation_;
};

}  // namespace

Function::Function(FunctionPtr function, LayoutsPtr layouts)
    : layouts_(std::move(layouts)) {
  if (function == nullptr)
    internal::Throw(InvalidArgument("the function is null"));
  const AbstractFunction* const pointer = function.get();
  if (const auto* keeper = std::get_deleter<Keeper>(function)) {
    function = FunctionPtr(keeper->parts->original()->function);
  }
  auto parts = std::make_unique<ThreadShared<const Parts>>(
      std::make_shared<const Parts>(Parts{std::move(function), layouts_}));
  function_ = FunctionPtr(pointer, Keeper{std::move(parts)});
}

Function::Function(FunctionPtr function, internal::SignatureExtras extras)
    : Function(std::move(function)) {
  extras_ =
      std::make_shared<const internal::SignatureExtras>(std::move(extras));
}

internal::SignatureExtras internal::ExtrasOf(const Function& function) {
  const auto& extras = Access::Extras(function);
  return extras != nullptr ? *extras : SignatureExtras();
}

Function internal::WithExtras(FunctionPtr function, SignatureExtras extras) {
  return Access::Make<Function>(std::move(function), std::move(extras));
}

absl::Span<const Spec> Function::inputs() const {
  const absl::Span<const Spec> all = function_->inputs();
  return all.first(all.size() - function_->captures().size());
}

Outputs Function::CallWith(std::initializer_list<Operand> arguments) const {
  FunctionCall call(function_, std::empty(arguments)
                                   ? SourceLocation()
                                   : arguments.begin()->location());
  for (const Operand& argument : arguments) {
    const size_t index = &argument - arguments.begin();
    const bool needs_dtype =
        argument.number() != nullptr && index < inputs().size();
    call.Add(argument.ToTensor(needs_dtype ? inputs()[index].dtype
                                           : DType::kInvalid));
  }
  return call.Finish();
}

Outputs Function::Call(absl::Span<const Tensor> arguments,
                       SourceLocation location) const {
  FunctionCall call(function_, location);
  for (const Tensor& argument : arguments) call.Add(argument);
  return call.Finish();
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
  constexpr size_t kMostScanned = 32;
  std::map<std::string_view, const Spec*> by_name;
  if (specs.size() > kMostScanned) {
    for (const Spec& spec : specs) by_name.emplace(spec.name, &spec);
  }
  for (const auto& [input, tensor] : arguments) {
    const auto known = by_name.find(input);
    const Spec* spec = known != by_name.end()
                           ? known->second
                           : std::ranges::find(specs, input, &Spec::name);
    if (spec == specs.end()) fail(" has no input named ", input);
    Tensor& slot = ordered[spec - specs.begin()];
    if (slot.handle()) fail(" got two values for ", input);
    slot = tensor;
  }
  for (size_t i = 0; i < specs.size(); ++i) {
    if (ordered[i].handle()) continue;
    if (extras_ == nullptr || !extras_->defaults.contains(specs[i].name)) {
      fail(" got no value for ", specs[i].name);
    }
    ordered[i] = Tensor(extras_->defaults.at(specs[i].name));
  }
  return Call(ordered, location);
}

}  // namespace unified
