// What one member brings to a collective, and the rules that all ways of
// meeting share.

#ifndef UNIFIED_API_SRC_PARALLEL_CONTRIBUTION_H_
#define UNIFIED_API_SRC_PARALLEL_CONTRIBUTION_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "unified_api/array.h"

namespace unified {

struct Contribution {
  enum class Kind : uint8_t { kReduce, kGather, kBroadcast };

  Kind kind;
  int group_key;
  int instance_key;
  // All that the members must agree on, as a phrase for errors.
  std::string description;
  DType dtype;
  Shape shape;
  // In host memory. The receiver of a broadcast has none.
  Array value;
};

// The failure for two members, such as "rank 0" and "rank 1", whose
// descriptions differ.
absl::Status Disagreement(std::string_view member, std::string_view description,
                          std::string_view other_member,
                          std::string_view other_description);

// The failure for a broadcast that has not just one sender.
absl::Status WrongSenderCount(const Contribution& broadcast, int senders);

}  // namespace unified

#endif  // UNIFIED_API_SRC_PARALLEL_CONTRIBUTION_H_
