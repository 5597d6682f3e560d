#include "unified_api/tape_context.h"

#include <algorithm>
#include <utility>

#include "autodiff/functions.h"
#include "autodiff/tape.h"
#include "core/calls.h"
#include "core/describe.h"
#include "core/exceptions.h"
#include "core/status.h"
#include "unified_api/scopes.h"

namespace unified {
namespace {

std::vector<Tensor> AsTensors(absl::Span<const Handle> handles) {
  return {handles.begin(), handles.end()};
}

absl::Status NoInnerContext() {
  return FailedPrecondition(
      "the context that the tape wraps has been destroyed");
}

}  // namespace

TapeContext::TapeContext(AbstractContext& inner, const TapeOptions& options)
    : AbstractContext(Kind::kTape),
      inner_(&inner),
      options_(options),
      tape_(std::make_shared<Tape>()) {}

TapeContext::~TapeContext() = default;

absl::Status TapeContext::Watch(const Handle& tensor) try {
  if (!tensor) return InvalidArgument("the tensor to watch is null");
  if (!IsDifferentiable(tensor->dtype())) {
    return InvalidArgument("there is no gradient with respect to a tensor of ",
                           tensor->dtype(),
                           "; it must be floating-point or complex");
  }
  tape_->Watch(Tensor(tensor));
  return absl::OkStatus();
} catch (...) {
  return StatusOfCurrentException();
}

absl::StatusOr<std::vector<Gradient>> TapeContext::Gradients(
    absl::Span<const Handle> targets, absl::Span<const Handle> sources,
    absl::Span<const Handle> seeds) try {
  if (is_spent_) {
    return FailedPrecondition(
        "the tape has given its gradients; make it persistent to ask again");
  }
  const auto is_null = [](const Handle& handle) { return !handle; };
  if (std::ranges::any_of(targets, is_null) ||
      std::ranges::any_of(sources, is_null)) {
    return InvalidArgument("a target or a source of the gradient is null");
  }
  if (wrapped() == nullptr) return NoInnerContext();
  const ContextScope scope(*wrapped());
  return Try([&] {
    const auto checked = tape_->SeedsFor(AsTensors(targets), AsTensors(seeds));
    const auto ids = tape_->IdsOf(AsTensors(sources));
    is_spent_ = !options_.persistent;
    return is_spent_ ? tape_->Spend(checked, ids)
                     : tape_->Gradients(checked, ids);
  });
} catch (...) {
  return StatusOfCurrentException();
}

std::unique_ptr<AbstractOperation> TapeContext::CreateOperation() {
  return std::make_unique<TapeOperation>(*this);
}

absl::Status TapeContext::RegisterFunction(FunctionPtr function) {
  if (wrapped() == nullptr) return NoInnerContext();
  return wrapped()->RegisterFunction(std::move(function));
}

absl::Status TapeContext::RemoveFunction(std::string_view name) {
  if (wrapped() == nullptr) return NoInnerContext();
  return wrapped()->RemoveFunction(name);
}

FunctionPtr TapeContext::FindFunction(std::string_view name) const {
  return wrapped() == nullptr ? nullptr : wrapped()->FindFunction(name);
}

Handle TapeContext::random_state() {
  return wrapped() == nullptr ? nullptr : wrapped()->random_state();
}

bool TapeContext::Tracks(const AbstractTensorHandle& tensor) const {
  return tape_->IdOf(tensor) != 0 ||
         (wrapped() != nullptr && wrapped()->Tracks(tensor));
}

TapeOperation::TapeOperation(TapeContext& context)
    : AbstractOperation(Kind::kTape, context),
      tape_context_(context),
      inner_(context.wrapped() == nullptr
                 ? nullptr
                 : context.wrapped()->CreateOperation()) {}

absl::Status TapeOperation::CheckInput(
    const AbstractTensorHandle& /*input*/) const {
  return absl::OkStatus();
}

void TapeOperation::OnReset() {
  if (inner_ == nullptr) return;
  reset_status_ = callee() != nullptr ? inner_->ResetToCall(callee())
                                      : inner_->Reset(type());
}

absl::Status TapeOperation::Run(HandleList& outputs) {
  if (tape_context_.wrapped() == nullptr) return NoInnerContext();
  Tape& tape = *tape_context_.tape();
  const auto is_followed = [&](const Handle& input) {
    return tape.IdOf(*input) != 0;
  };
  if (std::ranges::none_of(inputs(), is_followed) &&
      (callee() == nullptr ||
       std::ranges::none_of(callee()->captures(), is_followed))) {
    return PassOn(outputs);
  }
  AttrMap completed;
  if (callee() == nullptr || HasOwnAttrs(*callee())) {
    UNIFIED_ASSIGN_OR_RETURN(completed, CompletedAttrs());
  }
  if (callee() != nullptr || record()->takes_functions) {
    const absl::Status status = Try([&] {
      for (Tensor& result :
           RunFunctionsOnTape(tape_context_, *this, completed)) {
        outputs.push_back(std::move(result).handle());
      }
    });
    return status.ok()
               ? status
               : Annotate(status, DescribeOp(type(), inputs(), location()));
  }
  UNIFIED_RETURN_IF_ERROR(PassOn(outputs));
  // Shapes have no gradient, so no other tape need see how they are found.
  const ContextScope scope(tape_context_.innermost());
  return Try([&] {
    tape.Record(*record(), std::move(completed), location(),
                AsTensors(inputs()), AsTensors(outputs), device());
  });
}

absl::Status TapeOperation::PassOn(HandleList& outputs) {
  UNIFIED_RETURN_IF_ERROR(reset_status_);
  inner_->ClearInputs();
  inner_->set_location(location());
  inner_->set_device(device());
  absl::Span<const Handle> left = inputs();
  for (const int group : input_groups()) {
    UNIFIED_RETURN_IF_ERROR(group < 0
                                ? inner_->AddInput(left.front())
                                : inner_->AddInputList(left.first(group)));
    left.remove_prefix(group < 0 ? 1 : group);
  }
  for (const auto& [name, value] : attrs())
    UNIFIED_RETURN_IF_ERROR(inner_->SetAttr(name, value));
  UNIFIED_ASSIGN_OR_RETURN(outputs, inner_->Execute());
  return absl::OkStatus();
}

}  // namespace unified
