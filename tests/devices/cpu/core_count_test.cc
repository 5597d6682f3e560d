#include "devices/cpu/core_count.h"

#include <sched.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <optional>
#include <string>
#include <thread>

#include "gtest/gtest.h"

namespace unified {
namespace {

class ControlGroupTest : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_); }

  void Write(const std::string& path, const std::string& text) const {
    const std::filesystem::path file = root_ + path;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << text;
  }
  std::optional<int> Cores() const { return ControlGroupCores(root_); }

 private:
  std::string root_ =
      testing::TempDir() + "control_groups_" + std::to_string(getpid());
};

TEST_F(ControlGroupTest, TakesTheTightestAncestorAndRoundsUp) {
  Write("/proc/self/cgroup", "0::/a/b/c\n");
  Write("/sys/fs/cgroup/a/b/c/cpu.max", "max 100000\n");
  Write("/sys/fs/cgroup/a/b/cpu.max", "800000 100000\n");
  EXPECT_EQ(Cores(), 8);
  Write("/sys/fs/cgroup/cpu.max", "250000 100000\n");
  EXPECT_EQ(Cores(), 3);
}

TEST_F(ControlGroupTest, ReadsVersionOne) {
  Write("/proc/self/cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/job\n");
  Write("/sys/fs/cgroup/cpu/other/cpu.cfs_quota_us", "100000\n");
  Write("/sys/fs/cgroup/cpu/other/cpu.cfs_period_us", "100000\n");
  Write("/sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "400000\n");
  Write("/sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(Cores(), 4);
}

TEST_F(ControlGroupTest, FindsNoLimitInWhatIsMissingOrMalformed) {
  EXPECT_EQ(Cores(), std::nullopt);
  Write("/proc/self/cgroup", "0::/\n");
  for (const char* text : {"max 100000", "-1 100000", "5 0", "", "many"}) {
    Write("/sys/fs/cgroup/cpu.max", text);
    EXPECT_EQ(Cores(), std::nullopt) << text;
  }
}

TEST(AvailableCores, FollowsTheAffinityMask) {
  std::thread([] {
    cpu_set_t only_this;
    CPU_ZERO(&only_this);
    CPU_SET(sched_getcpu(), &only_this);
    ASSERT_EQ(sched_setaffinity(0, sizeof(only_this), &only_this), 0);
    EXPECT_EQ(AvailableCores(), 1);
  }).join();
}

}  // namespace
}  // namespace unified
