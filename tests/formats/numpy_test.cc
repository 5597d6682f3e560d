#include "unified_api/numpy.h"

#include <cmath>

#include "absl/strings/escaping.h"
#include "formats/conversion.h"
#include "formats/npy.h"
#include "formats/zip.h"
#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"

namespace unified {
namespace {

using namespace std::string_literals;

// A file of version 1 with this header and these elements.
std::string Npy(const std::string& header, const std::string& data) {
  return "\x93NUMPY\1\0"s + static_cast<char>(header.size()) + '\0' + header +
         data;
}
std::string Npy(const std::string& descr, const std::string& shape,
                const std::string& data, const std::string& fortran = "False") {
  return Npy("{'descr': '" + descr + "', 'fortran_order': " + fortran +
                 ", 'shape': " + shape + ", }\n",
             data);
}

Tensor Parsed(const std::string& bytes) {
  return Tensor(OrThrow(ParseNpy(bytes)));
}

TEST(Npy, WritesNumpysLayout) {
  std::string header =
      "{'descr': '<i2', 'fortran_order': False, 'shape': (2,), }";
  header.resize(117, ' ');
  EXPECT_EQ(OrThrow(SerializeNpy(Constant({1, -2}, kInt16).array())),
            Npy(header + "\n", "\1\0\xfe\xff"s));
}

TEST(Npy, EveryDTypeAndShapeComesBack) {
  for (const DType dtype :
       {kBool, kInt8, kInt16, kInt32, kInt64, kUInt8, kUInt16, kUInt32, kUInt64,
        kHalf, kBFloat16, kFloat, kDouble, kComplex64, kComplex128}) {
    for (const Tensor& tensor :
         {Constant(1, dtype), Constant({{0, 1, 1}, {1, 0, 0}}, dtype),
          Tensor(OrThrow(Array::Allocate(dtype, {2, 0})))}) {
      EXPECT_IDENTICAL(Parsed(OrThrow(SerializeNpy(tensor.array()))), tensor);
    }
  }
  const Tensor strings = Constant({"", "a\0b"s, "\xff long"});
  EXPECT_IDENTICAL(Parsed(OrThrow(SerializeNpy(strings.array()))), strings);
}

TEST(Npy, ReadsFortranOrder) {
  EXPECT_IDENTICAL(
      Parsed(Npy("|i1", "(2, 3, 2)", "\0\1\2\3\4\5\6\7\10\11\12\13"s, "True")),
      Constant({{{0, 6}, {2, 8}, {4, 10}}, {{1, 7}, {3, 9}, {5, 11}}}, kInt8));
  EXPECT_IDENTICAL(Parsed(Npy("|S1", "(2, 2)", "abcd", "True")),
                   Constant({{"a", "c"}, {"b", "d"}}));
}

TEST(Npy, ReadsBigEndianWords) {
  EXPECT_IDENTICAL(Parsed(Npy(">i2", "(2,)", "\1\2\xff\xfe")),
                   Constant({258, -2}, kInt16));
  EXPECT_IDENTICAL(Parsed(Npy(">c8", "()", "\x3f\x80\0\0\xc0\0\0\0"s)),
                   Constant(std::complex<float>(1, -2)));
}

TEST(Npy, ReadsUnicodeAsUtf8) {
  EXPECT_IDENTICAL(
      Parsed(Npy("<U2", "(2,)", "a\0\0\0\0\0\0\0\xe9\0\0\0\0\xf6\1\0"s)),
      Constant({"a", "\xc3\xa9\xf0\x9f\x98\x80"}));
  EXPECT_IDENTICAL(Parsed(Npy(">U1", "()", "\0\0\x20\xac"s)),
                   Constant("\xe2\x82\xac"));
}

TEST(Npy, TakesAnyNonzeroByteAsTrue) {
  EXPECT_IDENTICAL(Parsed(Npy("|b1", "(2,)", "\0\x7f"s)),
                   Constant({false, true}));
}

TEST(Npy, ReadsOtherWritersHeadersAndLaterVersions) {
  const std::string header =
      R"({"shape":(1L,2L),"fortran_order":False,"descr":"u1"})";
  const Tensor wanted = Constant({{1, 2}}, kUInt8);
  EXPECT_IDENTICAL(Parsed(Npy(header, "\1\2")), wanted);
  for (const char version : {'\2', '\3'}) {
    EXPECT_IDENTICAL(
        Parsed("\x93NUMPY"s + version + '\0' +
               static_cast<char>(header.size()) + "\0\0\0"s + header + "\1\2"),
        wanted);
  }
}

TEST(Npy, EveryTruncationIsNamed) {
  const std::string whole = Npy("<f4", "(2,)", "12345678");
  for (size_t size = 1; size < whole.size(); ++size) {
    EXPECT_FAILS(ParseNpy(whole.substr(0, size)), kInvalidArgument,
                 "truncated");
  }
  EXPECT_FAILS(ParseNpy(whole + "9"), kInvalidArgument, "too long",
               "float32[2] takes 8 bytes, and it has 9");
}

TEST(Npy, RefusalsNameTheCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "it is empty"},
      {"1,2,3\n4,5,6\n", "not a .npy file"},
      {"PK\3\4", "zip archive"},
      {"version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
      {"\x93NUMPY\4\0\0\0"s, "version 4"},
      {Npy("|O", "(1,)", "pickle"), "Python objects"},
      {Npy("<M8[s]", "()", "12345678"), "'<M8[s]'"},
      {Npy("<f16", "()", ""), "'<f16'"},
      {Npy("|S0", "(999999999999,)", ""), "'|S0'"},
      {Npy("", "()", ""), "its dtype, ''"},
      {Npy("<U1", "()", "\0\0\x11\0"s), "not a Unicode character"},
      {Npy("<f4", "(4294967296, 4294967296)", ""), "too large"},
      {Npy("<f4", "(1000000000000,)", ""), "truncated"},
      {Npy("<f4", "(-1,)", ""), "header is damaged"},
      {Npy("<f4", "(99999999999999999999,)", ""), "header is damaged"},
      {Npy("|u1", "(1 1)", "x"), "header is damaged"},
      {Npy("{'descr': '<f4'}", ""), "header is damaged"},
      {Npy("{'descr': [('a', '<f4')]}", ""), "named fields"}};
  for (const auto& [bytes, cause] : cases) {
    EXPECT_FAILS(ParseNpy(bytes), kInvalidArgument, cause);
  }
}

TEST(Npy, FilesAreNamedInErrors) {
  const Scratch scratch;
  const std::string path = scratch.Path("a.npy");
  ASSERT_OK(SaveNpy(path, Constant(7).array()));
  EXPECT_FAILS(SaveNpy(path, Array()), kInvalidArgument, "a.npy", "no value");
  EXPECT_FAILS(SaveNpy(path, Constant("a\0"s).array()), kInvalidArgument,
               "null byte");
  EXPECT_IDENTICAL(Tensor(OrThrow(LoadNpy(path))), Constant(7));
  EXPECT_FAILS(LoadNpy(scratch.Write("b.npy", "")), kInvalidArgument, "b.npy");
}

TEST(Npz, KeepsNamesAndOrder) {
  const Scratch scratch;
  const NamedArrays arrays = {{"z/y:0", Constant({1.5, 2.5}).array()},
                              {"a.npy", Constant("text").array()}};
  ASSERT_OK(SaveNpz(scratch.Path("a.npz"), arrays));
  const NamedArrays loaded = OrThrow(LoadNpz(scratch.Path("a.npz")));
  ASSERT_EQ(loaded.size(), 2);
  for (size_t i = 0; i < 2; ++i) {
    EXPECT_EQ(loaded[i].first, arrays[i].first);
    EXPECT_TRUE(SameBits(loaded[i].second, arrays[i].second));
  }
  // The time and date of the first member: midnight, 1 January 1980.
  EXPECT_EQ(scratch.Read("a.npz").substr(10, 4), "\0\0\x21\0"s);

  ASSERT_OK(SaveNpz(scratch.Path("none.npz"), {}));
  EXPECT_TRUE(OrThrow(LoadNpz(scratch.Path("none.npz"))).empty());
}

TEST(Npz, ReadsCompressedArchives) {
  // numpy.savez_compressed(file, x=numpy.array([1, 2, 3], numpy.int32))
  std::string bytes;
  ASSERT_TRUE(absl::Base64Unescape(
      "UEsDBC0AAAAIAAAAIQDrwCsE//////////8FABQAeC5ucHkBABAAjAAAAAAAAABNAAAA"
      "AAAAAJvsF+obEMnIUMZQrZ6SWpxcpG6loG6TaaKuo6Cell9UUpSYF59flJIKEndLzClO"
      "BYoXZyQWpAL5GsY6mjoKtQoUAC5GBgYGJiBmBmIAUEsBAi0DLQAAAAgAAAAhAOvAKwRN"
      "AAAAjAAAAAUAAAAAAAAAAAAAAIABAAAAAHgubnB5UEsFBgAAAAABAAEAMwAAAIQAAAAA"
      "AA==",
      &bytes));
  const Scratch scratch;
  const NamedArrays arrays = OrThrow(LoadNpz(scratch.Write("a.npz", bytes)));
  ASSERT_EQ(arrays.size(), 1);
  EXPECT_EQ(arrays[0].first, "x");
  EXPECT_IDENTICAL(Tensor(arrays[0].second), Constant({1, 2, 3}));
}

TEST(Npz, RefusalsNameTheCause) {
  const Scratch scratch;
  const auto load = [&](const std::string& bytes) {
    return LoadNpz(scratch.Write("a.npz", bytes));
  };
  const std::string npy = Npy("|S4", "()", "data");
  std::string zip = OrThrow(Zip({{"x.npy", npy}}));
  EXPECT_FAILS(load(zip.substr(0, zip.size() - 1)), kInvalidArgument, "a.npz",
               "truncated");
  zip[zip.find("data")] = 'D';
  EXPECT_FAILS(load(zip), kInvalidArgument, "'x.npy'", "CRC");
  EXPECT_FAILS(load(npy), kInvalidArgument, "not a .npz file", "(.npy)");
  EXPECT_FAILS(load(OrThrow(Zip({{"notes.txt", "hello"}}))), kInvalidArgument,
               "'notes.txt'", "not a .npy file");

  const Array one = Constant(1).array();
  EXPECT_FAILS(SaveNpz(scratch.Path("b.npz"), {{"x", one}, {"x", one}}),
               kInvalidArgument, "two arrays are named 'x'");
  EXPECT_FAILS(SaveNpz(scratch.Path("b.npz"), {{"x\0"s, one}}),
               kInvalidArgument, "null byte");
}

Tensor Converted(const Tensor& tensor, DType dtype) {
  return Tensor(OrThrow(ConvertArray(tensor.array(), dtype)));
}

TEST(Conversion, RoundsFractionsAndKeepsWholeNumbers) {
  EXPECT_IDENTICAL(
      Converted(Constant({0.1, -1e-300, HUGE_VAL}, kDouble), kFloat),
      Constant({0.1F, -0.0F, HUGE_VALF}));
  EXPECT_IDENTICAL(Converted(Constant({{1, -7}}, kInt64), kInt32),
                   Constant({{1, -7}}));
  EXPECT_IDENTICAL(Converted(Constant({3}, kInt64), kFloat), Constant({3.0}));
  EXPECT_IDENTICAL(Converted(Constant(1.5, kHalf), kFloat), Constant(1.5));
}

TEST(Conversion, RefusesEveryOtherChange) {
  EXPECT_THROWS(Converted(Constant({1, 3000000000}), kInt32), kInvalidArgument,
                "element 1", "3000000000");
  EXPECT_THROWS(Converted(Constant(0.5), kInt32), kInvalidArgument, "0.5");
  EXPECT_THROWS(Converted(Constant(1e300, kDouble), kFloat), kInvalidArgument,
                "1e+300");
  EXPECT_THROWS(Converted(Constant("1"), kInt32), kInvalidArgument,
                "string cannot become int32");
}

}  // namespace
}  // namespace unified
