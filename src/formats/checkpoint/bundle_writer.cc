#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <charconv>
#include <cstdio>
#include <deque>
#include <map>
#include <new>
#include <set>
#include <utility>

#include "core/status.h"
#include "formats/checkpoint/bundle.h"
#include "formats/checkpoint/checksum.h"
#include "formats/checkpoint/coding.h"
#include "formats/file.h"
#include "formats/folder.h"
#include "graph/proto/tensor_proto.h"

namespace unified {
namespace {

using Entry = proto::BundleEntryProto;

// Lays out the one shard of a new bundle. Numbers are not copied.
class ShardBuilder {
 public:
  const std::vector<std::string_view>& pieces() const { return pieces_; }

  Entry Add(const Array& value) {
    uint32_t crc = 0;
    std::string_view bytes;
    if (value.dtype() == kString) {
      bytes = encoded_.emplace_back(Encode(value.values<std::string>(), crc));
    } else {
      bytes = {static_cast<const char*>(value.data()), value.byte_size()};
      crc = Crc32c(bytes);
    }
    Entry entry;
    entry.set_dtype(DTypeToProto(value.dtype()));
    ShapeToProto(value.shape(), *entry.mutable_shape());
    entry.set_offset(size_);
    entry.set_size(std::ssize(bytes));
    entry.set_crc32c(MaskedCrc(crc));
    pieces_.push_back(bytes);
    size_ += entry.size();
    return entry;
  }

 private:
  // See ReadStrings.
  static std::string Encode(absl::Span<const std::string> strings,
                            uint32_t& crc) {
    std::string bytes;
    for (const std::string& text : strings) {
      const uint64_t length = text.size();
      AppendVarint(length, bytes);
      crc = Crc32c(BytesOf(length).substr(0, length >> 32 == 0 ? 4 : 8), crc);
    }
    const size_t lengths_end = bytes.size();
    bytes += BytesOf(MaskedCrc(crc));
    for (const std::string& text : strings) bytes += text;
    crc = Crc32c(std::string_view(bytes).substr(lengths_end), crc);
    return bytes;
  }

  std::vector<std::string_view> pieces_;
  std::deque<std::string> encoded_;
  int64_t size_ = 0;
};

absl::Status AddTensor(const TensorToSave& tensor, ShardBuilder& shard,
                       BundleIndex& index) {
  UNIFIED_RETURN_IF_ERROR(tensor.Check());
  const std::string name(tensor.name);
  if (!tensor.slice || tensor.slice->shape == tensor.value.shape()) {
    return index.Add(name, shard.Add(tensor.value));
  }
  Entry whole;
  whole.set_dtype(DTypeToProto(tensor.value.dtype()));
  ShapeToProto(tensor.slice->shape, *whole.mutable_shape());
  *whole.add_slices() = tensor.slice->extents;
  UNIFIED_RETURN_IF_ERROR(index.Add(name, std::move(whole)));
  return index.Add(tensor.slice->Key(name), shard.Add(tensor.value));
}

// Removes the shards that belong to an index of `num_shards`. It goes by the
// folder, since a damaged index may claim any number.
void RemoveShards(const std::string& prefix, int num_shards) {
  const std::string folder = FolderOf(prefix);
  const size_t number_at = prefix.size() + std::string_view(".data-").size();
  for (const std::string& name :
       ListFolder(folder).value_or(std::vector<std::string>())) {
    const std::string path = folder + name;
    int shard = 0;
    if (path.size() <= number_at) continue;
    std::from_chars(path.data() + number_at, path.data() + path.size(), shard);
    if (path == ShardPath(prefix, shard, num_shards)) unlink(path.c_str());
  }
}

// Gives each of `shards` a second name, as shard of `num_shards`. Returns false
// if the file system cannot.
absl::StatusOr<bool> LinkShards(absl::Span<const std::string> shards,
                                const std::string& prefix, int num_shards) {
  for (int i = 0; i < std::ssize(shards); ++i) {
    const std::string name = ShardPath(prefix, i, num_shards);
    unlink(name.c_str());
    if (link(shards[i].c_str(), name.c_str()) == 0) continue;
    if (MeansUnsupported(errno)) return false;
    return SystemError(errno);
  }
  SyncFolder(FolderOf(prefix));
  return true;
}

// How many shards the bundle at `prefix` has; 0 if it has no sound index. A
// failure to read is not taken for that, lest a sound bundle be overwritten.
absl::StatusOr<int> CountLiveShards(const std::string& prefix) {
  const absl::StatusOr<std::string> bytes = ReadRegularFile(IndexPath(prefix));
  if (absl::IsNotFound(bytes.status())) return 0;
  UNIFIED_RETURN_IF_ERROR(bytes.status());
  const absl::StatusOr<SortedTable> table =
      SortedTable::Open(ByteSource(*bytes));
  const absl::StatusOr<BundleIndex> index =
      table.ok() ? BundleIndex::Parse(*table) : table.status();
  return index.ok() ? index->header.num_shards() : 0;
}

// Only the index can be replaced in one step, and the names of the shards
// follow from their number. If those names are the old bundle's too, an interim
// index first claims one shard more, which frees them. Nothing refers to that
// shard, so TensorFlow reads such a bundle as well.
//
// `live_count` follows the number that the index on the disk claims.
absl::Status SwitchBundle(const std::string& prefix, BundleIndex index,
                          absl::Span<const std::string> shards,
                          int& live_count) {
  const std::string index_path = IndexPath(prefix);
  const int count = static_cast<int>(shards.size());
  index.header.set_num_shards(count);
  UNIFIED_ASSIGN_OR_RETURN(
      TemporaryFile final_index,
      TemporaryFile::Beside(index_path, {index.Serialize()}));
  if (count > 0 && live_count == count) {
    index.header.set_num_shards(count + 1);
    UNIFIED_ASSIGN_OR_RETURN(
        TemporaryFile interim_index,
        TemporaryFile::Beside(index_path, {index.Serialize()}));
    UNIFIED_ASSIGN_OR_RETURN(const bool is_linked,
                             LinkShards(shards, prefix, count + 1));
    if (is_linked) {
      UNIFIED_RETURN_IF_ERROR(interim_index.MoveTo(index_path));
      live_count = count + 1;
    }
  }
  for (int i = 0; i < count; ++i) {
    if (rename(shards[i].c_str(), ShardPath(prefix, i, count).c_str()) != 0) {
      return SystemError(errno);
    }
  }
  SyncFolder(FolderOf(prefix));
  UNIFIED_RETURN_IF_ERROR(final_index.MoveTo(index_path));
  live_count = count;
  return absl::OkStatus();
}

// Makes the files `shards` and `index` the bundle at `prefix`. Whether or not
// that succeeds, only the shards of the index that is there then remain.
absl::Status Install(const std::string& prefix, BundleIndex index,
                     absl::Span<const std::string> shards) {
  UNIFIED_ASSIGN_OR_RETURN(const int old_count, CountLiveShards(prefix));
  int live_count = old_count;
  absl::Status status =
      SwitchBundle(prefix, std::move(index), shards, live_count);
  const int count = static_cast<int>(shards.size());
  for (const int used : std::set{old_count, count, count + 1}) {
    if (used > 0 && used != live_count) RemoveShards(prefix, used);
  }
  return status;
}

absl::Status PrepareFolder(const std::string& prefix) {
  UNIFIED_RETURN_IF_ERROR(CheckPath(prefix));
  if (prefix.empty()) return InvalidArgument("the prefix is empty");
  return MakeFolders(FolderOf(prefix));
}

absl::Status Write(const std::string& prefix,
                   absl::Span<const TensorToSave> tensors) try {
  BundleIndex index;
  index.header.mutable_version()->set_producer(kCheckpointVersion);
  ShardBuilder shard;
  for (const TensorToSave& tensor : tensors) {
    UNIFIED_RETURN_IF_ERROR(AddTensor(tensor, shard, index));
  }
  UNIFIED_RETURN_IF_ERROR(PrepareFolder(prefix));
  UNIFIED_ASSIGN_OR_RETURN(
      const TemporaryFile file,
      TemporaryFile::Beside(ShardPath(prefix, 0, 1), shard.pieces()));
  return Install(prefix, std::move(index), {file.path()});
} catch (const std::bad_alloc&) {
  return TooLargeForMemory();
}

bool IsSameFile(const std::string& a, const std::string& b) {
  struct stat first;
  struct stat second;
  return lstat(a.c_str(), &first) == 0 && lstat(b.c_str(), &second) == 0 &&
         first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

// Adds the entries of the bundle at `source`, and the shards that they are in.
absl::Status AddBundle(const std::string& source, BundleIndex part,
                       BundleIndex& merged, std::vector<std::string>& shards) {
  std::map<int, int> new_ids;
  for (auto& [key, entry] : part.entries) {
    if (entry.slices().empty()) {
      const auto [id, is_new] =
          new_ids.try_emplace(entry.shard_id(), shards.size());
      if (is_new) {
        const std::string& path = shards.emplace_back(
            ShardPath(source, entry.shard_id(), part.header.num_shards()));
        UNIFIED_RETURN_IF_ERROR(
            WhileReading(path, ByteSource::Open(path).status()));
      }
      entry.set_shard_id(id->second);
    }
    UNIFIED_RETURN_IF_ERROR(merged.Add(key, std::move(entry)));
  }
  return absl::OkStatus();
}

absl::Status Merge(absl::Span<const std::string> sources,
                   const std::string& prefix) {
  if (sources.empty()) return InvalidArgument("there is nothing to merge");
  BundleIndex merged;
  std::vector<std::string> shards;
  std::vector<int> counts;
  for (const std::string& source : sources) {
    if (IsSameFile(IndexPath(source), IndexPath(prefix))) {
      return InvalidArgument("it is also one of the checkpoints to merge");
    }
    UNIFIED_ASSIGN_OR_RETURN(BundleIndex part,
                             BundleIndex::Read(IndexPath(source)));
    if (counts.empty()) merged.header = part.header;
    if (part.header.endianness() != merged.header.endianness()) {
      return InvalidArgument(Quoted(source), " and ", Quoted(sources.front()),
                             " differ in their byte order");
    }
    counts.push_back(part.header.num_shards());
    UNIFIED_RETURN_IF_ERROR(AddBundle(source, std::move(part), merged, shards));
  }
  UNIFIED_RETURN_IF_ERROR(PrepareFolder(prefix));
  UNIFIED_RETURN_IF_ERROR(Install(prefix, std::move(merged), shards));
  for (size_t i = 0; i < sources.size(); ++i) {
    unlink(IndexPath(sources[i]).c_str());
    RemoveShards(sources[i], counts[i]);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status WriteBundle(const std::string& prefix,
                         absl::Span<const TensorToSave> tensors) {
  return Annotate(Write(prefix, tensors),
                  Cat("cannot write the checkpoint ", Quoted(prefix)));
}

absl::Status MergeBundles(absl::Span<const std::string> sources,
                          const std::string& prefix) {
  return Annotate(Merge(sources, prefix),
                  Cat("cannot write the checkpoint ", Quoted(prefix)));
}

}  // namespace unified
