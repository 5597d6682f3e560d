// Seeing what a context runs, and where.

#ifndef UNIFIED_API_DEBUGGING_H_
#define UNIFIED_API_DEBUGGING_H_

#include <functional>
#include <memory>
#include <string_view>
#include <vector>

#include "unified_api/abstract_function.h"

namespace unified {

class EagerContext;

namespace internal {
struct LogEntry;
}  // namespace internal

// While any listener lives, the listeners get the library's log and what Print
// prints, from all threads, instead of the standard streams.
class LogListener {
 public:
  // The text includes its line's end. Calls come from any thread, but one at a
  // time, and what they throw is lost. An empty callback does not listen.
  using Callback = std::function<void(std::string_view text)>;

  [[nodiscard]] explicit LogListener(Callback callback);
  LogListener(const LogListener&) = delete;
  LogListener& operator=(const LogListener&) = delete;
  // Waits if another thread is in the callback, which must not destroy it.
  ~LogListener();

 private:
  std::shared_ptr<internal::LogEntry> entry_;
};

// Whether each eager op and call of `context` logs a line with its device.
void SetPlacementLogging(EagerContext& context, bool enabled);

// Whether `context` keeps the functions that its eager ops run: the callees of
// calls, and those that branches and loops are given. Turning it off drops
// them.
void SetFunctionCollection(EagerContext& context, bool enabled);
// Each once, in the order of their first runs since the last were taken.
std::vector<FunctionPtr> CollectedFunctions(EagerContext& context);
// The same, after which `context` no longer keeps them.
std::vector<FunctionPtr> TakeCollectedFunctions(EagerContext& context);

}  // namespace unified

#endif  // UNIFIED_API_DEBUGGING_H_
