#include <utility>

#include "absl/strings/str_format.h"
#include "core/status.h"
#include "formats/checkpoint/bundle.h"
#include "formats/file.h"

namespace unified {

std::string IndexPath(const std::string& prefix) { return prefix + ".index"; }

std::string ShardPath(const std::string& prefix, int shard, int num_shards) {
  return absl::StrFormat("%s.data-%05d-of-%05d", prefix, shard, num_shards);
}

absl::StatusOr<BundleIndex> BundleIndex::Parse(const SortedTable& table) {
  UNIFIED_ASSIGN_OR_RETURN(const SortedEntries values, table.ReadAll());
  BundleIndex index;
  const auto header = values.find("");
  if (header == values.end() || !index.header.ParseFromString(header->second) ||
      index.header.num_shards() < 0) {
    return absl::DataLossError("it is damaged: it has no valid header");
  }
  UNIFIED_RETURN_IF_ERROR(CheckVersion(index.header.version()));
  for (const auto& [key, value] : values) {
    if (!key.empty() && !index.entries[key].ParseFromString(value)) {
      return absl::DataLossError(
          Cat("it is damaged: the entry ", Quoted(key), " is not well-formed"));
    }
  }
  return index;
}

absl::StatusOr<BundleIndex> BundleIndex::Read(const std::string& path) {
  return WhileReading(path, [&]() -> absl::StatusOr<BundleIndex> {
    UNIFIED_ASSIGN_OR_RETURN(ByteSource source, ByteSource::Open(path));
    UNIFIED_ASSIGN_OR_RETURN(const SortedTable table,
                             SortedTable::Open(std::move(source)));
    return Parse(table);
  }());
}

absl::Status BundleIndex::Add(const std::string& key,
                              proto::BundleEntryProto entry) {
  const auto [place, is_new] = entries.try_emplace(key);
  proto::BundleEntryProto& known = place->second;
  if (is_new) {
    known = std::move(entry);
    return absl::OkStatus();
  }
  if (known.slices().empty() || entry.slices().empty()) {
    return key.starts_with('\0')
               ? InvalidArgument("one slice of a tensor is given twice")
               : InvalidArgument("two tensors are named ", Quoted(key));
  }
  if (known.dtype() != entry.dtype() ||
      known.shape().SerializeAsString() != entry.shape().SerializeAsString()) {
    return InvalidArgument("the slices of ", Quoted(key),
                           " differ in their dtype or in the whole shape");
  }
  known.mutable_slices()->MergeFrom(entry.slices());
  return absl::OkStatus();
}

std::string BundleIndex::Serialize() const {
  SortedEntries values = {{"", header.SerializeAsString()}};
  for (const auto& [key, entry] : entries) {
    values.emplace_hint(values.end(), key, entry.SerializeAsString());
  }
  return SerializeTable(values);
}

}  // namespace unified
