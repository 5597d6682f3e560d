#include "unified_api/graph_context.h"

#include <memory>
#include <string_view>
#include <utility>

#include "core/exceptions.h"
#include "core/status.h"
#include "core/variable_state.h"
#include "graph/function_registry.h"
#include "tracing/graph_recorder.h"
#include "unified_api/casting.h"

namespace unified {

absl::StatusOr<std::unique_ptr<GraphContext>> GraphContext::Create(
    std::string_view function_name, AbstractContext* outer) try {
  if (function_name.empty())
    return InvalidArgument("a traced function needs a name");
  return std::unique_ptr<GraphContext>(new GraphContext(function_name, outer));
} catch (...) {
  return StatusOfCurrentException();
}

GraphContext::GraphContext(std::string_view function_name,
                           AbstractContext* outer)
    : TracingContext(Kind::kGraph),
      outer_(outer),
      functions_(std::make_unique<FunctionRegistry>()) {
  const auto* outer_trace =
      outer == nullptr ? nullptr : dyn_cast<GraphContext>(&outer->innermost());
  recorder_ = std::make_unique<GraphRecorder>(
      function_name,
      outer_trace == nullptr ? nullptr : outer_trace->recorder_.get(), *this);
}

GraphContext::~GraphContext() = default;

std::unique_ptr<AbstractOperation> GraphContext::CreateOperation() {
  return std::make_unique<GraphOperation>(*this);
}

absl::Status GraphContext::RegisterFunction(FunctionPtr function) try {
  UNIFIED_RETURN_IF_ERROR(recorder_->CheckOpen());
  return functions_->Register(std::move(function));
} catch (...) {
  return StatusOfCurrentException();
}

absl::Status GraphContext::RemoveFunction(std::string_view name) try {
  UNIFIED_RETURN_IF_ERROR(recorder_->CheckOpen());
  return functions_->Remove(name);
} catch (...) {
  return StatusOfCurrentException();
}

FunctionPtr GraphContext::FindFunction(std::string_view name) const {
  if (FunctionPtr function = functions_->Find(name)) return function;
  const AbstractContext* outer = outer_.get();
  return outer == nullptr ? nullptr : outer->FindFunction(name);
}

Handle GraphContext::random_state() {
  AbstractContext* outer = outer_.get();
  if (!random_state_ && outer != nullptr) random_state_ = outer->random_state();
  if (!random_state_) {
    absl::StatusOr<Array> own = NewRandomState(0);
    if (own.ok()) random_state_ = MakeRef<EagerTensor>(*std::move(own));
  }
  return random_state_;
}

bool GraphContext::Tracks(const AbstractTensorHandle& tensor) const {
  const AbstractContext* outer = outer_.get();
  return outer != nullptr && outer->Tracks(tensor);
}

absl::StatusOr<Handle> GraphContext::AddParameter(const Spec& spec) try {
  return recorder_->AddParameter(spec);
} catch (...) {
  return StatusOfCurrentException();
}

absl::Status GraphContext::PushNameScope(std::string_view name) try {
  return recorder_->PushNameScope(name);
} catch (...) {
  return StatusOfCurrentException();
}

void GraphContext::PopNameScope() { recorder_->PopNameScope(); }

absl::StatusOr<FunctionPtr> GraphContext::Finalize(
    const OutputList& outputs) try {
  return recorder_->Finalize(outputs);
} catch (...) {
  return StatusOfCurrentException();
}

}  // namespace unified
