#include "timeline.h"

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

namespace unified::tool {

std::string TimelineJson(const Profile& profile) {
  using Microseconds = std::chrono::duration<double, std::micro>;
  // A loop must come before the steps within it.
  std::vector<Profile::Event> events = profile.events();
  std::ranges::sort(events, {}, [](const Profile::Event& event) {
    return std::pair(event.start, -event.length);
  });
  std::string text = R"({"displayTimeUnit":"ns","traceEvents":[)";
  for (const Profile::Event& event : events) {
    const nlohmann::json slice = {{"name", event.step->work},
                                  {"ph", "X"},
                                  {"pid", 1},
                                  {"tid", 1},
                                  {"ts", Microseconds(event.start).count()},
                                  {"dur", Microseconds(event.length).count()},
                                  {"args",
                                   {{"node", event.step->node},
                                    {"flops", event.step->flops},
                                    {"bytes", event.step->bytes}}}};
    text += &event == events.data() ? "\n" : ",\n";
    text +=
        slice.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  }
  return text + "\n]}\n";
}

}  // namespace unified::tool
