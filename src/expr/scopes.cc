#include "unified_api/scopes.h"

#include <pthread.h>

#include <atomic>
#include <mutex>
#include <optional>
#include <string_view>

#include "core/limits.h"
#include "core/status.h"
#include "expr/current_trace.h"
#include "unified_api/casting.h"
#include "unified_api/eager_context.h"
#include "unified_api/error.h"
#include "unified_api/tracing_context.h"

namespace unified {

// The scopes of one thread. It lasts until they and the thread have all ended,
// since a scope inside an object on the heap may end on any thread, at any
// time.
class ContextScope::Stack {
 public:
  static const ContextScope* Newest() {
    return own == nullptr ? nullptr
                          : own->newest_.load(std::memory_order_acquire);
  }

  static Stack& Own() {
    if (own != nullptr) return *own;
    // Unlike a thread_local object, this stays for the destructors of those,
    // and on the main thread for the destructors of static objects.
    static const std::optional<pthread_key_t> kKey = [] {
      pthread_key_t key = {};
      const auto at_exit = [](void* stack) {
        own = nullptr;
        static_cast<Stack*>(stack)->Abandon();
      };
      return pthread_key_create(&key, at_exit) == 0 ? std::optional(key)
                                                    : std::nullopt;
    }();
    own = new Stack;
    if (kKey) pthread_setspecific(*kKey, own);
    return *own;
  }

  void Push(ContextScope& scope) {
    const std::lock_guard lock(mutex_);
    scope.older_ = newest_;
    newest_.store(&scope, std::memory_order_release);
    if (scope.limits_ != nullptr) SetLimits(scope.limits_);
  }

  void Remove(const ContextScope& scope) {
    std::unique_lock lock(mutex_);
    if (ContextScope* newer = newest_; newer == &scope) {
      newest_.store(scope.older_, std::memory_order_release);
    } else {
      while (newer->older_ != &scope) newer = newer->older_;
      newer->older_ = scope.older_;
    }
    if (scope.limits_ != nullptr && has_thread_) {
      const ContextScope* eager = newest_;
      while (eager != nullptr && eager->limits_ == nullptr)
        eager = eager->older_;
      SetLimits(eager == nullptr ? nullptr : eager->limits_);
    }
    DeleteIfUnused(lock);
  }

 private:
  void SetLimits(const Limits* limits) {
    limits_of_thread_.store(limits, std::memory_order_relaxed);
  }

  void Abandon() {
    std::unique_lock lock(mutex_);
    has_thread_ = false;
    DeleteIfUnused(lock);
  }

  void DeleteIfUnused(std::unique_lock<std::mutex>& lock) {
    if (has_thread_ || newest_ != nullptr) return;
    lock.unlock();
    delete this;
  }

  [[gnu::tls_model(
      "initial-exec")]] static inline constinit thread_local Stack* own =
      nullptr;

  std::mutex mutex_;
  std::atomic<ContextScope*> newest_ = nullptr;
  bool has_thread_ = true;
  std::atomic<const Limits*>& limits_of_thread_ = LimitsScope::ThoseOfContext();
};

AbstractContext& CurrentContext() {
  if (AbstractContext* context = ContextScope::Current()) return *context;
  internal::Throw(FailedPrecondition(
      ContextScope::Stack::Newest() != nullptr
          ? "the context of this thread's ContextScope has been destroyed"
          : "this thread has no context to run ops in: create a "
            "unified::Runtime, or open a ContextScope on the context of one"));
}

ContextScope::ContextScope(AbstractContext& context)
    : context_(&context), stack_(Stack::Own()) {
  if (const auto* eager = dyn_cast<EagerContext>(&context.innermost())) {
    limits_ = &eager->limits();
  }
  stack_.Push(*this);
}

ContextScope::~ContextScope() { stack_.Remove(*this); }

AbstractContext* ContextScope::Current() {
  const ContextScope* newest = Stack::Newest();
  return newest == nullptr ? nullptr : newest->context_.get();
}

TracingContext* CurrentTrace() {
  AbstractContext* context = ContextScope::Current();
  return context == nullptr ? nullptr
                            : dyn_cast<TracingContext>(&context->innermost());
}

bool IsTaping() {
  return CurrentContext().kind() == AbstractContext::Kind::kTape;
}

NameScope::NameScope(std::string_view name) : trace_(CurrentTrace()) {
  if (auto* trace = static_cast<TracingContext*>(trace_.get())) {
    OrThrow(trace->PushNameScope(name));
  }
}

NameScope::~NameScope() {
  if (auto* trace = static_cast<TracingContext*>(trace_.get())) {
    trace->PopNameScope();
  }
}

}  // namespace unified
