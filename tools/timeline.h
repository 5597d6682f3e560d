// A profile's events in the Trace Event format, which Perfetto opens.

#ifndef UNIFIED_API_TOOLS_TIMELINE_H_
#define UNIFIED_API_TOOLS_TIMELINE_H_

#include <string>

#include "exec/plan/profile.h"

namespace unified::tool {

std::string TimelineJson(const Profile& profile);

}  // namespace unified::tool

#endif  // UNIFIED_API_TOOLS_TIMELINE_H_
