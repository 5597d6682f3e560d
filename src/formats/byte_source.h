// Reading parts of a file, or of bytes in memory, into the memory that is to
// keep them.

#ifndef UNIFIED_API_SRC_FORMATS_BYTE_SOURCE_H_
#define UNIFIED_API_SRC_FORMATS_BYTE_SOURCE_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "formats/file.h"
#include "unified_api/dtype.h"

namespace unified {

// Copies share the open file, and threads may share them. Messages do not name
// the file. It is not mapped, since a mapped file that shrinks ends the
// process.
class ByteSource {
 public:
  // Takes regular files only.
  static absl::StatusOr<ByteSource> Open(const std::string& path);
  // `bytes` must outlive it.
  explicit ByteSource(std::string_view bytes)
      : bytes_(bytes), size_(bytes.size()) {}

  uint64_t size() const { return size_; }

  // DataLoss unless it has these bytes.
  absl::Status CheckRange(uint64_t offset, uint64_t size) const;
  absl::Status ReadInto(uint64_t offset, size_t size, void* out) const;
  absl::StatusOr<std::string> Read(uint64_t offset, uint64_t size) const;

  // Enough of its start and its end for KindOf; all of a small file.
  absl::StatusOr<std::string> Ends() const;

 private:
  std::shared_ptr<const Descriptor> file_;
  std::string_view bytes_;
  uint64_t size_;
};

// Makes `count` numbers of `dtype` fit for use, just after they were read.
void SettleElements(DType dtype, bool is_big_endian, int64_t count, void* data);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_BYTE_SOURCE_H_
