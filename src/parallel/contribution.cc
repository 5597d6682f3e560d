#include "parallel/contribution.h"

#include <string_view>

#include "core/status.h"

namespace unified {

absl::Status Disagreement(std::string_view member, std::string_view description,
                          std::string_view other_member,
                          std::string_view other_description) {
  return InvalidArgument("the replicas disagree: ", member, " calls ",
                         description, ", but ", other_member, " calls ",
                         other_description);
}

absl::Status WrongSenderCount(const Contribution& broadcast, int senders) {
  return InvalidArgument(broadcast.description, " needs one sender, but has ",
                         senders);
}

}  // namespace unified
