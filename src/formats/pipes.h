// Opening a named pipe, which waits for ever if nobody opens its other end.

#ifndef UNIFIED_API_SRC_FORMATS_PIPES_H_
#define UNIFIED_API_SRC_FORMATS_PIPES_H_

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "formats/file.h"

namespace unified {

// These fail if the other end is not open within a second. After that they wait
// as long as it takes.
absl::StatusOr<std::string> ReadPipe(const std::string& path);
// Also takes a device.
absl::Status WritePipe(const std::string& path, Pieces pieces);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_PIPES_H_
