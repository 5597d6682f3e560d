// Pipes, devices and folders where files belong, and the signals of writes.

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "core/status.h"
#include "formats/file.h"
#include "tests/formats/scratch.h"
#include "tests/safety/faults/saved_things.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

class OddFiles : public ::testing::Test {
 protected:
  ~OddFiles() override {
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
    EXPECT_EQ(sigismember(&blocked, SIGPIPE), 0);
    EXPECT_EQ(sigismember(&blocked, SIGXFSZ), 0);
  }

  std::string NewPipe(const std::string& name) const {
    EXPECT_EQ(mkfifo(scratch.Path(name).c_str(), 0600), 0);
    return scratch.Path(name);
  }

  const Runtime runtime{{.threads = 1}};
  const Scratch scratch;
};

TEST_F(OddFiles, NoPartOfAModelMayBeAPipeADeviceOrAFolder) {
  const SavedThing thing = SavedModelThing();
  const Scratch workshop;
  thing.make(1, workshop.folder())(scratch.Path("m"));
  for (const std::string part :
       {"m/saved_model.pb", "m/variables/variables.index",
        "m/variables/variables.data-00000-of-00001", "m/assets/note"}) {
    SCOPED_TRACE(part);
    const std::string path = scratch.Path(part);
    const std::string bytes = scratch.Read(part);
    std::filesystem::remove(path);
    NewPipe(part);
    EXPECT_THROWS(thing.Show(scratch.Path("m")), kInvalidArgument, part,
                  "pipe");
    std::filesystem::remove(path);
    std::filesystem::create_directory(path);
    EXPECT_THROWS(thing.Show(scratch.Path("m")), kInvalidArgument, part,
                  "folder");
    std::filesystem::remove(path);
    std::filesystem::create_symlink("/dev/zero", path);
    EXPECT_FALSE(Try([&] { thing.Show(scratch.Path("m")); }).ok());
    std::filesystem::remove(path);
    scratch.Write(part, bytes);
  }
}

TEST_F(OddFiles, APipeIsNoPluginAndNoListOfCheckpoints) {
  EXPECT_THROWS(LoadPlugin(NewPipe("p.so")), kInvalidArgument, "pipe");
  NewPipe("checkpoint");
  EXPECT_FAILS(Checkpoint::Open(scratch.folder()), kInvalidArgument, "pipe");
}

TEST_F(OddFiles, APipeWithoutItsOtherEndIsGivenUp) {
  std::thread reader([path = NewPipe("in.npy")] {
    EXPECT_FAILS(LoadNpy(path), kFailedPrecondition, "nothing writes");
  });
  EXPECT_FAILS(SaveNpy(NewPipe("out.npy"), Constant(1).array()),
               kFailedPrecondition, "nothing reads");
  reader.join();
}

TEST_F(OddFiles, AReaderThatGoesAwayRaisesNoSignal) {
  const std::string path = NewPipe("out.npy");
  std::thread reader([&] { close(open(path.c_str(), O_RDONLY)); });
  EXPECT_FAILS(SaveNpy(path, Counting({1 << 16}).array()), kFailedPrecondition,
               "broken pipe");
  reader.join();
}

TEST_F(OddFiles, PrintingToAClosedPipeRaisesNoSignal) {
  std::array<int, 2> ends;
  ASSERT_EQ(pipe(ends.data()), 0);
  close(ends[0]);
  const Descriptor closed(ends[1]);
  const Descriptor usual(dup(STDERR_FILENO));
  dup2(closed.number(), STDERR_FILENO);
  const absl::Status status =
      Try([] { RawOp("PrintV2").Input(Constant("lost")).RunAll(); });
  dup2(usual.number(), STDERR_FILENO);
  std::clearerr(stderr);
  EXPECT_OK(status);
}

TEST_F(OddFiles, TheLimitOnFileSizeRaisesNoSignal) {
  rlimit usual;
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit tight{20, usual.rlim_max};
  for (const SavedThing& thing : SavedThings()) {
    const Scratch workshop;
    const SavedThing::Saver save = thing.make(1, workshop.folder());
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &tight), 0);
    const absl::Status status = Try([&] { save(scratch.Path(thing.name)); });
    ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);
    EXPECT_FAILS(status, kResourceExhausted, thing.name, "too large");
  }
  EXPECT_EQ(scratch.CountFiles(), 0);
}

TEST_F(OddFiles, AFileThatWouldNotFitIsRefusedBeforeItIsRead) {
  const Runtime small({.limits = {.memory_bytes = 64 << 20}});
  const std::string path = scratch.Write("hollow.npy", "");
  std::filesystem::resize_file(path, 1 << 30);
  EXPECT_FAILS(ReadFile(path), kResourceExhausted, "memory_bytes");
}

TEST_F(OddFiles, TheLongestNameCanBeSaved) {
  const std::string name(255, 'n');
  scratch.Write(name, "bytes");
  EXPECT_EQ(scratch.Read(name), "bytes");
}

}  // namespace
}  // namespace unified
