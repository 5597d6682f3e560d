// Scopes that set, for one thread, where expressions go and what they are
// named.

#ifndef UNIFIED_API_SCOPES_H_
#define UNIFIED_API_SCOPES_H_

#include <memory>
#include <string_view>

#include "unified_api/abstract_context.h"
#include "unified_api/weak_context.h"

namespace unified {

struct DeviceName;
struct Limits;

// The context of this thread's newest scope. Throws if there is none.
AbstractContext& CurrentContext();

// Makes `context` current on this thread while it lives. A Runtime and Trace
// open one by themselves; open your own to use a Runtime from another thread,
// or to write expressions against a context that you made. Scopes may end in
// any order, and on any thread. Ops in one that has outlived its context throw.
class ContextScope {
 public:
  [[nodiscard]] explicit ContextScope(AbstractContext& context);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

  // The current context, or null if this thread has no scope, or the context
  // of its newest one is gone.
  static AbstractContext* Current();

 private:
  friend AbstractContext& CurrentContext();
  class Stack;

  internal::WeakContext context_;
  // Of the thread that created it.
  Stack& stack_;
  ContextScope* older_ = nullptr;
  // Null unless the context runs its ops.
  const Limits* limits_ = nullptr;
};

// Places the ops of this thread on a device while it lives, eager or traced:
//
//   DeviceScope gpu("GPU:0");
//
// The parts that `name` leaves out are those of the scope around it, and an
// empty name returns to the runtime's own device. Trace begins outside of all
// device scopes, so that a function runs wherever it is called. Throws if
// `name` is not the name of a device. It must be destroyed on the thread that
// created it.
class DeviceScope {
 public:
  [[nodiscard]] explicit DeviceScope(std::string_view name);
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;
  ~DeviceScope();

  // The name in force on this thread, in its long form; empty if there is none.
  static std::string_view Current();

 private:
  std::shared_ptr<const DeviceName> device_;
  DeviceScope* older_;
};

// Puts "`name`/" in front of the names of the nodes traced while it lives. It
// does nothing in eager code. Throws if `name` could not be a node's name.
class NameScope {
 public:
  [[nodiscard]] explicit NameScope(std::string_view name);
  NameScope(const NameScope&) = delete;
  NameScope& operator=(const NameScope&) = delete;
  ~NameScope();

 private:
  internal::WeakContext trace_;
};

}  // namespace unified

#endif  // UNIFIED_API_SCOPES_H_
