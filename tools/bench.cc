#include <algorithm>
#include <iostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "bind_or_draw.h"
#include "commands.h"
#include "core/status.h"
#include "exec/plan/profile.h"
#include "formats/file.h"
#include "runtime/latencies.h"
#include "sections.h"
#include "timeline.h"
#include "unified_api/casting.h"
#include "unified_api/eager_context.h"
#include "unified_api/scopes.h"

namespace unified::tool {
namespace {

std::string TimeText(Seconds time) {
  const double seconds = time.count();
  if (seconds >= 1) return absl::StrFormat("%.2f s", seconds);
  return seconds >= 1e-3 ? absl::StrFormat("%.2f ms", seconds * 1e3)
                         : absl::StrFormat("%.2f us", seconds * 1e6);
}

void PrintSteps(const Profile& profile, size_t calls, size_t most_rows) {
  using Entry = std::pair<const StepNote*, Profile::StepTotals>;
  std::vector<Entry> steps;
  Seconds total(0);
  for (const Profile::PlanTotals& plan : profile.plans()) {
    for (size_t i = 0; i < plan.steps.size(); ++i) {
      if (plan.steps[i].runs > 0)
        steps.emplace_back(&plan.notes->steps[i], plan.steps[i]);
      total += plan.steps[i].time;
    }
  }
  if (steps.empty()) return;
  std::ranges::sort(steps, std::greater(),
                    [](const Entry& step) { return step.second.time; });
  constexpr char kColumns[] = "%11s %6s %7s %14s  %s\n";
  const auto per_call = static_cast<double>(calls);
  const auto share = [&](Seconds time) {
    return absl::StrFormat("%.1f%%", 100 * time / total);
  };
  std::cout << "\nSteps, slowest first\n"
            << absl::StrFormat(kColumns, "per call", "share", "runs", "rate",
                               "work");
  Seconds rest = total;
  for (const auto& [note, totals] :
       absl::MakeSpan(steps).subspan(0, most_rows)) {
    const Seconds time = totals.time;
    const auto runs = static_cast<double>(totals.runs);
    const double rate = (note->flops > 0 ? note->flops : note->bytes) * runs /
                        time.count() / 1e9;
    std::cout << absl::StrFormat(
        kColumns, TimeText(time / per_call), share(time),
        absl::StrFormat("%.4g", runs / per_call),
        note->bytes > 0 ? absl::StrFormat("%.1f %s", rate,
                                          note->flops > 0 ? "GFLOP/s" : "GB/s")
                        : "",
        Escaped(note->node.empty()
                    ? note->work
                    : Cat(note->work, " for ", Quoted(note->node))));
    rest -= time;
  }
  if (steps.size() <= most_rows) return;
  std::cout << absl::StrFormat(kColumns, TimeText(rest / per_call), share(rest),
                               "", "",
                               Count(steps.size() - most_rows, "other step"));
}

}  // namespace

void Bench(const ModelSource& source, const CallRequest& request,
           const BenchArguments& arguments) {
  const BoundCall bound = BindOrDraw(source, request);
  auto& context = cast<EagerContext>(CurrentContext());
  const auto call = [&] {
    bound.function.Call(bound.arguments);
    OrThrow(context.Synchronize());
  };
  const Seconds length(arguments.seconds);
  Rows rows;
  {
    // So that the plans get their notes.
    const Profile profile;
    rows.emplace_back(
        "first call",
        TimeText(Latencies::Measure(call, Seconds(0)).Percentile(0)));
  }
  Latencies::Measure(call, length / 10);
  const Latencies latencies = Latencies::Measure(call, length);
  for (const auto& [name, percent] : {std::pair("least", 0),
                                      {"median", 50},
                                      {"90%", 90},
                                      {"99%", 99},
                                      {"most", 100}}) {
    rows.emplace_back(name, TimeText(latencies.Percentile(percent)));
  }
  std::cout << "Timed " << Count(latencies.count(), "call")
            << " after the first.\n";
  PrintSection("Latency", rows);

  constexpr size_t kMostEvents = 20'000;
  const Profile profile(arguments.timeline.empty() ? 0 : kMostEvents);
  PrintSteps(profile, Latencies::Measure(call, length / 2).count(),
             arguments.steps);
  if (!arguments.timeline.empty())
    OrThrow(WriteFile(arguments.timeline, TimelineJson(profile)));
}

}  // namespace unified::tool
