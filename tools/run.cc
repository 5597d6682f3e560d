#include <iostream>
#include <string>

#include "commands.h"
#include "core/status.h"
#include "formats/array_files.h"
#include "sections.h"

namespace unified::tool {

void Run(const ModelSource& source, const CallRequest& request,
         const std::string& destination) {
  if (!destination.empty() && !HasArrayEnding(destination)) {
    throw Error(InvalidArgument(
        "--save takes a file that ends in .npz, .safetensors or .npy, not ",
        Quoted(destination)));
  }
  const NamedArrays results =
      BindCall(Model::Open(source), request, PrintNote).Run();
  if (!destination.empty()) return OrThrow(SaveArrays(destination, results));
  for (const auto& [name, array] : results) {
    std::cout << Escaped(name) << ": " << array << '\n';
  }
}

}  // namespace unified::tool
