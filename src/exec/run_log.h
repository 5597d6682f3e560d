// What a context notes of its eager ops, if <unified_api/debugging.h> asks.

#ifndef UNIFIED_API_SRC_EXEC_RUN_LOG_H_
#define UNIFIED_API_SRC_EXEC_RUN_LOG_H_

#include <atomic>
#include <cstdint>
#include <mutex>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "unified_api/abstract_function.h"
#include "unified_api/abstract_operation.h"

namespace unified {

// Thread-safe.
class RunLog {
 public:
  enum Subject : uint8_t { kPlacement = 1, kFunctions = 2 };

  void Enable(Subject subject, bool enabled);
  std::vector<FunctionPtr> Functions(bool clear);

  bool is_on() const { return subjects_.load(std::memory_order_relaxed) != 0; }
  // `operation` is about to run on the device with this full name. Its callee
  // is collected if that is closed.
  [[gnu::cold]] void Note(const AbstractOperation& operation,
                          std::string_view device);
  // An op is about to run the closed `function`.
  [[gnu::cold]] void Collect(const FunctionPtr& function);

 private:
  std::atomic<int> subjects_ = 0;
  std::mutex mutex_;
  std::vector<FunctionPtr> functions_;
  absl::flat_hash_set<const AbstractFunction*> collected_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_RUN_LOG_H_
