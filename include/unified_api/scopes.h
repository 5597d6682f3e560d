// Scopes that set, for one thread, where expressions go and what they are
// named.

#ifndef UNIFIED_API_SCOPES_H_
#define UNIFIED_API_SCOPES_H_

#include <string_view>

#include "unified_api/abstract_context.h"

namespace unified {

class TracingContext;

// The context of this thread's newest scope. Throws if there is none.
AbstractContext& CurrentContext();

// Makes `context` current on this thread while it lives. A Runtime and Trace
// open one by themselves; open your own to use a Runtime from another thread,
// or to write expressions against a context that you made. It must be destroyed
// on the thread that created it.
class ContextScope {
 public:
  explicit ContextScope(AbstractContext& context);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

  // The current context, or null if this thread has no scope.
  static AbstractContext* Current();

 private:
  AbstractContext& context_;
  ContextScope* older_;
};

// Puts "`name`/" in front of the names of the nodes traced while it lives. It
// does nothing in eager code. Throws if `name` could not be a node's name.
class NameScope {
 public:
  explicit NameScope(std::string_view name);
  NameScope(const NameScope&) = delete;
  NameScope& operator=(const NameScope&) = delete;
  ~NameScope();

 private:
  TracingContext* context_;
};

}  // namespace unified

#endif  // UNIFIED_API_SCOPES_H_
