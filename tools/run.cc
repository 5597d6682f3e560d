#include <iostream>
#include <string>

#include "commands.h"
#include "core/status.h"
#include "formats/file.h"
#include "formats/model.h"
#include "formats/model_run.h"
#include "unified_api/numpy.h"

namespace unified::tool {
namespace {

// Reads "NAME=FILE.npy", "FILE.npy" or "FILE.npz".
NamedArrays ReadInput(const std::string& argument) {
  const size_t equals = argument.find('=');
  if (equals != std::string::npos) {
    return {{argument.substr(0, equals),
             OrThrow(LoadNpy(argument.substr(equals + 1)))}};
  }
  if (EndingOf(argument) == ".npy") return {{"", OrThrow(LoadNpy(argument))}};
  if (EndingOf(argument) == ".npz") return OrThrow(LoadNpz(argument));
  throw Error(
      InvalidArgument("--input takes NAME=FILE.npy, not ", Quoted(argument)));
}

}  // namespace

void Run(const Source& source, const RunArguments& arguments) {
  const std::string& destination = arguments.destination;
  if (!destination.empty() && EndingOf(destination) != ".npz") {
    throw Error(InvalidArgument("--save takes a file that ends in .npz, not ",
                                Quoted(destination)));
  }
  GraphFile graph = Model::Open(source.path, source.function).ToGraph();
  NamedArrays inputs;
  for (const std::string& argument : arguments.inputs) {
    const NamedArrays arrays = ReadInput(argument);
    inputs.insert(inputs.end(), arrays.begin(), arrays.end());
  }
  const NamedArrays results = RunGraph(
      std::move(graph), inputs, arguments.outputs, [](std::string_view note) {
        std::cerr << "unified: note: " << note << '\n';
      });
  if (!destination.empty()) return OrThrow(SaveNpz(destination, results));
  for (const auto& [name, array] : results) {
    std::cout << name << ": " << array << '\n';
  }
}

}  // namespace unified::tool
