// The text files of a model's folder. Everything here throws Error.

#ifndef UNIFIED_API_EXAMPLES_GPT2_FILES_H_
#define UNIFIED_API_EXAMPLES_GPT2_FILES_H_

#include <fstream>
#include <nlohmann/json.hpp>
#include <string>

#include "absl/status/status.h"
#include "unified_api/error.h"

namespace examples {

inline std::ifstream OpenText(const std::string& path) {
  std::ifstream file(path);
  file.peek();  // A folder opens, and fails only now.
  if (!file) throw unified::Error(absl::NotFoundError("cannot read " + path));
  return file;
}

// Gives the file's contents to `read`, and names the file if it is not JSON or
// lacks what `read` asks for.
template <typename Read>
void ReadJson(const std::string& path, const Read& read) {
  try {
    read(nlohmann::json::parse(OpenText(path)));
  } catch (const nlohmann::json::exception& error) {
    throw unified::Error(
        absl::InvalidArgumentError(path + ": " + error.what()));
  }
}

}  // namespace examples

#endif  // UNIFIED_API_EXAMPLES_GPT2_FILES_H_
