// V2 checkpoints, or bundles: PREFIX.index is a table that says where each
// tensor lies in the shards, PREFIX.data-00000-of-00002 and so on.

#ifndef UNIFIED_API_SRC_FORMATS_CHECKPOINT_BUNDLE_H_
#define UNIFIED_API_SRC_FORMATS_CHECKPOINT_BUNDLE_H_

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "formats/byte_source.h"
#include "formats/checkpoint/reader.h"
#include "formats/checkpoint/sorted_table.h"
#include "formats/checkpoint/tensor_to_save.h"
#include "unified/proto/checkpoint.pb.h"

namespace unified {

std::string IndexPath(const std::string& prefix);
std::string ShardPath(const std::string& prefix, int shard, int num_shards);

struct BundleIndex {
  // The shapes, shards and ranges of the entries are left unchecked.
  static absl::StatusOr<BundleIndex> Parse(const SortedTable& table);
  // Names the file in its errors.
  static absl::StatusOr<BundleIndex> Read(const std::string& path);

  // Adds an entry, or more slices to that of a partitioned tensor.
  absl::Status Add(const std::string& key, proto::BundleEntryProto entry);
  std::string Serialize() const;

  proto::BundleHeaderProto header;
  std::map<std::string, proto::BundleEntryProto, std::less<>> entries;
};

// Opens a shard. Its errors name the file.
using ShardOpener =
    std::function<absl::StatusOr<ByteSource>(int shard, int num_shards)>;

// `prefix` is for messages. A shard that is missing fails only its own tensors.
absl::StatusOr<CheckpointReaderPtr> NewBundleReader(std::string_view prefix,
                                                    BundleIndex index,
                                                    ShardOpener open);

// These make missing folders. At every moment, `prefix` is the whole checkpoint
// that was there or the whole new one, if the file system has hard links.
absl::Status WriteBundle(const std::string& prefix,
                         absl::Span<const TensorToSave> tensors);
// The `sources` give up their shards, and are gone if it succeeds.
absl::Status MergeBundles(absl::Span<const std::string> sources,
                          const std::string& prefix);

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_CHECKPOINT_BUNDLE_H_
