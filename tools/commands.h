// The commands of the `unified` tool. Each runs in the current Runtime, prints
// to the standard streams, and throws Error.

#ifndef UNIFIED_API_TOOLS_COMMANDS_H_
#define UNIFIED_API_TOOLS_COMMANDS_H_

#include <optional>
#include <string>
#include <vector>

namespace unified::tool {

// A model file or a shared library, and which of its functions to take.
struct Source {
  std::string path;
  std::string function;
};

struct ExportArguments {
  std::string destination;
  bool inline_calls = false;
};
void Export(const Source& source, const ExportArguments& arguments);

struct RunArguments {
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::string destination;
};
void Run(const Source& source, const RunArguments& arguments);

void Inspect(const Source& source);

struct OpsArguments {
  std::optional<std::string> name;
  bool markdown = false;
};
void Ops(const OpsArguments& arguments);

}  // namespace unified::tool

#endif  // UNIFIED_API_TOOLS_COMMANDS_H_
