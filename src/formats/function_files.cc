// The methods of Function that read and write files, and that draw it.

#include <string>

#include "core/status.h"
#include "formats/dot.h"
#include "formats/file.h"
#include "formats/graphviz.h"
#include "formats/model.h"
#include "graph/passes.h"
#include "unified_api/function.h"

namespace unified {
namespace {

// Writes what `make` gives, and names the file in any error.
void Write(const std::string& path,
           absl::FunctionRef<std::string(std::string_view ending)> make) {
  const absl::StatusOr<std::string> bytes =
      Try([&] { return make(EndingOf(path)); });
  OrThrow(bytes.ok() ? WriteFile(path, *bytes)
                     : WhileWriting(path, bytes.status()));
}

}  // namespace

Function Function::Load(const std::string& path, const ImportOptions& options) {
  return Model::Read(path).ToFunction(options);
}

std::string Function::ToDot(const ExportOptions& options) const {
  const GraphFunctionPtr function = OrThrow(AsGraphFunction(function_));
  if (!options.inline_calls) return DrawFunction(function->body());
  return DrawFunction(OrThrow(InlineCalls(function->body())));
}

void Function::Save(const std::string& path,
                    const ExportOptions& options) const {
  Write(path, [&](std::string_view ending) {
    if (ending == ".dot") return ToDot(options);
    if (ending == ".svg") return OrThrow(RenderSvg(ToDot(options)));
    if (ending != ".pb" && ending != ".pbtxt") {
      throw Error(
          InvalidArgument("its name must end in .pb, .pbtxt, .dot or .svg"));
    }
    ExportOptions encoded = options;
    encoded.encoding = ending == ".pb" ? Encoding::kBinary : Encoding::kText;
    return ToGraphDef(encoded);
  });
}

void Function::SaveFunctionDef(const std::string& path) const {
  Write(path, [&](std::string_view ending) {
    if (ending == ".pb") return ToFunctionDef(Encoding::kBinary);
    if (ending == ".pbtxt") return ToFunctionDef(Encoding::kText);
    throw Error(InvalidArgument("its name must end in .pb or .pbtxt"));
  });
}

}  // namespace unified
