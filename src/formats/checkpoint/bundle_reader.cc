#include <algorithm>
#include <map>
#include <memory>
#include <set>
#include <utility>
#include <vector>

#include "core/status.h"
#include "formats/checkpoint/bundle.h"
#include "formats/checkpoint/checksum.h"
#include "formats/checkpoint/coding.h"
#include "formats/file_kind.h"
#include "graph/proto/tensor_proto.h"

namespace unified {
namespace {

using Entry = proto::BundleEntryProto;

absl::Status CheckCrc(uint32_t crc, uint32_t stored) {
  if (MaskedCrc(crc) == stored) return absl::OkStatus();
  return absl::DataLossError(
      "it is damaged, or belongs to another index: the checksum is wrong");
}

absl::Status ReadNumbers(const ByteSource& shard, const Entry& entry,
                         char* out) {
  // Each chunk is checked while it is still in the cache.
  constexpr int64_t kChunkSize = 1 << 18;
  uint32_t crc = 0;
  for (int64_t done = 0; done < entry.size(); done += kChunkSize) {
    const size_t size = std::min(kChunkSize, entry.size() - done);
    UNIFIED_RETURN_IF_ERROR(
        shard.ReadInto(entry.offset() + done, size, out + done));
    crc = Crc32c({out + done, size}, crc);
  }
  return CheckCrc(crc, entry.crc32c());
}

// The lengths come as varints, then a checksum of them, then all the bytes.
// Checksums take the lengths as words in the writer's byte order.
absl::Status ReadStrings(const ByteSource& shard, const Entry& entry,
                         bool is_big_endian, absl::Span<std::string> strings) {
  UNIFIED_ASSIGN_OR_RETURN(const std::string bytes,
                           shard.Read(entry.offset(), entry.size()));
  absl::Status broken = absl::DataLossError(
      "it is damaged: the lengths of the strings do not fit their bytes");
  std::string_view rest = bytes;
  std::vector<uint64_t> lengths(strings.size());
  uint32_t crc = 0;
  for (uint64_t& length : lengths) {
    const std::optional<uint64_t> value = ConsumeVarint(rest);
    if (!value) return broken;
    length = *value;
    std::string word(BytesOf(length).substr(0, length >> 32 == 0 ? 4 : 8));
    if (is_big_endian) std::ranges::reverse(word);
    crc = Crc32c(word, crc);
  }
  UNIFIED_RETURN_IF_ERROR(CheckCrc(Crc32c(rest, crc), entry.crc32c()));
  if (rest.size() < sizeof(crc)) return broken;
  rest.remove_prefix(sizeof(crc));
  for (size_t i = 0; i < strings.size(); ++i) {
    if (lengths[i] > rest.size()) return broken;
    strings[i] = rest.substr(0, lengths[i]);
    rest.remove_prefix(lengths[i]);
  }
  return rest.empty() ? absl::OkStatus() : broken;
}

absl::Status CheckEntry(const Entry& entry, DType dtype, const Box& box) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape shape, StoredShape(entry.shape()));
  const int64_t count = box.num_elements();
  if (DTypeFromProto(entry.dtype()) == dtype && shape.dims() == box.sizes &&
      entry.offset() >= 0 &&
      (dtype == kString
           ? entry.size() >= count
           : std::cmp_equal(entry.size(), count * ElementSize(dtype)))) {
    return absl::OkStatus();
  }
  return absl::DataLossError(
      Cat("the index is damaged: for ", dtype, Shape(box.sizes), " it has ",
          DTypeFromProto(entry.dtype()), shape, " in ", entry.size(),
          " bytes from byte ", entry.offset()));
}

// No writer lets entries share bytes. If many could, reading them all would
// take memory and time quadratic in the size of the files. A few may, so that a
// damaged entry fails only its own tensor.
absl::Status CheckSharing(const BundleIndex& index) {
  constexpr size_t kMostSharing = 16;
  using Place = std::pair<int, uint64_t>;
  std::vector<Place> starts;
  std::vector<Place> ends;
  for (const auto& [key, entry] : index.entries) {
    if (entry.offset() < 0 || entry.size() <= 0) continue;
    const uint64_t start = entry.offset();
    starts.emplace_back(entry.shard_id(), start);
    ends.emplace_back(entry.shard_id(), start + entry.size());
  }
  std::ranges::sort(starts);
  std::ranges::sort(ends);
  for (size_t i = kMostSharing; i < starts.size(); ++i) {
    if (starts[i] >= ends[i - kMostSharing]) continue;
    return absl::DataLossError(Cat("more than ", kMostSharing,
                                   " entries have byte ", starts[i].second,
                                   " of shard ", starts[i].first));
  }
  return absl::OkStatus();
}

class BundleReader final : public CheckpointReader {
 public:
  BundleReader(std::string_view prefix, BundleIndex index, ShardOpener open)
      : CheckpointReader(prefix),
        prefix_(prefix),
        index_(std::move(index)),
        open_(std::move(open)) {
    // Open files stay what they are if the checkpoint is saved again.
    constexpr int kMostKeptOpen = 64;
    for (int i = 0; i < std::min(num_shards(), kMostKeptOpen); ++i) {
      shards_.push_back(open_(i, num_shards()));
    }
  }

  absl::Status ListTensors() {
    for (const auto& [key, entry] : index_.entries) {
      if (key.starts_with('\0')) continue;
      if (const absl::Status status = List(key, entry); !status.ok()) {
        return absl::DataLossError(Cat(label(), " is damaged: the tensor ",
                                       Quoted(key), ": ", status.message()));
      }
    }
    return Annotate(CheckSharing(index_), Cat(label(), " is damaged"));
  }

 private:
  int num_shards() const { return index_.header.num_shards(); }

  absl::Status List(const std::string& name, const Entry& entry) {
    UNIFIED_ASSIGN_OR_RETURN(const Shape shape, StoredShape(entry.shape()));
    std::vector<Part> parts;
    std::set<std::string_view> keys;
    if (entry.slices().empty()) parts.push_back({Box::Whole(shape), name});
    for (const proto::TensorSliceProto& message : entry.slices()) {
      UNIFIED_ASSIGN_OR_RETURN(const TensorSlice slice,
                               TensorSlice::FromProto(message, shape));
      const auto stored = index_.entries.find(slice.Key(name));
      if (stored == index_.entries.end() ||
          !keys.insert(stored->first).second) {
        return InvalidArgument("its slice ", slice.box,
                               " is missing or is listed twice");
      }
      parts.push_back({slice.box, stored->first});
    }
    Add({DTypeFromProto(entry.dtype()), shape, name}, std::move(parts));
    return absl::OkStatus();
  }

  absl::StatusOr<ByteSource> ShardOf(const Entry& entry) const {
    const int id = entry.shard_id();
    if (id < 0 || id >= num_shards()) {
      return absl::DataLossError(Cat("the index is damaged: it names shard ",
                                     id, " of ", num_shards()));
    }
    return id < std::ssize(shards_) ? shards_[id] : open_(id, num_shards());
  }

  // Names the shard in a failure, and says what it is if it is not a shard.
  absl::Status InShard(const absl::Status& status, const Entry& entry,
                       const ByteSource& shard) const {
    if (status.ok()) return status;
    const std::string name =
        prefix_.empty()
            ? Cat("shard ", entry.shard_id())
            : Quoted(ShardPath(prefix_, entry.shard_id(), num_shards()));
    const std::string ends = shard.Ends().value_or("");
    // Numbers may start like any binary format, but not like these texts.
    const FileKind kind = KindOf(ends);
    if (kind == FileKind::kLfsPointer || kind == FileKind::kWebPage) {
      return absl::DataLossError(Cat(name, " is ", RecognizeFile(ends)));
    }
    return Annotate(status, name);
  }

  absl::Status CheckStored(const Spec& tensor,
                           absl::Span<const Part> parts) const override {
    std::map<int, uint64_t> totals;
    for (const Part& part : parts) {
      const Entry& entry = index_.entries.at(part.key);
      UNIFIED_RETURN_IF_ERROR(CheckEntry(entry, tensor.dtype, part.box));
      UNIFIED_ASSIGN_OR_RETURN(const ByteSource shard, ShardOf(entry));
      UNIFIED_RETURN_IF_ERROR(InShard(
          shard.CheckRange(entry.offset(), entry.size()), entry, shard));
      if ((totals[entry.shard_id()] += entry.size()) > shard.size()) {
        return absl::DataLossError("the index is damaged: slices share bytes");
      }
    }
    return absl::OkStatus();
  }

  absl::Status ReadPart(const Spec& tensor, const Part& part,
                        void* elements) const override {
    const Entry& entry = index_.entries.at(part.key);
    UNIFIED_ASSIGN_OR_RETURN(const ByteSource shard, ShardOf(entry));
    const bool is_big_endian =
        index_.header.endianness() == proto::BundleHeaderProto::BIG;
    const int64_t count = part.box.num_elements();
    if (tensor.dtype == kString) {
      const auto strings =
          absl::MakeSpan(static_cast<std::string*>(elements), count);
      return InShard(ReadStrings(shard, entry, is_big_endian, strings), entry,
                     shard);
    }
    UNIFIED_RETURN_IF_ERROR(InShard(
        ReadNumbers(shard, entry, static_cast<char*>(elements)), entry, shard));
    SettleElements(tensor.dtype, is_big_endian, count, elements);
    return absl::OkStatus();
  }

  std::string prefix_;
  BundleIndex index_;
  ShardOpener open_;
  std::vector<absl::StatusOr<ByteSource>> shards_;
};

}  // namespace

absl::StatusOr<CheckpointReaderPtr> NewBundleReader(std::string_view prefix,
                                                    BundleIndex index,
                                                    ShardOpener open) {
  auto reader =
      std::make_shared<BundleReader>(prefix, std::move(index), std::move(open));
  UNIFIED_RETURN_IF_ERROR(reader->ListTensors());
  return CheckpointReaderPtr(std::move(reader));
}

}  // namespace unified
