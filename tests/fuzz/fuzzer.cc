#include "tests/fuzz/fuzzer.h"

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>
#include <string_view>
#include <system_error>

namespace unified::fuzz {
namespace {

void RemoveScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(ScratchFolder(), ignored);
}

void WriteSeeds(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  int count = 0;
  for (const std::string& seed : Seeds()) {
    const auto path = folder / ("seed-" + std::to_string(count++));
    std::ofstream file(path, std::ios::binary);
    if (!(file << seed).flush()) Fail("cannot write " + path.string());
  }
}

}  // namespace

const std::string& ScratchFolder() {
  static const std::string* const folder = [] {
    auto* path = new std::string(std::filesystem::temp_directory_path() /
                                 "unified-fuzz-XXXXXX");
    if (mkdtemp(path->data()) == nullptr) Fail("cannot make " + *path);
    std::atexit(RemoveScratchFolder);
    return path;
  }();
  return *folder;
}

void Fail(std::string_view what) {
  std::cerr << "FINDING: " << what << std::endl;
  std::abort();
}

}  // namespace unified::fuzz

// Paths on the command line must be absolute, since this changes directory.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  std::filesystem::current_path(unified::fuzz::ScratchFolder());
  if (const char* folder = std::getenv("UNIFIED_FUZZ_SEEDS")) {
    unified::fuzz::WriteSeeds(folder);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  unified::fuzz::RunInput({reinterpret_cast<const char*>(data), size});
  return 0;
}
