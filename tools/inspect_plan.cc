#include <cstdint>
#include <iostream>
#include <string>

#include "bind_or_draw.h"
#include "commands.h"
#include "core/status.h"
#include "exec/plan/profile.h"
#include "sections.h"

namespace unified::tool {
namespace {

std::string BytesText(int64_t bytes) {
  if (bytes < 10'000) return Count(bytes, "byte");
  return bytes < 10'000'000 ? Cat((bytes + 500) / 1000, " kB")
                            : Cat((bytes + 500'000) / 1'000'000, " MB");
}

}  // namespace

void InspectPlan(const ModelSource& source, const CallRequest& request) {
  const BoundCall bound = BindOrDraw(source, request);
  // Later plans can depend on what earlier ones compute, so it takes a call.
  const Profile profile;
  bound.function.Call(bound.arguments);
  std::cout << "One call ran " << Count(profile.plans().size(), "plan")
            << ".\n";
  for (const Profile::PlanTotals& plan : profile.plans()) {
    const PlanNotes& notes = *plan.notes;
    Rows rows;
    for (const StepNote& step : notes.steps)
      rows.emplace_back(step.node, step.work);
    PrintSection(Escaped(Cat("Plan of ", Quoted(notes.function), ": ",
                             Count(rows.size(), "step"), ", peak memory ",
                             BytesText(notes.peak_bytes), ", of which scratch ",
                             BytesText(notes.scratch_bytes))),
                 rows);
  }
}

}  // namespace unified::tool
