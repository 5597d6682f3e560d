// Listing names in a message.

#ifndef UNIFIED_API_SRC_CORE_QUOTED_LIST_H_
#define UNIFIED_API_SRC_CORE_QUOTED_LIST_H_

#include <cstddef>
#include <iterator>
#include <string>
#include <vector>

#include "core/status.h"

namespace unified {

// "'a', 'b' and 3 more", with no more than `most` spelt out, or "none".
template <typename Names>
std::string QuotedList(const Names& names, size_t most = 40) {
  std::vector<std::string> listed;
  for (const auto& name : names) {
    if (listed.size() == most) {
      return Cat(Join(listed), " and ", std::size(names) - most, " more");
    }
    listed.push_back(Quoted(name));
  }
  return listed.empty() ? "none" : Join(listed);
}

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_QUOTED_LIST_H_
