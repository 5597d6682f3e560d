// An input of this fuzzer is the files of a model's folder.

#ifndef UNIFIED_API_TESTS_FUZZ_SAVED_MODEL_MODEL_FOLDER_H_
#define UNIFIED_API_TESTS_FUZZ_SAVED_MODEL_MODEL_FOLDER_H_

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace unified::fuzz {

// By their paths in the folder. Only those of a fixed list count, so that no
// input can name a file outside it.
using ModelFolder = std::map<std::string, std::string, std::less<>>;

// Any bytes are some folder.
ModelFolder Unpacked(std::string_view bytes);
std::string Packed(const ModelFolder& files);

ModelFolder ReadFolder(const std::string& path);

// Replaces what is at `path`.
void PutFolder(const ModelFolder& files, const std::string& path);

}  // namespace unified::fuzz

#endif  // UNIFIED_API_TESTS_FUZZ_SAVED_MODEL_MODEL_FOLDER_H_
