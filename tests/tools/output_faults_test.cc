// The tool's output cannot be written.

#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string>

#include "core/status.h"
#include "formats/file.h"
#include "tests/tools/tool_fixture.h"

namespace unified {
namespace {

TEST_F(Tool, EndsQuietlyIfItsReaderHasGone) {
  std::array<int, 2> ends;
  ASSERT_EQ(pipe(ends.data()), 0);
  close(ends[0]);
  const Descriptor closed(ends[1]);
  EXPECT_EQ(Complains(Cat("inspect m.pb >/dev/fd/", closed.number())), "");
}

TEST_F(Tool, SaysThatItsOutputIsFull) {
  EXPECT_THAT(Complains("--help >/dev/full"), HasSubstr("cannot write"));
}

TEST_F(Tool, AnExportPastTheLimitOnFileSizeLeavesTheOldModel) {
  Prints("export m.pb -o model/");
  const std::string before = scratch.Read("model/saved_model.pb");
  const int files = scratch.CountFiles();
  const int status = std::system(Cat("cd '", scratch.folder(),
                                     "' && ulimit -f 1 && '" TOOL
                                     "' export m.pb -o model/ 2>err")
                                     .c_str());
  EXPECT_EQ(status, W_EXITCODE(1, 0));
  EXPECT_THAT(scratch.Read("err"), HasSubstr("file too large"));
  EXPECT_EQ(scratch.Read("model/saved_model.pb"), before);
  EXPECT_EQ(scratch.CountFiles(), files);
}

}  // namespace
}  // namespace unified
