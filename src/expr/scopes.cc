#include "unified_api/scopes.h"

#include <string_view>
#include <utility>

#include "core/limits.h"
#include "core/status.h"
#include "expr/current_trace.h"
#include "unified_api/casting.h"
#include "unified_api/eager_context.h"
#include "unified_api/error.h"
#include "unified_api/tracing_context.h"

namespace unified {
namespace {

constinit thread_local ContextScope* newest_scope = nullptr;

}  // namespace

AbstractContext& CurrentContext() {
  AbstractContext* context = ContextScope::Current();
  if (context == nullptr) {
    internal::Throw(
        FailedPrecondition("this thread has no context to run ops in: create a "
                           "unified::Runtime, or "
                           "open a ContextScope on the context of one"));
  }
  return *context;
}

ContextScope::ContextScope(AbstractContext& context)
    : context_(context), older_(std::exchange(newest_scope, this)) {
  if (const auto* eager = dyn_cast<EagerContext>(&context.innermost())) {
    limits_ = &eager->limits();
    LimitsScope::SetThoseOfContext(limits_);
  }
}

ContextScope::~ContextScope() {
  // Scopes inside objects on the heap need not end in the order they began.
  ContextScope** link = &newest_scope;
  while (*link != nullptr && *link != this) link = &(*link)->older_;
  if (*link == this) *link = older_;
  if (limits_ == nullptr) return;
  const ContextScope* eager = newest_scope;
  while (eager != nullptr && eager->limits_ == nullptr) eager = eager->older_;
  LimitsScope::SetThoseOfContext(eager == nullptr ? nullptr : eager->limits_);
}

AbstractContext* ContextScope::Current() {
  return newest_scope == nullptr ? nullptr : &newest_scope->context_;
}

TracingContext* CurrentTrace() {
  AbstractContext* context = ContextScope::Current();
  return context == nullptr ? nullptr
                            : dyn_cast<TracingContext>(&context->innermost());
}

bool IsTaping() {
  return CurrentContext().kind() == AbstractContext::Kind::kTape;
}

NameScope::NameScope(std::string_view name) : context_(CurrentTrace()) {
  if (context_ != nullptr) OrThrow(context_->PushNameScope(name));
}

NameScope::~NameScope() {
  if (context_ != nullptr) context_->PopNameScope();
}

}  // namespace unified
