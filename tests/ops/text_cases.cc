#include <cstdint>
#include <string>
#include <vector>

#include "tests/ops/op_case.h"
#include "tests/ops/raw_model.h"
#include "unified_api/ops/text.h"

namespace unified {
namespace {

using In = const Tensor&;
using Integers = std::vector<int64_t>;
using std::string_literals::operator""s;

constexpr TextUnit kUtf8 = TextUnit::kUtf8Character;

OP_CASE(StringLower, ChangesAsciiOrAllLetters) {
  const Tensor x = Constant({"AbÉ", "ΟΔΟΣ", "\xff"});
  Given({x}, [](In x) {
    return StringLower(x);
  }).Gives({"abÉ", "ΟΔΟΣ", "\xff"});
  Given({x}, [](In x) {
    return StringLower(x, kUtf8);
  }).Gives({"abé", "οδος", "\uFFFD"});
  Given({x}, RawModel{"StringLower", {{"encoding", "latin-1"}}})
      .Fails({"'latin-1'"});
}

OP_CASE(StringUpper, MayLengthenAString) {
  const Tensor x = Constant({"straße", "abc"});
  Given({x}, [](In x) { return StringUpper(x); }).Gives({"STRAßE", "ABC"});
  Given({x}, [](In x) {
    return StringUpper(x, kUtf8);
  }).Gives({"STRASSE", "ABC"});
}

OP_CASE(StringStrip, KeepsInnerSpace) {
  Given({Constant({" \ta b\n", " "})}, [](In x) {
    return StringStrip(x);
  }).Gives({"a b", ""});
}

OP_CASE(StringLength, CountsBytesOrCharacters) {
  const Tensor x = Constant({"", "aé世"});
  Given({x}, [](In x) { return StringLength(x); }).Gives({0, 6});
  Given({x}, [](In x) { return StringLength(x, kUtf8); }).Gives({0, 3});
}

OP_CASE(Substr, BroadcastsAndCountsFromEitherEnd) {
  const auto bytes = [](In x, In at, In length) {
    return Substr(x, at, length);
  };
  Given({Constant("hello"), Constant({1, -2, 5, 1}), Constant({2, 9, 1, -1})},
        bytes)
      .Gives({"el", "lo", "", "ello"});
  Given({Constant({"aé世b", "世é"})}, [](In x) {
    return Substr(x, -2, 1, kUtf8);
  }).Gives({"世", "世"});
  Given({Constant("hi"), Constant(3), Constant(1)}, bytes)
      .Fails({"position 3", "'hi'"});
  Given({Constant("hi"), Longs(INT64_MIN), Longs(1)}, bytes)
      .Fails({"is not in [-2, 2]"});
  Given({Constant("hi"), Longs(1), Longs(INT64_MAX)}, bytes).Gives("i");
}

OP_CASE(RegexFullMatch, NeedsAllOfTheString) {
  const Tensor x = Constant({"s3://a", "as3://a"});
  Given({x}, [](In x) {
    return RegexFullMatch(x, "s3://.*");
  }).Gives({true, false});
  Given({x, Constant("a.*")}, RawModel{"RegexFullMatch"}).Gives({false, true});
  Given({x}, [](In x) {
    return RegexFullMatch(x, "(a");
  }).Fails({"'(a'", "missing )"});
}

OP_CASE(RegexReplace, RewritesAllMatchesOrTheFirst) {
  const Tensor x = Constant({"a1b22", ""});
  Given({x}, [](In x) {
    return RegexReplace(x, R"((\d+))", R"(<\1>)");
  }).Gives({"a<1>b<22>", ""});
  Given({x, Constant(R"(\d)"), Constant("")},
        RawModel{"RegexReplace", {{"replace_global", false}}})
      .Gives({"ab22", ""});
}

auto SplitAt(std::string_view separator, int max_splits = -1) {
  return [=](In x) {
    const Tokens tokens = StringSplit(x, separator, max_splits);
    return std::vector{tokens.indices, tokens.values, tokens.shape};
  };
}

OP_CASE(StringSplit, CutsAtWhiteSpaceASeparatorOrAnyByte) {
  Given({Constant({" a  b ", "", "c"})}, SplitAt(""))
      .GivesAll({Longs({{0, 0}, {0, 1}, {2, 0}}), Constant({"a", "b", "c"}),
                 Longs({3, 2})});
  Given({Constant({"<>a<>b"})}, SplitAt("<>", 1))
      .GivesAll(
          {Longs({{0, 0}, {0, 1}}), Constant({"", "a<>b"}), Longs({1, 2})});
  Given({Constant({"a,;b"}), Constant(",;")}, RawModel{"StringSplit"})
      .GivesAll({Longs({{0, 0}, {0, 1}}), Constant({"a", "b"}), Longs({1, 2})});
  Given({Constant("a")}, SplitAt("")).Fails({"must be a vector"});
}

OP_CASE(ReduceJoin, FollowsTheOrderOfTheAxes) {
  const Tensor x = Constant({{"a", "b"}, {"c", "d"}});
  Given({x}, [](In x) {
    return ReduceJoin(x, {-1}, "+");
  }).Gives({"a+b", "c+d"});
  Given({x}, [](In x) { return ReduceJoin(x, {0, 1}); }).Gives("acbd");
  Given({NoStrings()}, [](In x) { return ReduceJoin(x, {0}); }).Gives("");
  Given({x}, [](In x) {
    return ReduceJoin(x, {1, -1});
  }).Fails({"axis 1 is given twice"});
}

OP_CASE(UnsortedSegmentJoin, LeavesUnusedSegmentsEmpty) {
  const RawModel join = {"UnsortedSegmentJoin", {{"separator", ":"}}};
  const Tensor x = Constant({"a", "b", "c"});
  Given({x, Constant({2, 0, 2}), Constant(3)}, join).Gives({"b", "", "a:c"});
  Given({x, Constant({2, 0, 2}), Constant(2)}, join)
      .Fails({"2 is not in [0, 2)"});
}

RawModel NGrams(Integers widths, int64_t pad_width) {
  return {"StringNGrams",
          {{"separator", " "},
           {"ngram_widths", std::move(widths)},
           {"left_pad", "<"},
           {"right_pad", ">"},
           {"pad_width", pad_width},
           {"preserve_short_sequences", true}}};
}

OP_CASE(StringNGrams, PadsOrKeepsShortRows) {
  const std::vector rows = {Constant({"a", "b", "c"}), Longs({0, 2, 3})};
  Given(rows, NGrams({2}, -1))
      .GivesAll(
          {Constant({"< a", "a b", "b >", "< c", "c >"}), Longs({0, 3, 5})});
  Given(rows, NGrams({INT64_MAX}, 0))
      .GivesAll({Constant({"a b", "c"}), Longs({0, 1, 2})});
  Given(rows, NGrams({1 << 30}, -1)).Fails({"padding must be at most"});
  Given({rows[0], Longs({0, 4, 3})}, NGrams({2}, 0)).Fails({"3 follows 4"});
}

// The first vector of the SipHash paper's reference code, and TensorFlow's
// documented buckets.
OP_CASE(StringToHashBucket, GivesKnownHashes) {
  const Integers key = {0x0706050403020100, 0x0F0E0D0C0B0A0908};
  Given({Constant("")}, RawModel{"StringToHashBucketStrong",
                                 {{"num_buckets", INT64_MAX}, {"key", key}}})
      .Gives(Longs(0x726FDB47DD0E0E31));
  Given({Constant({"Hello", "TensorFlow", "2.x"})},
        RawModel{"StringToHashBucket", {{"num_buckets", 3}}})
      .Gives(Longs({2, 0, 1}));
  Given({Constant("")}, RawModel{"StringToHashBucketStrong",
                                 {{"num_buckets", 1}, {"key", Integers{1}}}})
      .Fails({"key must have 2 elements"});
}

OP_CASE(Fingerprint, OfNoBytesIsFarmHashsConstant) {
  const Tensor empty =
      Constant({{0x4F, 0x40, 0x90, 0x2F, 0x3B, 0x6A, 0xE1, 0x9A}}, kUInt8);
  const RawModel fingerprint = {"Fingerprint"};
  Given({Constant({""}), Constant("farmhash64")}, fingerprint).Gives(empty);
  Given({Counting({1, 0}), Constant("farmhash64")}, fingerprint).Gives(empty);
  Given({Constant({""}), Constant("md5")}, fingerprint).Fails({"'md5'"});
}

RawModel Decoding(std::string_view op, std::string_view encoding,
                  std::string_view errors = "replace") {
  return {op, {{"input_encoding", encoding}, {"errors", errors}}};
}

OP_CASE(UnicodeDecode, ReplacesSkipsOrRefusesMalformedBytes) {
  const Tensor x = Constant({"é\xffz", ""});
  Given({x}, Decoding("UnicodeDecode", "UTF-8"))
      .GivesAll({Longs({0, 3, 3}), Constant({0xE9, 0xFFFD, 122})});
  Given({x}, Decoding("UnicodeDecodeWithOffsets", "UTF-8", "ignore"))
      .GivesAll({Longs({0, 2, 2}), Constant({0xE9, 122}), Longs({0, 3})});
  Given({x}, Decoding("UnicodeDecode", "UTF-8", "strict"))
      .Fails({"string 0", "at byte 2"});
  Given({x}, Decoding("UnicodeDecode", "../table"))
      .Fails({"'../table' is not known"});
}

OP_CASE(UnicodeTranscode, HeedsEachByteOrderMark) {
  RawModel transcode = Decoding("UnicodeTranscode", "UTF-16");
  transcode.attrs.Set("output_encoding", "UTF-8");
  Given({Constant({"\xff\xfe\xe9\0"s, "\xfe\xff\0\xe9"s})}, transcode)
      .Gives({"é", "é"});
}

OP_CASE(UnicodeEncode, WritesEachEncoding) {
  const std::vector row = {Constant({0x1F600, 0xD800}), Longs({0, 2})};
  const auto to = [](std::string_view encoding,
                     std::string_view errors = "replace") {
    return RawModel{"UnicodeEncode",
                    {{"output_encoding", encoding}, {"errors", errors}}};
  };
  Given(row, to("UTF-8")).Gives({"😀\uFFFD"});
  Given(row, to("UTF-16-BE")).Gives({"\xd8\x3d\xde\0\xff\xfd"s});
  Given(row, to("UTF-32-BE", "ignore")).Gives({"\0\x01\xf6\0"s});
  Given(row, to("UTF-8", "strict")).Fails({"55296 at position 1"});
}

OP_CASE(Base64, IsSafeInUrls) {
  const Tensor bytes = Constant({"\xfb\xff", ""});
  const auto decode = [](In x) { return DecodeBase64(x); };
  Given({bytes}, [](In x) { return EncodeBase64(x); }).Gives({"-_8", ""});
  Given({bytes}, RawModel{"EncodeBase64", {{"pad", true}}}).Gives({"-_8=", ""});
  Given({Constant({"-_8", "-_8="})}, decode).Gives({"\xfb\xff", "\xfb\xff"});
  Given({Constant({"", "+/8="})}, decode).Fails({"string 1 is not Base64"});
}

OP_CASE(DecodeRaw, ReadsEitherByteOrder) {
  const auto shorts = [](In x) { return DecodeRaw(x, kInt16); };
  Given({Constant({"\1\2\3\4"})}, shorts).Gives({{0x201, 0x403}}, kInt16);
  Given({Constant("\0\7"s)}, [](In x) {
    return DecodeRaw(x, kBool);
  }).Gives({false, true});
  Given({Constant({"\1", "\1\2\3"}), Constant(2)},
        RawModel{"DecodePaddedRaw",
                 {{"out_type", kInt16}, {"little_endian", false}}})
      .Gives({{0x100}, {0x102}}, kInt16);
  Given({Constant("abc")}, shorts).Fails({"3 bytes", "multiple of 2"});
  Given({Constant({"ab", "abcd"})}, shorts).Fails({"string 1 has 4 bytes"});
}

OP_CASE(DecodeCSV, UnquotesAndFillsDefaults) {
  const RawModel csv = {"DecodeCSV", {}, {kOne, 2}};
  const auto records = [](const Literal& lines) {
    return std::vector{Constant(lines), NoStrings(), Constant(-1)};
  };
  Given(records({R"("a,""b""",7)", "c,"}), csv)
      .GivesAll({Constant({R"(a,"b")", "c"}), Constant({7, -1})});
  Given(records("x,a,y,2,\""),
        RawModel{"DecodeCSV", {{"select_cols", Integers{1, 3}}}, {kOne, 2}})
      .GivesAll({Constant("a"), Constant(2)});
  Given(records({"a,1", ",1"}), csv).Fails({"record 1", "field 0 is missing"});
  Given(records("a,1,2"), csv).Fails({"3 fields"});
  Given(records("a,b"), csv).Fails({"cannot read 'b' as int32"});
  Given(records("\"a,1"), csv).Fails({"not closed"});
}

OP_CASE(SerializeTensor, IsUndoneByParseTensor) {
  const Tensor message =
      Constant("\x08\x06\x12\x04\x12\x02\x08\x02\x22\x02\x05\x05");
  Given({Constant({5, 5}, kInt8)}, RawModel{"SerializeTensor"}).Gives(message);
  Given({message}, RawModel{"ParseTensor", {{"out_type", kInt8}}})
      .Gives({5, 5}, kInt8);
  Given({message}, RawModel{"ParseTensor", {{"out_type", kFloat}}})
      .Fails({"is int8", "float32"});
  // One value, repeated 2^42 times.
  Given(
      {Constant(
          "\x08\x06\x12\x0a\x12\x08\x08\x80\x80\x80\x80\x80\x80\x01\x38\x01")},
      RawModel{"ParseTensor", {{"out_type", kInt8}}})
      .Fails({"tensor_bytes"}, absl::StatusCode::kResourceExhausted);
}

}  // namespace
}  // namespace unified
