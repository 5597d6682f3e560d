#include "graph/proto/message.h"

#include <sys/mman.h>

#include <string>
#include <string_view>

#include "tests/graph/message_text.h"
#include "tests/support/matchers.h"

namespace unified {
namespace {

constexpr std::string_view kText = R"(node {
  name: "a"
  op: "Op"
  attr {
    key: "alpha"
    value {
      f: 0.25
    }
  }
}
)";
// The same by the rules of the wire format.
constexpr std::string_view kBytes{
    "\x0A\x17"
    "\x0A\x01"
    "a\x12\x02Op\x2A\x0E\x0A\x05"
    "alpha\x12\x05\x25\x00\x00\x80\x3E",
    25};

absl::Status Parse(std::string_view bytes) {
  proto::GraphDef message;
  return ParseMessage(bytes, message);
}

TEST(MessageTest, ConvertsBetweenTheEncodings) {
  EXPECT_EQ(Reprinted(kText, Encoding::kBinary), kBytes);
  EXPECT_EQ(Reprinted(kBytes), kText);
}

TEST(MessageTest, TextReadsTheSameHoweverItIsDressed) {
  for (const std::string_view text : {
           "node {\r\n name: 'a'\r\n op: 'Op'\r\n"
           " attr { key: 'alpha' value { f: 0.25 } }\r\n}\r\n",
           "\xEF\xBB\xBF# caf\xC3\xA9\nnode { name: 'a' op: 'Op' # why\n"
           " attr { key: 'alpha' value { f: 2.5e-1 } } }",
           "\nlater { x: [1, 2] y { z: 'w' } } node { name: 'a' op: 'Op'"
           " novel: 3 attr: { key: 'alpha', value: { f: .25f } } }",
       }) {
    EXPECT_EQ(Reprinted(text), kText) << text;
  }
}

TEST(MessageTest, ErrorsInTextGiveTheirPlace) {
  EXPECT_FAILS(Parse("node {\n  name: 7\n  op: 'Op'\n}\n"), kInvalidArgument,
               "GraphDef is not valid", "line 2, column 9");
  EXPECT_FAILS(Parse("nodes { name: 'a' }"), kInvalidArgument, "not a GraphDef",
               "line 1", "nodes");
  EXPECT_FAILS(Parse({"\xFF\xFEn\0o\0d\0", 8}), kInvalidArgument, "UTF-16");
}

TEST(MessageTest, EveryPrefixOfAFieldIsTruncated) {
  for (size_t size = 1; size < kBytes.size(); ++size) {
    EXPECT_FAILS(Parse(kBytes.substr(0, size)), kInvalidArgument, "truncated")
        << size;
  }
  for (size_t size = kText.find('{') + 1; size <= kText.rfind('}'); ++size) {
    EXPECT_FAILS(Parse(kText.substr(0, size)), kInvalidArgument, "truncated")
        << size;
  }
}

TEST(MessageTest, RefusesEndlessNesting) {
  for (const std::string_view field : {"args {", "unknown {"}) {
    std::string text = "node { experimental_type {";
    for (int i = 0; i < 100000; ++i) text += field;
    EXPECT_FAILS(Parse(text), kInvalidArgument, "too deep");
  }
}

TEST(MessageTest, RefusesMoreThanTwoGigabytes) {
  constexpr size_t kSize = size_t{1} << 31U;
  void* zeros = mmap(nullptr, kSize, PROT_READ,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  ASSERT_NE(zeros, MAP_FAILED);
  EXPECT_FAILS(Parse({static_cast<const char*>(zeros), kSize}),
               kInvalidArgument, "at most 2 GB", "2147483648");
  munmap(zeros, kSize);
}

TEST(MessageTest, LogsNothing) {
  testing::internal::CaptureStderr();
  EXPECT_FALSE(Parse("node { name: }").ok());
  EXPECT_FALSE(Parse("\x0A\x02\x07\x07").ok());
  EXPECT_OK(Parse("novel: 1 version: 3"));
  EXPECT_EQ(Reprinted("\x0A\x03\x0A\x01\xFF"),
            "node {\n  name: \"\\377\"\n}\n");
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

}  // namespace
}  // namespace unified
