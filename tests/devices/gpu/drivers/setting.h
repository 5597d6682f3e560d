// An environment variable, for the length of a test.

#ifndef UNIFIED_API_TESTS_DEVICES_GPU_DRIVERS_SETTING_H_
#define UNIFIED_API_TESTS_DEVICES_GPU_DRIVERS_SETTING_H_

#include <cstdlib>
#include <optional>
#include <string>

namespace unified {

class Setting {
 public:
  Setting(const char* name, const std::string& value) : name_(name) {
    if (const char* old = std::getenv(name)) before_ = old;
    setenv(name, value.c_str(), /*replace=*/1);
  }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() {
    if (before_) {
      setenv(name_, before_->c_str(), /*replace=*/1);
    } else {
      unsetenv(name_);
    }
  }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

}  // namespace unified

#endif  // UNIFIED_API_TESTS_DEVICES_GPU_DRIVERS_SETTING_H_
