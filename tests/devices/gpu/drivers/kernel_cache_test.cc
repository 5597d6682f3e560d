#include "devices/gpu/kernel_cache.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/status.h"
#include "tests/devices/gpu/drivers/setting.h"
#include "tests/formats/scratch.h"

namespace unified::gpu {
namespace {

namespace fs = std::filesystem;

std::vector<fs::path> FilesIn(const Scratch& scratch) {
  std::vector<fs::path> files;
  for (const auto& item : fs::recursive_directory_iterator(scratch.folder())) {
    if (!item.is_directory()) files.push_back(item.path());
  }
  return files;
}

TEST(KernelCache, FindsWhatAnotherStored) {
  const Scratch scratch;
  const std::string binary("a\0\nb", 4);
  KernelCache(scratch.Path("new/folder")).Store("key", binary);
  const KernelCache cache(scratch.Path("new/folder"));
  EXPECT_EQ(cache.Find("key"), binary);
  EXPECT_EQ(cache.Find("other key"), std::nullopt);
}

TEST(KernelCache, MissesAnEntryWithAnyByteChangedOrCutOff) {
  const Scratch scratch;
  const KernelCache cache(scratch.folder());
  cache.Store("key", "binary");
  const std::string file = FilesIn(scratch).at(0);
  const std::string whole = OrThrow(ReadFile(file));
  for (size_t i = 0; i < whole.size(); ++i) {
    std::string changed = whole;
    changed[i] ^= 1;
    for (const std::string& damaged : {changed, whole.substr(0, i)}) {
      OrThrow(WriteFile(file, damaged));
      EXPECT_EQ(cache.Find("key"), std::nullopt) << i;
    }
  }
  fs::remove(file);
  ASSERT_EQ(mkfifo(file.c_str(), S_IRWXU), 0);
  EXPECT_EQ(cache.Find("key"), std::nullopt);
  cache.Store("key", "binary");
  EXPECT_EQ(cache.Find("key"), "binary");
}

TEST(KernelCache, MissesAnotherKeysEntryUnderItsName) {
  const Scratch one;
  const Scratch other;
  KernelCache(one.folder()).Store("a", "binary");
  KernelCache(other.folder()).Store("b", "binary");
  fs::rename(FilesIn(other).at(0), FilesIn(one).at(0));
  EXPECT_EQ(KernelCache(one.folder()).Find("a"), std::nullopt);
}

TEST(KernelCache, DoesWithoutAFolderThatCannotBeMade) {
  const Scratch scratch;
  const KernelCache cache(scratch.Write("file", "kept") + "/kernels");
  cache.Store("key", "binary");
  EXPECT_EQ(cache.Find("key"), std::nullopt);
  EXPECT_EQ(scratch.Read("file"), "kept");
}

TEST(KernelCache, StaysWithinItsLimitAndKeepsWhatIsUsed) {
  constexpr int64_t kLimit = 64 << 10;
  const Scratch scratch;
  const KernelCache cache(scratch.folder(), kLimit);
  const std::string binary(1000, 'x');
  cache.Store("used", binary);
  const fs::path foreign = FilesIn(scratch).at(0).parent_path() / "notes.txt";
  OrThrow(WriteFile(foreign, ""));
  for (int i = 0; i < 200; ++i) {
    // File times are too coarse to tell these turns apart.
    for (const fs::path& file : FilesIn(scratch)) {
      fs::last_write_time(file,
                          fs::last_write_time(file) - std::chrono::seconds(1));
    }
    ASSERT_EQ(cache.Find("used"), binary) << i;
    cache.Store(Cat(i), binary);
  }
  int64_t total = 0;
  for (const fs::path& file : FilesIn(scratch)) total += fs::file_size(file);
  EXPECT_LE(total, kLimit);
  EXPECT_GT(total, kLimit / 2);
  EXPECT_TRUE(fs::exists(foreign));
}

TEST(KernelCache, ShowsProcessesOnlyWholeEntries) {
  const Scratch scratch;
  const KernelCache cache(scratch.folder());
  const auto contend = [&](char letter) {
    for (int i = 0; i < 100; ++i) {
      cache.Store("key", std::string(100'000, letter));
      const std::optional<std::string> found = cache.Find("key");
      if (!found || *found != std::string(100'000, found->at(0))) return false;
    }
    return true;
  };
  const pid_t child = fork();
  if (child == 0) _exit(contend('a') ? 0 : 1);
  EXPECT_TRUE(contend('b'));
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_EQ(FilesIn(scratch).size(), 1);
}

TEST(KernelCache, FollowsTheEnvironment) {
  const auto folder = [](const char* own, const char* caches) {
    const Setting first("UNIFIED_KERNEL_CACHE", own);
    const Setting second("XDG_CACHE_HOME", caches);
    const Setting third("HOME", "/home");
    return KernelCache::FromEnvironment().folder();
  };
  EXPECT_EQ(folder("/own", "/caches"), "/own");
  EXPECT_EQ(folder("off", "/caches"), "");
  EXPECT_EQ(folder("", "/caches"), "/caches/unified_api/kernels");
  EXPECT_EQ(folder("", "relative"), "/home/.cache/unified_api/kernels");
}

}  // namespace
}  // namespace unified::gpu
