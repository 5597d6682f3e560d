#include "formats/file_kind.h"

#include <cstddef>

#include "core/status.h"

namespace unified {
namespace {

struct Signature {
  size_t offset;
  std::string_view bytes;
  std::string_view kind;
};

constexpr Signature kSignatures[] = {
    {0, kNpyMagic, "a NumPy array (.npy)"},
    {0, "version https://git-lfs", "a Git LFS pointer (run `git lfs pull`)"},
    {0, "\x89HDF\r\n", "an HDF5 file, such as a Keras .h5 model"},
    {1, {"\0\0\0TFL3", 7}, "a TensorFlow Lite model"},
    {0, "\x08\x01\x12", "part of a SavedModel"},
    {0, "\x1f\x8b\x08", "a gzip archive (unpack it first)"},
    {0, "\177ELF", "a program or a shared library"},
    {0, "<!DOCTYPE html", "a web page"},
    {0, "<!doctype html", "a web page"},
};

}  // namespace

bool IsZip(std::string_view bytes) {
  return bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6");
}

std::string_view RecognizeFile(std::string_view bytes) {
  if (bytes.empty()) return "empty";
  if (IsZip(bytes)) return "a zip archive, such as a .npz or .keras file";
  // It starts with its version, where a GraphDef has no number.
  if (bytes.size() > 2 && bytes[0] == '\x08' && bytes[1] > 2 && bytes[1] < 32 &&
      bytes[2] == '\x12') {
    return "an ONNX model";
  }
  for (const Signature& signature : kSignatures) {
    if (bytes.size() > signature.offset &&
        bytes.substr(signature.offset).starts_with(signature.bytes)) {
      return signature.kind;
    }
  }
  return "";
}

absl::Status NotA(std::string_view wanted, std::string_view bytes) {
  const std::string_view kind = RecognizeFile(bytes);
  return InvalidArgument("it is not a ", wanted, kind.empty() ? "" : ": it is ",
                         kind);
}

}  // namespace unified
