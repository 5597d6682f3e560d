// Constants in the layouts that kernels prefer, made once for all the plans of
// a function.

#ifndef UNIFIED_API_SRC_EXEC_PLAN_PACKED_CONSTANTS_H_
#define UNIFIED_API_SRC_EXEC_PLAN_PACKED_CONSTANTS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "core/program/view.h"
#include "unified_api/array.h"

namespace unified {

// Thread-safe. A copy lives as long as some kernel holds it.
class PackedConstants {
 public:
  // The packed copy of what `view` sees of `constant`, made by `pack` if there
  // is none. `layout` tells apart the forms that one view can be packed in.
  absl::StatusOr<std::shared_ptr<const Array>> GetOrPack(
      const Array& constant, const View& view, int64_t layout,
      absl::FunctionRef<absl::StatusOr<Array>()> pack);

 private:
  std::mutex mutex_;
  std::map<std::vector<int64_t>, std::weak_ptr<const Array>> copies_;
  size_t next_sweep_ = 0;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_PLAN_PACKED_CONSTANTS_H_
