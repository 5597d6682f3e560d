// .npy, .npz and .safetensors files, and arrays as text. What is read must be
// written, and then read back equal.
//
// The first byte of an input is its Mode. In all but kRaw the harness writes
// the lengths and checksums, so that mutations get past them.

#include <zlib.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/array_printing.h"
#include "core/status.h"
#include "formats/array_files.h"
#include "formats/array_text.h"
#include "formats/checkpoint/coding.h"
#include "formats/file.h"
#include "formats/file_kind.h"
#include "formats/npy.h"
#include "formats/npy_header.h"
#include "tests/fuzz/file_inputs.h"
#include "tests/fuzz/fuzzer.h"
#include "unified_api/error.h"
#include "unified_api/safetensors.h"

namespace unified::fuzz {
namespace {

enum Mode : char {
  // The bytes of a file.
  kRaw,
  // The text of a header, and the elements.
  kNpyPieces,
  kSafetensorsPieces,
  // Changes to the archive, and a name, a header and elements for each member.
  kNpzPieces,
  // A dtype's number, and the text.
  kText,
  kNumModes,
};

// The first byte of `header` gives the version, and whether to cut or extend
// the elements to the size that the rest asks for.
std::string NpyFile(std::string header, std::string elements) {
  const unsigned flags = TakeByte(header);
  const char version = static_cast<char>(flags % 4 + 1);
  const uint32_t length = header.size();
  const std::string start =
      Cat(kNpyMagic, version, '\0',
          BytesOf(length).substr(0, version == 1 ? 2 : 4), header);
  std::string_view rest = start;
  if (const auto parsed = ConsumeNpyHeader(rest); parsed.ok() && flags < 128) {
    const std::string& descr = parsed->descr;
    const size_t digits = descr.find_last_not_of("0123456789") + 1;
    const double size =
        std::strtod(descr.c_str() + digits, nullptr) *
        (descr.find('U') == std::string::npos ? 1 : 4) *
        static_cast<double>(Shape(parsed->shape).num_elements());
    if (size >= 0 && size <= 4096) elements.resize(static_cast<size_t>(size));
  }
  return start + elements;
}

std::string Deflated(std::string_view bytes) {
  std::string packed(compressBound(bytes.size()), '\0');
  uLongf size = packed.size();
  if (compress2(reinterpret_cast<Bytef*>(packed.data()), &size,
                reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(),
                1) != Z_OK) {
    Fail("zlib cannot compress");
  }
  // Without zlib's own header and checksum.
  return packed.substr(2, size - 6);
}

std::string Word16(size_t value) {
  return std::string(BytesOf(value).substr(0, 2));
}
std::string Word32(size_t value) {
  return std::string(BytesOf(value).substr(0, 4));
}

// The first byte of a name says whether its member is compressed. Each three
// bytes of the first piece are a distance from the end and a new byte there.
std::string NpzFile(InputPieces pieces) {
  std::string members;
  std::string directory;
  size_t count = 0;
  for (size_t i = 1; i + 2 < pieces.size(); i += 3, ++count) {
    std::string& name = pieces[i];
    const bool is_packed = TakeByte(name) % 2 == 1;
    const std::string npy = NpyFile(pieces[i + 1], pieces[i + 2]);
    const std::string stored = is_packed ? Deflated(npy) : npy;
    const uLong crc =
        crc32(0, reinterpret_cast<const Bytef*>(npy.data()), npy.size());
    const std::string common =
        Word16(20) + Word16(0) + Word16(is_packed ? Z_DEFLATED : 0) +
        Word16(0) + Word16(33) + Word32(crc) + Word32(stored.size()) +
        Word32(npy.size()) + Word16(name.size()) + Word16(0);
    directory += Cat("PK\1\2", Word16(20), common, std::string(10, '\0'),
                     Word32(members.size()), name);
    members += Cat("PK\3\4", common, name, stored);
  }
  std::string file =
      Cat(members, directory, "PK\5\6", Word32(0), Word16(count), Word16(count),
          Word32(directory.size()), Word32(members.size()), Word16(0));
  for (std::string& changes = pieces[0]; changes.size() >= 3;) {
    const size_t low = TakeByte(changes);
    const size_t distance =
        (low + 256 * size_t{TakeByte(changes)}) % file.size();
    file.rbegin()[distance] = static_cast<char>(TakeByte(changes));
  }
  return file;
}

void CheckRoundTrips(const NamedArrays& arrays) {
  std::set<std::string> names;
  NamedArrays distinct;
  NamedArrays plain;
  for (const auto& [name, array] : arrays) {
    const absl::StatusOr<std::string> npy = SerializeNpy(array);
    // Strings that are padded to the longest may pass the limit of a tensor.
    if (absl::IsResourceExhausted(npy.status())) return;
    if (!npy.ok()) Fail(npy.status().ToString());
    const absl::StatusOr<Array> again = ParseNpy(*npy);
    if (!again.ok() || !SameBits(*again, array))
      Fail(".npy reads back as another array");
    if (Cat(array).empty()) Fail("an array prints as nothing");

    // Writers refuse a name that recurs, and what their format lacks.
    if (!names.insert(name).second) continue;
    distinct.emplace_back(name, array);
    if (array.dtype() != kString && array.dtype() != kComplex128 &&
        name != "__metadata__") {
      plain.emplace_back(name, array);
    }
  }
  // In the name of a member, libzip takes a control character for a symbol of
  // code page 437. Only .safetensors files give such names.
  if (std::ranges::none_of(names, [](const std::string& name) {
        return std::ranges::any_of(name,
                                   [](char c) { return c >= 0 && c < ' '; });
      })) {
    OrThrow(SaveNpz("out.npz", distinct));
    ExpectSameArrays(LoadArrays("out.npz"), distinct, ".npz");
  }
  OrThrow(SaveSafetensors("out.safetensors", plain));
  ExpectSameArrays(LoadArrays("out.safetensors"), plain, ".safetensors");
}

void ReadWith(const absl::StatusOr<NamedArrays>& arrays) {
  if (IsAccepted(arrays.status())) CheckRoundTrips(*arrays);
}

void ReadAsNpy(std::string_view bytes) {
  const absl::StatusOr<Array> array = ParseNpy(bytes);
  if (IsAccepted(array.status())) CheckRoundTrips({{"x", *array}});
}

void ReadAsText(std::string text) {
  const auto dtype = static_cast<DType>(TakeByte(text) % 25);
  const absl::StatusOr<Array> array = ParseArray(text, dtype);
  if (!IsAccepted(array.status())) return;
  // Printing shortens large arrays, and writes no shape for empty ones. Complex
  // numbers print with a part that the text form does not have.
  if (array->num_elements() == 0 || array->num_elements() > 100 ||
      IsComplex(dtype))
    return;
  const std::string printed = FormatElements(*array);
  const absl::StatusOr<Array> again = ParseArray(printed, dtype);
  if (!again.ok() || FormatElements(*again) != printed) {
    Fail(Cat("the text ", printed, " does not read back: ", again.status()));
  }
}

std::string Input(Mode mode, const InputPieces& pieces) {
  return static_cast<char>(mode) + JoinPieces(pieces);
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  const auto header = [](std::string_view descr, std::string_view order) {
    return Cat('\0', "{'descr': '", descr, "', 'fortran_order': ", order,
               ", 'shape': (2, 3), }");
  };
  for (const char* descr :
       {"<f4", ">c8", "|b1", "|S3", "<U2", ">U1", "<V2", ">i8"}) {
    seeds.push_back(Input(kNpyPieces, {header(descr, "False"), "a"}));
    seeds.push_back(Input(kNpyPieces, {header(descr, "True"), ""}));
  }
  seeds.push_back(
      Input(kNpzPieces, {"", "\2a.npy", header("<f2", "False"), "ab",
                         "\1b/c.npy", header("|S2", "True"), "cd"}));
  for (const auto& [name, array] : SampleArrays()) {
    seeds.push_back(Input(kRaw, {OrThrow(SerializeNpy(array))}));
    seeds.push_back(Input(
        kText, {static_cast<char>(array.dtype()) + FormatElements(array)}));
    if (!SaveSafetensors("seed", {{name, array}, {"again", array}}).ok())
      continue;
    const std::string file = OrThrow(ReadFile("seed"));
    const size_t size = Fixed32At(file);
    seeds.push_back(Input(kSafetensorsPieces,
                          {file.substr(8, size), file.substr(8 + size)}));
    if (array.dtype() == kFloat) seeds.push_back(Input(kRaw, {file}));
  }
  seeds.push_back(
      Input(kSafetensorsPieces, {R"({"__metadata__":{"a":[1.5,null]}})", ""}));
  OrThrow(SaveNpz("seed", {SampleArrays().front()}));
  seeds.push_back(Input(kRaw, {OrThrow(ReadFile("seed"))}));
  return seeds;
}

void RunInput(std::string_view bytes) {
  UseSmallLimits();
  std::string rest(bytes);
  const auto mode = static_cast<Mode>(TakeByte(rest) % kNumModes);
  InputPieces pieces = SplitPieces(rest);
  if (pieces.size() < 2) pieces.emplace_back();
  if (mode == kRaw) {
    ReadAsNpy(rest);
    ReadWith(ParseNpz(rest));
    ReadWith(ParseSafetensors(ByteSource(rest)));
  } else if (mode == kNpyPieces) {
    ReadAsNpy(NpyFile(pieces[0], pieces[1]));
  } else if (mode == kSafetensorsPieces) {
    const std::string file =
        Cat(BytesOf(uint64_t{pieces[0].size()}), pieces[0], pieces[1]);
    ReadWith(ParseSafetensors(ByteSource(file)));
  } else if (mode == kNpzPieces) {
    ReadWith(ParseNpz(NpzFile(pieces)));
  } else {
    ReadAsText(rest);
  }
}

}  // namespace unified::fuzz
