#include "formats/byte_source.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <exception>

#include "core/status.h"

namespace unified {

absl::StatusOr<ByteSource> ByteSource::Open(const std::string& path) {
  UNIFIED_RETURN_IF_ERROR(CheckPath(path));
  // Merely opening a pipe or a device may disturb it.
  struct stat info;
  if (stat(path.c_str(), &info) != 0) return SystemError(errno);
  if (S_ISDIR(info.st_mode)) return InvalidArgument("it is a folder");
  if (!S_ISREG(info.st_mode))
    return InvalidArgument("it is a pipe or a device");
  ByteSource source("");
  source.file_ = std::make_shared<const Descriptor>(path);
  if (!source.file_->is_open() || fstat(source.file_->number(), &info) != 0) {
    return SystemError(errno);
  }
  source.size_ = info.st_size;
  return source;
}

absl::Status ByteSource::CheckRange(uint64_t offset, uint64_t size) const {
  if (offset <= size_ && size <= size_ - offset) return absl::OkStatus();
  return absl::DataLossError(Cat("it is truncated: it has ",
                                 Count(size_, "byte"), ", but should have ",
                                 size, " from byte ", offset, " on"));
}

absl::Status ByteSource::ReadInto(uint64_t offset, size_t size,
                                  void* out) const {
  UNIFIED_RETURN_IF_ERROR(CheckRange(offset, size));
  char* const to = static_cast<char*>(out);
  if (file_ == nullptr) {
    bytes_.copy(to, size, offset);
    return absl::OkStatus();
  }
  for (size_t done = 0; done < size;) {
    const ssize_t count = pread(file_->number(), to + done, size - done,
                                static_cast<off_t>(offset + done));
    if (count > 0) {
      done += count;
    } else if (count == 0) {
      return absl::DataLossError("it was truncated after it was opened");
    } else if (errno != EINTR) {
      return SystemError(errno);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> ByteSource::Read(uint64_t offset,
                                             uint64_t size) const {
  UNIFIED_RETURN_IF_ERROR(CheckRange(offset, size));
  std::string bytes;
  try {
    bytes.resize(size);
  } catch (const std::exception&) {
    return TooLargeForMemory();
  }
  UNIFIED_RETURN_IF_ERROR(ReadInto(offset, size, bytes.data()));
  return bytes;
}

absl::StatusOr<std::string> ByteSource::Ends() const {
  constexpr uint64_t kEach = 1 << 16;
  if (size_ <= 2 * kEach) return Read(0, size_);
  UNIFIED_ASSIGN_OR_RETURN(const std::string start, Read(0, kEach));
  UNIFIED_ASSIGN_OR_RETURN(const std::string end, Read(size_ - kEach, kEach));
  return start + end;
}

void SettleElements(DType dtype, bool is_big_endian, int64_t count,
                    void* data) {
  char* const begin = static_cast<char*>(data);
  char* const end = begin + count * ElementSize(dtype);
  if (dtype == kBool) {
    // A bool with other bits than those of 0 and 1 is undefined in C++.
    std::transform(begin, end, begin, [](char byte) { return byte != 0; });
  } else if (is_big_endian) {
    const size_t word = ElementSize(dtype) / (IsComplex(dtype) ? 2 : 1);
    for (char* at = begin; at != end; at += word) std::reverse(at, at + word);
  }
}

}  // namespace unified
