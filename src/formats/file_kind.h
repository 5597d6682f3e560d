// Telling what a file is by its content, to choose a reader or to explain why
// the file was refused.

#ifndef UNIFIED_API_SRC_FORMATS_FILE_KIND_H_
#define UNIFIED_API_SRC_FORMATS_FILE_KIND_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace unified {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";
// Ends the index of a checkpoint, and a V1 checkpoint.
inline constexpr std::string_view kTableMagic =
    "\x57\xfb\x80\x8b\x24\x75\x47\xdb";

enum class FileKind : uint8_t {
  // Among these are GraphDefs, FunctionDefs and MetaGraphs, which have no mark.
  kUnknown,
  kEmpty,
  // saved_model.pb or saved_model.pbtxt.
  kSavedModel,
  // The index of a V2 checkpoint, or a V1 checkpoint.
  kCheckpoint,
  // The file named "checkpoint", which tells the latest one.
  kCheckpointState,
  kNpy,
  kNpz,
  kSafetensors,
  // The library reads none of the rest.
  kZip,
  kKeras,
  kHdf5,
  kTfLite,
  kOnnx,
  kPyTorch,
  kGguf,
  kLfsPointer,
  kGzip,
  kProgram,
  kWebPage,
  kUtf16Text,
};

FileKind KindOf(std::string_view bytes);
// Reads only the two ends. A pipe or a device is left unread, and is kUnknown.
absl::StatusOr<FileKind> KindOfFile(const std::string& path);

// Whether `bytes` start as any zip archive does, such as a .npz file.
bool IsZip(std::string_view bytes);

// What `bytes` plainly are, as in "a zip archive", with what to do about it; ""
// if nothing gives that away.
std::string_view RecognizeFile(std::string_view bytes);

// Says that `bytes` are not a `wanted`, and what they are if that is plain.
absl::Status NotA(std::string_view wanted, std::string_view bytes);

// For a reader of `kind` that has failed: NotA if `bytes` are plainly something
// else, and otherwise `failure`.
absl::Status Explain(const absl::Status& failure, std::string_view wanted,
                     FileKind kind, std::string_view bytes);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_FILE_KIND_H_
