// Each call on the file system goes wrong in its turn, in saves and in loads.

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "core/status.h"
#include "formats/folder.h"
#include "tests/formats/scratch.h"
#include "tests/safety/faults/failing_calls.h"
#include "tests/safety/faults/saved_things.h"
#include "tests/support/matchers.h"
#include "unified_api/runtime.h"

namespace unified {
namespace {

using ::testing::AnyOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

// The old version is saved, and beside it, or in it, a file of somebody else.
class Disk : public ::testing::TestWithParam<SavedThing> {
 protected:
  Disk() {
    SaveQuickly(save_new);
    new_contents = thing.Show(path);
    SaveQuickly(save_old);
    old_contents = thing.Show(path);
    scratch.Write(notes, "mine");
    usual_names = Names();
  }
  ~Disk() override { EXPECT_EQ(CountOpenDescriptors(), descriptors); }

  void SaveQuickly(const SavedThing::Saver& save) const {
    const FailingCalls no_fsync({CallFault::kOnce, kNever});
    save(path);
  }

  absl::Status SaveWith(CallPlan plan) const {
    return Try([&] {
      const FailingCalls failing(std::move(plan));
      save_new(path);
    });
  }

  // Returns false if the save came to its end first.
  bool KillWhileSaving(int64_t spared, bool lacks_exchange = false) const {
    const pid_t child = fork();
    if (child == 0) {
      const CallPlan plan = {CallFault::kKilled, spared, {}, lacks_exchange};
      _exit(SaveWith(plan).ok() ? 0 : 1);
    }
    int status = 0;
    EXPECT_EQ(waitpid(child, &status, 0), child);
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL) return true;
    EXPECT_EQ(status, 0);
    return false;
  }

  absl::StatusOr<std::string> LoadWith(CallPlan plan) const {
    return Try([&] {
      SavedThing::Reader reader;
      {
        const FailingCalls failing(std::move(plan));
        reader = thing.load(path);
      }
      return Join(reader());
    });
  }

  std::set<std::string> Names() const {
    std::set<std::string> names;
    for (const auto& entry :
         std::filesystem::recursive_directory_iterator(scratch.folder())) {
      names.insert(entry.path());
    }
    return names;
  }

  void ExpectNextSaveToTidyUp() const {
    SaveQuickly(save_old);
    EXPECT_EQ(Names(), usual_names);
    EXPECT_EQ(scratch.Read(notes), "mine");
  }

  void FailEachCallOfASave(CallFault fault) const {
    int failures = 0;
    for (int64_t n = 0; !HasFailure(); ++n) {
      const absl::Status status = SaveWith({fault, n});
      const bool was_hit = FailingCalls::HasHit();
      SCOPED_TRACE(Cat("call ", n, ": ", status));
      if (status.ok()) {
        EXPECT_EQ(thing.Show(path), new_contents);
      } else {
        ++failures;
        EXPECT_THAT(thing.Show(path), AnyOf(old_contents, new_contents));
        // A full disk may even refuse to let them be removed.
        if (fault == CallFault::kFullDisk) {
          EXPECT_FAILS(status, kResourceExhausted, "cannot write", "no space");
        } else if (!absl::StrContains(status.message(), "remain in")) {
          EXPECT_THAT(Names(), Not(Contains(HasSubstr(".unified-"))));
        }
      }
      ExpectNextSaveToTidyUp();
      if (!was_hit) break;
    }
    EXPECT_GE(failures, 4);
  }

  static constexpr int64_t kNever = std::numeric_limits<int64_t>::max();

  const Runtime runtime{{.threads = 1}};
  const int descriptors = CountOpenDescriptors();
  const SavedThing& thing = GetParam();
  const Scratch scratch;
  const Scratch old_workshop;
  const Scratch new_workshop;
  const std::string path = scratch.Path(thing.name);
  const std::string notes =
      thing.label == "SavedModel" ? "model/assets/notes" : "notes";
  const SavedThing::Saver save_old = thing.make(1, old_workshop.folder());
  const SavedThing::Saver save_new = thing.make(2, new_workshop.folder());
  std::string old_contents;
  std::string new_contents;
  std::set<std::string> usual_names;
};

// `scripts/test --full` runs this.
TEST_P(Disk, DISABLED_LongASaveSurvivesAnyOneFailingCall) {
  FailEachCallOfASave(CallFault::kOnce);
}

TEST_P(Disk, ASaveSurvivesTheDiskFillingUp) {
  FailEachCallOfASave(CallFault::kFullDisk);
}

TEST_P(Disk, InterruptedAndShortCallsAreRepeated) {
  for (const CallFault fault : {CallFault::kInterrupted, CallFault::kShort}) {
    for (int64_t n = 0; !HasFailure(); ++n) {
      SCOPED_TRACE(n);
      ASSERT_OK(SaveWith({fault, n}));
      const bool was_hit = FailingCalls::HasHit();
      EXPECT_EQ(OrThrow(LoadWith({fault, n})), new_contents);
      EXPECT_EQ(Names(), usual_names);
      if (!was_hit && !FailingCalls::HasHit()) break;
    }
  }
}

TEST_P(Disk, AKilledSaveLeavesOneVersionWhole) {
  std::set<std::string> seen;
  for (int64_t n = 0; !HasFailure() && KillWhileSaving(n); ++n) {
    SCOPED_TRACE(n);
    seen.insert(thing.Show(path));
    ExpectNextSaveToTidyUp();
  }
  EXPECT_EQ(seen, (std::set{old_contents, new_contents}));
}

TEST_P(Disk, ALoadSurvivesAnyOneFailingCall) {
  int failures = 0;
  for (int64_t n = 0; n == 0 || FailingCalls::HasHit(); ++n) {
    const absl::StatusOr<std::string> contents =
        LoadWith({CallFault::kOnce, n});
    SCOPED_TRACE(Cat("call ", n, ": ", contents.status()));
    EXPECT_EQ(contents.value_or(old_contents), old_contents);
    EXPECT_FALSE(absl::IsInternal(contents.status()) ||
                 absl::IsUnknown(contents.status()));
    failures += contents.ok() ? 0 : 1;
  }
  EXPECT_GE(failures, 2);
}

TEST_P(Disk, FilesMayShrinkWhileTheyAreRead) {
  const auto halve = [&] {
    for (const std::string& name : usual_names) {
      if (IsFolder(name) || absl::StrContains(name, "note")) continue;
      std::filesystem::resize_file(name, std::filesystem::file_size(name) / 2);
    }
  };
  int failures = 0;
  for (int64_t n = 0;; ++n) {
    const absl::StatusOr<std::string> contents =
        LoadWith({CallFault::kOvertaken, n, halve});
    if (!FailingCalls::HasHit()) break;
    EXPECT_EQ(contents.value_or(old_contents), old_contents) << n;
    failures += contents.ok() ? 0 : 1;
    SaveQuickly(save_old);
  }
  EXPECT_GE(failures, 2);
}

TEST_P(Disk, ALoadThatASaveOvertakesNeverMixesThem) {
  // An asset is read by its path, whenever the model is called.
  const auto loaded = [](const std::string& contents) {
    return absl::StrReplaceAll(contents, {{"note 1", ""}, {"note 2", ""}});
  };
  for (int64_t n = 0;; ++n) {
    const absl::StatusOr<std::string> contents =
        LoadWith({CallFault::kOvertaken, n, [&] { SaveQuickly(save_new); }});
    if (n > 0 && thing.Show(path) == old_contents) break;
    if (contents.ok()) {
      EXPECT_THAT(loaded(*contents),
                  AnyOf(loaded(old_contents), loaded(new_contents)))
          << n;
    }
    SaveQuickly(save_old);
  }
}

INSTANTIATE_TEST_SUITE_P(Of, Disk, ::testing::ValuesIn(SavedThings()),
                         ::testing::PrintToStringParamName());

using DiskWithFolder = Disk;

// `scripts/test --full` runs this.
TEST_P(DiskWithFolder,
       DISABLED_LongWithoutExchangeTheNextSaveRecoversFromAKill) {
  int missing = 0;
  for (int64_t n = 0;
       !HasFailure() && KillWhileSaving(n, /*lacks_exchange=*/true); ++n) {
    SCOPED_TRACE(n);
    missing += Exists(path) ? 0 : 1;
    ExpectNextSaveToTidyUp();
  }
  EXPECT_EQ(missing, 1);
}

TEST_P(DiskWithFolder, ASaveLeavesAnotherOnesFilesAlone) {
  ASSERT_OK(WriteFolder(path, {"saved_model.pb"}, [&](const std::string& own) {
    SaveQuickly(save_new);
    return WriteFile(own + "/saved_model.pb", "last");
  }));
  EXPECT_EQ(scratch.Read("model/saved_model.pb"), "last");
  EXPECT_EQ(scratch.Read(notes), "mine");
  EXPECT_EQ(scratch.CountFiles(), 1);
}

INSTANTIATE_TEST_SUITE_P(Of, DiskWithFolder,
                         ::testing::Values(SavedModelThing()),
                         ::testing::PrintToStringParamName());

}  // namespace
}  // namespace unified
