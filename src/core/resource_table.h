// The resources of one eager context or session that ops find by name.

#ifndef UNIFIED_API_SRC_CORE_RESOURCE_TABLE_H_
#define UNIFIED_API_SRC_CORE_RESOURCE_TABLE_H_

#include <map>
#include <mutex>
#include <string>

#include "absl/functional/function_ref.h"
#include "unified_api/array.h"

namespace unified {

// Thread-safe.
class ResourceTable {
 public:
  // The handle under `key`, which `make` creates if there is none. Keys begin
  // with the kind of resource, so that different kinds cannot meet.
  Array FindOrAdd(const std::string& key, absl::FunctionRef<Array()> make) {
    const std::lock_guard lock(mutex_);
    Array& handle = handles_[key];
    if (!handle.has_value()) handle = make();
    return handle;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, Array> handles_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_RESOURCE_TABLE_H_
