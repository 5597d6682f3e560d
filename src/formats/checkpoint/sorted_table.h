// LevelDB's table format: a sorted map of byte strings, in blocks that have
// checksums and may be compressed with Snappy. The index of a V2 checkpoint is
// such a table, and so is a whole V1 checkpoint.

#ifndef UNIFIED_API_SRC_FORMATS_CHECKPOINT_SORTED_TABLE_H_
#define UNIFIED_API_SRC_FORMATS_CHECKPOINT_SORTED_TABLE_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "formats/byte_source.h"

namespace unified {

using SortedEntries = std::map<std::string, std::string, std::less<>>;

// Snappy cannot make bytes smaller by more than this factor.
inline constexpr uint64_t kMostCompression = 32;

// Damage is DataLoss. Messages do not name the file. Thread-safe.
class SortedTable {
 public:
  static absl::StatusOr<SortedTable> Open(ByteSource source);

  uint64_t file_size() const { return source_.size(); }

  // Reads at most the one block that could have `key`. Finding each key once
  // takes time linear in the size of the file.
  absl::StatusOr<std::optional<std::string>> Find(std::string_view key) const;
  absl::StatusOr<SortedEntries> ReadAll() const;

 private:
  struct Block {
    // Not below any key of this block, and below all of the next.
    std::string limit;
    uint64_t offset;
    uint64_t size;
  };

  struct Crowds;

  SortedTable(ByteSource source, std::vector<Block> blocks);

  ByteSource source_;
  std::vector<Block> blocks_;
  std::shared_ptr<Crowds> crowds_;
};

// The bytes of a table, without compression. A value must be below 2 GB.
std::string SerializeTable(const SortedEntries& entries);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_CHECKPOINT_SORTED_TABLE_H_
