#include "tests/fuzz/saved_model/model_folder.h"

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

#include "formats/file.h"

namespace unified::fuzz {
namespace {

constexpr std::array<std::string_view, 8> kPaths = {
    "saved_model.pb",
    "saved_model.pbtxt",
    "variables/variables.index",
    "variables/variables.data-00000-of-00001",
    "assets/words.txt",
    "export.meta",
    "export.index",
    "export.data-00000-of-00001"};

// Before each file: its size, and in the low bits which path it has.
using Header = uint32_t;

}  // namespace

ModelFolder Unpacked(std::string_view bytes) {
  ModelFolder files;
  while (bytes.size() >= sizeof(Header)) {
    Header header = 0;
    std::memcpy(&header, bytes.data(), sizeof header);
    const std::string_view file =
        bytes.substr(sizeof header, header / kPaths.size());
    files.emplace(kPaths[header % kPaths.size()], file);
    bytes.remove_prefix(sizeof header + file.size());
  }
  return files;
}

std::string Packed(const ModelFolder& files) {
  std::string bytes;
  for (size_t i = 0; i < kPaths.size(); ++i) {
    const auto file = files.find(kPaths[i]);
    if (file == files.end()) continue;
    const auto header =
        static_cast<Header>(file->second.size() * kPaths.size() + i);
    bytes.append(reinterpret_cast<const char*>(&header), sizeof header);
    bytes += file->second;
  }
  return bytes;
}

ModelFolder ReadFolder(const std::string& path) {
  ModelFolder files;
  for (const std::string_view name : kPaths) {
    if (auto bytes = ReadFile(std::filesystem::path(path) / name); bytes.ok()) {
      files.emplace(name, *std::move(bytes));
    }
  }
  return files;
}

void PutFolder(const ModelFolder& files, const std::string& path) {
  std::filesystem::remove_all(path);
  std::filesystem::create_directory(path);
  for (const auto& [name, bytes] : files) {
    const auto file = std::filesystem::path(path) / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file, std::ios::binary) << bytes;
  }
}

}  // namespace unified::fuzz
