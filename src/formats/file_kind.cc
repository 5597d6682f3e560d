#include "formats/file_kind.h"

#include <sys/stat.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "core/status.h"
#include "formats/byte_source.h"
#include "formats/file.h"

namespace unified {
namespace {

using std::string_view_literals::operator""sv;

struct Magic {
  size_t offset;
  std::string_view bytes;
  FileKind kind;
};

constexpr Magic kMagics[] = {
    {0, kNpyMagic, FileKind::kNpy},
    {0, "\x89HDF\r\n", FileKind::kHdf5},
    {1, "\0\0\0TFL3"sv, FileKind::kTfLite},
    {0, "\x08\x01\x12", FileKind::kSavedModel},
    // The header of a bundle's index, for one whose end is missing.
    {0, "\0\0\x06\x08"sv, FileKind::kCheckpoint},
    {0, "\x80\x02\x8a\x0a\x6c\xfc\x9c\x46", FileKind::kPyTorch},
    {0, "GGUF", FileKind::kGguf},
    {0, "\x1f\x8b\x08", FileKind::kGzip},
    {0, "\177ELF", FileKind::kProgram},
    {0, "\xff\xfe", FileKind::kUtf16Text},
    {0, "\xfe\xff", FileKind::kUtf16Text},
};

// How texts start, in any case, after white space and comments.
constexpr std::pair<std::string_view, FileKind> kOpenings[] = {
    {"version https://git-lfs", FileKind::kLfsPointer},
    {"saved_model_schema_version", FileKind::kSavedModel},
    {"meta_graphs", FileKind::kSavedModel},
    {"model_checkpoint_path", FileKind::kCheckpointState},
    {"all_model_checkpoint_paths", FileKind::kCheckpointState},
    {"<!doctype html", FileKind::kWebPage},
    {"<html", FileKind::kWebPage},
};

std::string_view SkipToText(std::string_view bytes) {
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.remove_prefix(3);
  while (!bytes.empty()) {
    if (bytes.front() == '#') {
      bytes.remove_prefix(std::min(bytes.find('\n'), bytes.size()));
    } else if (absl::ascii_isspace(bytes.front())) {
      bytes.remove_prefix(1);
    } else {
      break;
    }
  }
  return bytes;
}

// The first member's name is at the start, and all names are at the end.
FileKind KindOfZip(std::string_view bytes) {
  constexpr size_t kFirstName = 30;
  constexpr size_t kFirstNameSize = 26;
  std::string_view first;
  if (bytes.size() >= kFirstName) {
    uint16_t size = 0;
    std::memcpy(&size, &bytes[kFirstNameSize], sizeof(size));
    first = bytes.substr(kFirstName, size);
  }
  const std::string_view end =
      bytes.substr(bytes.size() - std::min<size_t>(bytes.size(), 4096));
  if (first.ends_with(".npy")) return FileKind::kNpz;
  if (first.ends_with("data.pkl")) return FileKind::kPyTorch;
  if (first == "metadata.json" ||
      end.find("model.weights.") != std::string_view::npos) {
    return FileKind::kKeras;
  }
  return FileKind::kZip;
}

// The size of a JSON object as 64 bits, and then that object.
bool IsSafetensors(std::string_view bytes) {
  return bytes.size() > 8 && bytes.substr(4).starts_with("\0\0\0\0{"sv);
}

// It starts with its version, where a GraphDef has no number, and goes on with
// its producer, domain, own version, description or graph.
bool IsOnnx(std::string_view bytes) {
  return bytes.size() > 2 && bytes[0] == '\x08' && bytes[1] > 2 &&
         bytes[1] < 32 &&
         "\x12\x1a\x22\x28\x32\x3a"sv.find(bytes[2]) != std::string_view::npos;
}

std::string_view Describe(FileKind kind) {
  switch (kind) {
    case FileKind::kUnknown:
      break;
    case FileKind::kEmpty:
      return "empty";
    case FileKind::kSavedModel:
      return "part of a SavedModel";
    case FileKind::kCheckpoint:
      return "part of a checkpoint, which has values but no graph";
    case FileKind::kCheckpointState:
      return "a list of checkpoints";
    case FileKind::kNpy:
      return "a NumPy array (.npy)";
    case FileKind::kNpz:
      return "a zip archive of NumPy arrays (.npz)";
    case FileKind::kSafetensors:
      return "a .safetensors file, which has values but no graph";
    case FileKind::kZip:
      return "a zip archive (unpack it first)";
    case FileKind::kKeras:
      return "a Keras model (.keras); load it in Keras and call "
             "`model.export(folder)` to get a SavedModel";
    case FileKind::kHdf5:
      return "an HDF5 file, such as a Keras .h5 model; load it in Keras and "
             "call `model.export(folder)` to get a SavedModel";
    case FileKind::kTfLite:
      return "a TensorFlow Lite model (.tflite); use the model that it was "
             "converted from";
    case FileKind::kOnnx:
      return "an ONNX model (.onnx); convert it to a SavedModel first";
    case FileKind::kPyTorch:
      return "a PyTorch file; save its tensors as .safetensors";
    case FileKind::kGguf:
      return "a GGUF model";
    case FileKind::kLfsPointer:
      return "a Git LFS pointer (run `git lfs pull`)";
    case FileKind::kGzip:
      return "a gzip archive (unpack it first)";
    case FileKind::kProgram:
      return "a program or a shared library";
    case FileKind::kWebPage:
      return "a web page";
    case FileKind::kUtf16Text:
      return "text in UTF-16 (save it as UTF-8)";
  }
  return "";
}

}  // namespace

bool IsZip(std::string_view bytes) {
  return bytes.starts_with("PK\3\4") || bytes.starts_with("PK\5\6");
}

FileKind KindOf(std::string_view bytes) {
  if (bytes.empty()) return FileKind::kEmpty;
  if (IsZip(bytes)) return KindOfZip(bytes);
  // Before the others, since its first bytes may be any.
  if (IsSafetensors(bytes)) return FileKind::kSafetensors;
  for (const Magic& magic : kMagics) {
    if (bytes.size() > magic.offset &&
        bytes.substr(magic.offset).starts_with(magic.bytes)) {
      return magic.kind;
    }
  }
  if (bytes.ends_with(kTableMagic)) return FileKind::kCheckpoint;
  if (IsOnnx(bytes)) return FileKind::kOnnx;
  // The tags and lengths that start a binary GraphDef may pass for white space,
  // and its first node may have any name.
  if (std::ranges::any_of(bytes.substr(0, 256), [](char c) {
        return absl::ascii_iscntrl(c) && !absl::ascii_isspace(c);
      })) {
    return FileKind::kUnknown;
  }
  const std::string_view text = SkipToText(bytes);
  for (const auto& [opening, kind] : kOpenings) {
    if (absl::StartsWithIgnoreCase({text.data(), text.size()},
                                   {opening.data(), opening.size()})) {
      return kind;
    }
  }
  return FileKind::kUnknown;
}

absl::StatusOr<FileKind> KindOfFile(const std::string& path) {
  struct stat info;
  if (stat(path.c_str(), &info) == 0 && !S_ISREG(info.st_mode) &&
      !S_ISDIR(info.st_mode)) {
    return FileKind::kUnknown;
  }
  UNIFIED_ASSIGN_OR_RETURN(const ByteSource source,
                           WhileReading(path, ByteSource::Open(path)));
  UNIFIED_ASSIGN_OR_RETURN(const std::string ends,
                           WhileReading(path, source.Ends()));
  return KindOf(ends);
}

std::string_view RecognizeFile(std::string_view bytes) {
  return Describe(KindOf(bytes));
}

absl::Status NotA(std::string_view wanted, std::string_view bytes) {
  const std::string_view kind = RecognizeFile(bytes);
  return InvalidArgument("it is not a ", wanted, kind.empty() ? "" : ": it is ",
                         kind);
}

absl::Status Explain(const absl::Status& failure, std::string_view wanted,
                     FileKind kind, std::string_view bytes) {
  if (failure.ok()) return failure;
  const FileKind actual = KindOf(bytes);
  return actual == FileKind::kUnknown || actual == kind ? failure
                                                        : NotA(wanted, bytes);
}

}  // namespace unified
