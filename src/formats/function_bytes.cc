// The methods of Function that convert to and from the bytes of messages.

#include <string>
#include <string_view>

#include "graph/function_def.h"
#include "graph/graph_export.h"
#include "graph/graph_function.h"
#include "graph/graph_import.h"
#include "unified_api/error.h"
#include "unified_api/function.h"

namespace unified {

Function Function::FromGraphDef(std::string_view bytes,
                                const ImportOptions& options) {
  return Function(OrThrow(ImportGraphDef(bytes, options)));
}

Function Function::FromFunctionDef(std::string_view bytes) {
  return Function(OrThrow(ParseFunctionDef(bytes)));
}

std::string Function::ToGraphDef(const ExportOptions& options) const {
  return OrThrow(ExportGraphDef(OrThrow(AsGraphFunction(function_)), options));
}

std::string Function::ToFunctionDef(Encoding encoding) const {
  return OrThrow(
      ExportFunctionDef(OrThrow(AsGraphFunction(function_)), encoding));
}

}  // namespace unified
