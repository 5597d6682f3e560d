#include "formats/file.h"

#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"

namespace unified {
namespace {

using namespace std::string_literals;

TEST(File, ReadsWhatWasWrittenAndLeavesNothingElse) {
  const Scratch scratch;
  for (const std::string& bytes :
       {"a\0b\r\n"s, ""s, std::string(100000, 'x')}) {
    EXPECT_EQ(OrThrow(ReadFile(scratch.Write("f", bytes))), bytes);
  }
  EXPECT_EQ(scratch.CountFiles(), 1);
}

TEST(File, ErrorsNameTheFileAndTheCause) {
  const Scratch scratch;
  EXPECT_FAILS(ReadFile(scratch.Path("absent")), kNotFound, "cannot read",
               "absent'", "no such file");
  EXPECT_FAILS(ReadFile(scratch.folder()), kInvalidArgument, "is a folder");
  EXPECT_FAILS(ReadFile("/dev/zero"), kInvalidArgument, "is a device");
  EXPECT_FAILS(WriteFile(scratch.Path("a/b"), ""), kNotFound, "cannot write",
               "a/b'", "its folder does not exist");
  EXPECT_FAILS(WriteFile(scratch.folder(), ""), kInvalidArgument,
               "is a folder");
  EXPECT_FAILS(WriteFile(scratch.Path("a\0b"s), ""), kInvalidArgument, "null");
  EXPECT_EQ(scratch.CountFiles(), 0);
}

TEST(File, AFailedWriteLeavesTheOldFileWhole) {
  const Scratch scratch;
  const std::string path = scratch.Write("f", "old");
  rlimit usual;
  ASSERT_EQ(getrlimit(RLIMIT_FSIZE, &usual), 0);
  const rlimit tight{10, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &tight), 0);
  const absl::Status status = WriteFile(path, std::string(100, 'x'));
  ASSERT_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);
  std::signal(SIGXFSZ, handler);

  EXPECT_FAILS(status, kResourceExhausted, "file too large");
  EXPECT_EQ(scratch.Read("f"), "old");
  EXPECT_EQ(scratch.CountFiles(), 1);
}

TEST(File, WritesThroughLinksAndKeepsPermissions) {
  const Scratch scratch;
  ASSERT_EQ(chmod(scratch.Write("target", "old").c_str(), 0600), 0);
  ASSERT_EQ(symlink("target", scratch.Path("link").c_str()), 0);
  scratch.Write("link", "new");
  EXPECT_EQ(scratch.Read("target"), "new");
  struct stat info;
  ASSERT_EQ(stat(scratch.Path("target").c_str(), &info), 0);
  EXPECT_EQ(info.st_mode & 0777, 0600);

  ASSERT_EQ(symlink("loop", scratch.Path("loop").c_str()), 0);
  EXPECT_FAILS(WriteFile(scratch.Path("loop"), ""), kFailedPrecondition,
               "symbolic links");
}

TEST(File, ReadsAndWritesPipes) {
  const Scratch scratch;
  ASSERT_EQ(mkfifo(scratch.Path("pipe").c_str(), 0600), 0);
  const std::string bytes(300000, 'p');
  std::thread writer(
      [&] { EXPECT_OK(WriteFile(scratch.Path("pipe"), bytes)); });
  EXPECT_EQ(scratch.Read("pipe"), bytes);
  writer.join();
}

TEST(File, EndingsIgnoreCaseAndFolders) {
  EXPECT_EQ(EndingOf("a.b/Model.PBtxt"), ".pbtxt");
  EXPECT_EQ(EndingOf("a.pb/model"), "");
  EXPECT_EQ(EndingOf(""), "");
}

}  // namespace
}  // namespace unified
