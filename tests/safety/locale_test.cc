// A locale with decimal commas changes nothing that is printed, parsed or
// written.

#include <gtest/gtest.h>

#include <array>
#include <clocale>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <locale>
#include <string>
#include <vector>

#include "devices/cpu/core_count.h"
#include "tests/formats/scratch.h"
#include "tests/safety/sample_work.h"

namespace unified {
namespace {

// While it lives, C and C++ write 1234.5 as "1 234,5".
class DecimalCommas {
 public:
  DecimalCommas() {
    // With its own characters, it needs none of the system's locales.
    const std::string characters =
        folder_.Write("characters",
                      "<code_set_name> ANSI_X3.4-1968\n<escape_char> /\n"
                      "CHARMAP\n<U0000>..<U007F> /x00\nEND CHARMAP\n");
    const std::string source = folder_.Write(
        "source",
        "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"<U0020>\"\n"
        "grouping 3\nEND LC_NUMERIC\n");
    const std::string command = "localedef -c -f '" + characters + "' -i '" +
                                source + "' '" + folder_.Path("commas") +
                                "' 2>/dev/null";
    // It warns of the other categories, and exits with 1 for that.
    EXPECT_NE(std::system(command.c_str()),
              -1);  // NOLINT(cert-env33-c,*-command-processor)
    std::locale::global(std::locale(std::locale::classic(), new Punctuation));
    setenv("LOCPATH", folder_.folder().c_str(), /*replace=*/1);
    EXPECT_NE(std::setlocale(LC_NUMERIC, "commas"), nullptr);
    unsetenv("LOCPATH");
  }
  DecimalCommas(const DecimalCommas&) = delete;
  DecimalCommas& operator=(const DecimalCommas&) = delete;
  ~DecimalCommas() { std::locale::global(std::locale::classic()); }

 private:
  class Punctuation : public std::numpunct<char> {
   protected:
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return ' '; }
    std::string do_grouping() const override { return "\3"; }
  };

  Scratch folder_;
};

TEST(CallersLocale, ChangesNoResultAndIsLeftAsItWas) {
  const std::vector<std::string> usual = ResultsOfSampleWork();
  const DecimalCommas commas;
  const std::vector<std::string> results = ResultsOfSampleWork();
  ASSERT_EQ(results.size(), usual.size());
  for (size_t i = 0; i < usual.size(); ++i) EXPECT_EQ(results[i], usual[i]);
  std::array<char, 8> text = {};
  EXPECT_EQ(std::snprintf(text.data(), text.size(), "%.1f", 0.5), 3);
  EXPECT_STREQ(text.data(), "0,5");
}

TEST(CallersLocale, DoesNotHideTheQuotaOfCores) {
  const Scratch root;
  std::filesystem::create_directories(root.Path("proc/self"));
  std::filesystem::create_directories(root.Path("sys/fs/cgroup"));
  root.Write("proc/self/cgroup", "0::/\n");
  root.Write("sys/fs/cgroup/cpu.max", "300000 100000\n");
  const DecimalCommas commas;
  EXPECT_EQ(ControlGroupCores(root.folder()), 3);
}

}  // namespace
}  // namespace unified
