// For libraries that print or parse through the C library, and so would follow
// the caller's setlocale.

#ifndef UNIFIED_API_SRC_CORE_SYSTEM_CLASSIC_LOCALE_H_
#define UNIFIED_API_SRC_CORE_SYSTEM_CLASSIC_LOCALE_H_

#include <locale.h>  // NOLINT(modernize-deprecated-headers): for POSIX's part.

namespace unified {

// While it lives, this thread is in the "C" locale.
class ClassicLocale {
 public:
  ClassicLocale() {
    static const locale_t kClassic = newlocale(LC_ALL_MASK, "C", nullptr);
    callers_ = uselocale(kClassic);
  }
  ClassicLocale(const ClassicLocale&) = delete;
  ClassicLocale& operator=(const ClassicLocale&) = delete;
  ~ClassicLocale() { uselocale(callers_); }

 private:
  locale_t callers_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_SYSTEM_CLASSIC_LOCALE_H_
