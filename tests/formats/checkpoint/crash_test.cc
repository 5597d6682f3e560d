// What a crash or a full disk leaves behind. This program stands in for the C
// library's renaming functions, to look at the disk between any two steps.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <functional>

#include "formats/folder.h"
#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/checkpoint.h"

namespace {

// Gives the error for a step to fail with, or 0.
std::function<int(bool is_exchange)>& BeforeRename() {
  static std::function<int(bool)> hook;
  return hook;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] int renameat2(
    int from_folder, const char* from, int to_folder, const char* to,
    unsigned int flags) noexcept {
  if (const int error = BeforeRename() ? BeforeRename()(flags != 0) : 0) {
    errno = error;
    return -1;
  }
  return static_cast<int>(
      syscall(SYS_renameat2, from_folder, from, to_folder, to, flags));
}

extern "C" [[gnu::visibility("default")]] int rename(const char* from,
                                                     const char* to) noexcept {
  return renameat2(AT_FDCWD, from, AT_FDCWD, to, 0);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace unified {
namespace {

using ::testing::ElementsAre;

class Crash : public ::testing::Test {
 protected:
  ~Crash() override { BeforeRename() = nullptr; }

  absl::Status Save(const Tensor& x) const {
    return SaveCheckpoint(scratch.Path("c"), {{"x", x.array()}});
  }
  int Saved() const {
    const auto checkpoint = OrThrow(Checkpoint::Open(scratch.Path("c")));
    return Tensor(OrThrow(checkpoint.Read("x"))).item<int32_t>();
  }
  absl::Status WriteModel(const std::string& path,
                          std::string_view text) const {
    return WriteFolder(scratch.Path(path), {"model"},
                       [&](const std::string& folder) {
                         return WriteFile(folder + "/model", text);
                       },
                       {"extra"});
  }
  std::vector<std::string> Names(const std::string& folder = "") const {
    return OrThrow(ListFolder(scratch.Path(folder)));
  }

  Scratch scratch;
};

TEST_F(Crash, ACheckpointIsWholeWhereverSavingStops) {
  std::vector<int> seen;
  for (int steps = 0; steps < 4; ++steps) {
    ASSERT_OK(Save(Constant(1)));
    EXPECT_THAT(Names(), ElementsAre("c.data-00000-of-00001", "c.index"));
    BeforeRename() = [left = steps](bool) mutable {
      return left-- > 0 ? 0 : EIO;
    };
    EXPECT_EQ(Save(Constant(2)).ok(), steps == 3);
    BeforeRename() = nullptr;
    seen.push_back(Saved());
  }
  EXPECT_THAT(seen, ElementsAre(1, 2, 2, 2));
}

TEST_F(Crash, AFullDiskLeavesTheOldCheckpointAndTheOldFolder) {
  ASSERT_OK(Save(Constant(1)));
  ASSERT_OK(WriteModel("m", "old"));
  rlimit usual;
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit tight{50, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &tight), 0);
  // The first fails in its shard, and the second in its index.
  const std::vector<absl::Status> failures = {
      Save(Counting({100})), Save(Constant(2)),
      WriteModel("m", std::string(100, 'x'))};
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);
  std::signal(SIGXFSZ, handler);

  for (const absl::Status& failure : failures) {
    EXPECT_FAILS(failure, kResourceExhausted, "cannot write", "too large");
  }
  EXPECT_EQ(Saved(), 1);
  EXPECT_EQ(scratch.Read("m/model"), "old");
  EXPECT_THAT(Names(), ElementsAre("c.data-00000-of-00001", "c.index", "m"));
}

TEST_F(Crash, AFolderIsReplacedButForWhatOthersPutThere) {
  for (const bool can_exchange : {true, false}) {
    BeforeRename() = [&](bool is_exchange) {
      return is_exchange && !can_exchange ? EINVAL : 0;
    };
    ASSERT_OK(WriteModel("new/m/", "old"));
    scratch.Write("new/m/extra", "stale");
    scratch.Write("new/m/notes", "mine");
    ASSERT_OK(WriteModel("new/m", "new"));
    EXPECT_EQ(scratch.Read("new/m/model"), "new");
    EXPECT_THAT(Names("new/m"), ElementsAre("model", "notes"));
    EXPECT_THAT(Names("new"), ElementsAre("m"));
  }
}

TEST_F(Crash, TheOldFolderComesBackIfTheNewOneCannotTakeItsPlace) {
  ASSERT_OK(WriteModel("m", "old"));
  BeforeRename() = [&, failed = false](bool is_exchange) mutable {
    if (is_exchange) return EINVAL;
    return Exists(scratch.Path("m")) || std::exchange(failed, true) ? 0 : EIO;
  };
  EXPECT_FAILS(WriteModel("m", "new"), kFailedPrecondition, "output error");
  EXPECT_EQ(scratch.Read("m/model"), "old");
  EXPECT_THAT(Names(), ElementsAre("m"));
}

TEST_F(Crash, OnlyAnEmptyOrAMarkedFolderIsReplaced) {
  ASSERT_OK(MakeFolders(scratch.Path("empty")));
  ASSERT_EQ(symlink("empty", scratch.Path("link").c_str()), 0);
  ASSERT_OK(WriteModel("link", "through"));
  EXPECT_EQ(scratch.Read("empty/model"), "through");
  EXPECT_FAILS(WriteModel(".", ""), kFailedPrecondition, "'empty'", "no model");
  EXPECT_FAILS(WriteModel("empty/model", ""), kFailedPrecondition, "is a file");
  EXPECT_THAT(Names(), ElementsAre("empty", "link"));
}

}  // namespace
}  // namespace unified
