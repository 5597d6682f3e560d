#include "commands.h"
#include "formats/model.h"

namespace unified::tool {

void Export(const Source& source, const ExportArguments& arguments) {
  Model::Open(source.path, source.function)
      .ToFunction()
      .Save(arguments.destination, {.inline_calls = arguments.inline_calls});
}

}  // namespace unified::tool
