// A folder for the files of one test.

#ifndef UNIFIED_API_TESTS_FORMATS_SCRATCH_H_
#define UNIFIED_API_TESTS_FORMATS_SCRATCH_H_

#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>

#include "formats/file.h"
#include "gtest/gtest.h"
#include "unified_api/error.h"

namespace unified {

class Scratch {
 public:
  Scratch() { EXPECT_NE(mkdtemp(folder_.data()), nullptr); }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() { std::filesystem::remove_all(folder_); }

  const std::string& folder() const { return folder_; }
  std::string Path(const std::string& name) const {
    return folder_ + "/" + name;
  }

  // Returns the file's path.
  std::string Write(const std::string& name, std::string_view bytes) const {
    OrThrow(WriteFile(Path(name), bytes));
    return Path(name);
  }
  std::string Read(const std::string& name) const {
    return OrThrow(ReadFile(Path(name)));
  }

  int CountFiles() const {
    return static_cast<int>(
        std::distance(std::filesystem::directory_iterator(folder_), {}));
  }

 private:
  std::string folder_ = ::testing::TempDir() + "unified-XXXXXX";
};

}  // namespace unified

#endif  // UNIFIED_API_TESTS_FORMATS_SCRATCH_H_
