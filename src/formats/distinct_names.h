// Names for things that a file must tell apart.

#ifndef UNIFIED_API_SRC_FORMATS_DISTINCT_NAMES_H_
#define UNIFIED_API_SRC_FORMATS_DISTINCT_NAMES_H_

#include <string>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"

namespace unified {

// Hands out each name once, and then with "_1", "_2" and so on.
class DistinctNames {
 public:
  std::string Take(const std::string& wanted) {
    std::string name = wanted;
    while (!last_suffix_.try_emplace(name, 0).second) {
      name = Cat(wanted, '_', ++last_suffix_[wanted]);
    }
    return name;
  }

 private:
  absl::flat_hash_map<std::string, int> last_suffix_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_DISTINCT_NAMES_H_
