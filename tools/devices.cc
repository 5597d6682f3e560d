#include <iostream>
#include <string>
#include <vector>

#include "commands.h"
#include "core/status.h"
#include "sections.h"
#include "unified_api/eager_context.h"

namespace unified::tool {

void Devices(EagerContext& context) {
  Rows rows;
  for (const DeviceInfo& device : context.ListDevices()) {
    std::string facts = device.description;
    if (device.memory_bytes > 0) {
      facts +=
          Cat(facts.empty() ? "" : ", ", device.memory_bytes >> 20, " MiB");
    }
    rows.emplace_back(device.name, facts);
  }
  std::cout << "Other commands take one of these as `--device GPU:0`.\n";
  PrintSection(Count(rows.size(), "device"), rows);
  const std::vector<std::string> reasons = context.ExplainMissingGpus();
  if (!reasons.empty()) std::cout << "\nNot used:\n";
  for (const std::string& reason : reasons) {
    std::cout << "  " << Escaped(reason) << '\n';
  }
}

}  // namespace unified::tool
