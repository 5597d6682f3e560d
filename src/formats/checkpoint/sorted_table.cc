#include "formats/checkpoint/sorted_table.h"

#include <snappy.h>

#include <algorithm>
#include <mutex>
#include <new>
#include <utility>

#include "absl/functional/function_ref.h"
#include "core/status.h"
#include "formats/checkpoint/checksum.h"
#include "formats/checkpoint/coding.h"
#include "formats/file_kind.h"

namespace unified {
namespace {

// Two block handles, padded, and the magic number.
constexpr size_t kFooterSize = 48;
// After each block: how it is compressed, and its checksum.
constexpr size_t kTrailerSize = 5;
constexpr char kUncompressed = 0;
constexpr char kSnappy = 1;
// A key is stored as what it adds to the one before, except for every so many.
constexpr int kRestartInterval = 16;

template <typename... Args>
absl::Status Damaged(const Args&... args) {
  return absl::DataLossError(Cat("it is damaged: ", args...));
}

struct BlockHandle {
  uint64_t offset;
  uint64_t size;
};

std::optional<BlockHandle> ConsumeHandle(std::string_view& bytes) {
  const std::optional<uint64_t> offset = ConsumeVarint(bytes);
  const std::optional<uint64_t> size = ConsumeVarint(bytes);
  if (!offset || !size) return std::nullopt;
  return BlockHandle{*offset, *size};
}

absl::StatusOr<std::string> Uncompress(std::string_view bytes) try {
  size_t size = 0;
  std::string plain;
  if (snappy::GetUncompressedLength(bytes.data(), bytes.size(), &size) &&
      size / kMostCompression <= bytes.size() &&
      snappy::Uncompress(bytes.data(), bytes.size(), &plain)) {
    return plain;
  }
  return Damaged("a block is not valid Snappy data");
} catch (const std::bad_alloc&) {
  return TooLargeForMemory();
}

absl::StatusOr<std::string> ReadBlock(const ByteSource& source,
                                      BlockHandle handle) {
  UNIFIED_RETURN_IF_ERROR(source.CheckRange(handle.offset, handle.size));
  UNIFIED_ASSIGN_OR_RETURN(
      std::string bytes,
      source.Read(handle.offset, handle.size + kTrailerSize));
  const std::string_view all = bytes;
  if (MaskedCrc(Crc32c(all.substr(0, handle.size + 1))) !=
      Fixed32At(all.substr(handle.size + 1))) {
    return Damaged("the block at byte ", handle.offset,
                   " has a wrong checksum");
  }
  const char compression = all[handle.size];
  bytes.resize(handle.size);
  if (compression == kUncompressed) return bytes;
  if (compression == kSnappy) return Uncompress(bytes);
  return Unimplemented("a block has the unknown compression ",
                       static_cast<int>(compression));
}

using EntryVisitor =
    absl::FunctionRef<void(const std::string&, std::string_view)>;

// `offset` is for messages.
absl::Status VisitEntries(std::string_view block, uint64_t offset,
                          EntryVisitor visit) {
  const auto broken = [&] {
    return Damaged("the block at byte ", offset, " is not well-formed");
  };
  std::string_view rest = block;
  if (rest.size() < 4) return broken();
  const uint64_t restarts = Fixed32At(rest.substr(rest.size() - 4));
  if (4 * restarts + 4 > rest.size()) return broken();
  rest.remove_suffix(4 * restarts + 4);

  // Without restarts, keys could take memory quadratic in the block's size.
  uint64_t key_bytes_left = uint64_t{4} * kRestartInterval * block.size();
  std::string key;
  while (!rest.empty()) {
    const std::optional<uint64_t> shared = ConsumeVarint(rest);
    const std::optional<uint64_t> added = ConsumeVarint(rest);
    const std::optional<uint64_t> size = ConsumeVarint(rest);
    if (!shared || !added || !size || *shared > key.size() ||
        *added > rest.size() || *size > rest.size() - *added ||
        *shared > key_bytes_left) {
      return broken();
    }
    key_bytes_left -= *shared;
    key.resize(*shared);
    key += rest.substr(0, *added);
    visit(key, rest.substr(*added, *size));
    rest.remove_prefix(*added + *size);
  }
  return absl::OkStatus();
}

absl::Status VisitBlock(const ByteSource& source, BlockHandle handle,
                        EntryVisitor visit) {
  UNIFIED_ASSIGN_OR_RETURN(const std::string block, ReadBlock(source, handle));
  return VisitEntries(block, handle.offset, visit);
}

class BlockBuilder {
 public:
  size_t size() const { return bytes_.size(); }

  void Add(std::string_view key, std::string_view value) {
    if (count_++ % kRestartInterval == 0) {
      restarts_.push_back(static_cast<uint32_t>(bytes_.size()));
      last_key_ = {};
    }
    const size_t shared =
        std::ranges::mismatch(key, last_key_).in1 - key.begin();
    AppendVarint(shared, bytes_);
    AppendVarint(key.size() - shared, bytes_);
    AppendVarint(value.size(), bytes_);
    bytes_.append(key.substr(shared)).append(value);
    last_key_ = key;
  }

  // Appends the block to `file`, starts anew, and gives the encoded handle.
  std::string Flush(std::string& file) {
    if (restarts_.empty()) restarts_.push_back(0);
    for (const uint32_t restart : restarts_) bytes_ += BytesOf(restart);
    bytes_ += BytesOf(static_cast<uint32_t>(restarts_.size()));
    std::string handle;
    AppendVarint(file.size(), handle);
    AppendVarint(bytes_.size(), handle);
    bytes_ += kUncompressed;
    file.append(bytes_).append(BytesOf(MaskedCrc(Crc32c(bytes_))));
    *this = {};
    return handle;
  }

 private:
  std::string bytes_;
  std::vector<uint32_t> restarts_;
  std::string_view last_key_;
  int64_t count_ = 0;
};

}  // namespace

// The blocks of many entries that have been read, by their offsets. A block's
// longest value is left out, since that alone may be large in a writer's file.
struct SortedTable::Crowds {
  static constexpr size_t kFewestEntries = 16;
  using Values = std::map<std::string, std::optional<std::string>, std::less<>>;

  std::mutex mutex;
  std::map<uint64_t, Values> blocks;
};

SortedTable::SortedTable(ByteSource source, std::vector<Block> blocks)
    : source_(std::move(source)),
      blocks_(std::move(blocks)),
      crowds_(std::make_shared<Crowds>()) {}

absl::StatusOr<SortedTable> SortedTable::Open(ByteSource source) {
  const uint64_t size = std::min<uint64_t>(kFooterSize, source.size());
  UNIFIED_ASSIGN_OR_RETURN(const std::string footer,
                           source.Read(source.size() - size, size));
  if (size < kFooterSize || !footer.ends_with(kTableMagic)) {
    UNIFIED_ASSIGN_OR_RETURN(const std::string ends, source.Ends());
    const absl::Status status = Explain(
        absl::DataLossError("it is truncated, or is no checkpoint: it does not "
                            "end as one does"),
        "checkpoint", FileKind::kCheckpoint, ends);
    return absl::DataLossError(status.message());
  }
  std::string_view handles = footer;
  ConsumeHandle(handles);  // Of a block for filters, which checkpoints lack.
  const std::optional<BlockHandle> index = ConsumeHandle(handles);
  if (!index) return Damaged("its footer is not well-formed");

  std::vector<Block> blocks;
  bool is_ordered = true;
  uint64_t end = 0;
  UNIFIED_RETURN_IF_ERROR(VisitBlock(
      source, *index, [&](const std::string& key, std::string_view value) {
        const std::optional<BlockHandle> handle = ConsumeHandle(value);
        is_ordered =
            is_ordered && handle && handle->offset >= end &&
            !__builtin_add_overflow(handle->offset, handle->size, &end) &&
            (blocks.empty() || blocks.back().limit < key);
        if (is_ordered) blocks.push_back({key, handle->offset, handle->size});
      }));
  if (!is_ordered) return Damaged("its blocks overlap or are out of order");
  return SortedTable(std::move(source), std::move(blocks));
}

absl::StatusOr<std::optional<std::string>> SortedTable::Find(
    std::string_view key) const {
  const auto block = std::ranges::lower_bound(blocks_, key, {}, &Block::limit);
  std::optional<std::string> found;
  if (block == blocks_.end()) return found;
  std::unique_lock lock(crowds_->mutex);
  const auto kept = crowds_->blocks.find(block->offset);
  const bool is_kept = kept != crowds_->blocks.end();
  if (is_kept) {
    const auto entry = kept->second.find(key);
    if (entry == kept->second.end()) return found;
    if (entry->second) return entry->second;
  }
  lock.unlock();

  UNIFIED_ASSIGN_OR_RETURN(const std::string bytes,
                           ReadBlock(source_, {block->offset, block->size}));
  std::map<std::string, std::string_view> values;
  UNIFIED_RETURN_IF_ERROR(
      VisitEntries(bytes, block->offset,
                   [&](const std::string& other, std::string_view value) {
                     if (other == key) found = value;
                     if (!is_kept)
                       values.insert_or_assign(values.end(), other, value);
                   }));
  if (values.size() < Crowds::kFewestEntries) return found;

  const auto longest = std::ranges::max_element(
      values, {}, [](const auto& entry) { return entry.second.size(); });
  Crowds::Values crowd = {{longest->first, std::nullopt}};
  values.erase(longest);
  for (const auto& [other, value] : values) crowd.emplace(other, value);
  lock.lock();
  crowds_->blocks.emplace(block->offset, std::move(crowd));
  return found;
}

absl::StatusOr<SortedEntries> SortedTable::ReadAll() const {
  SortedEntries entries;
  for (const Block& block : blocks_) {
    UNIFIED_RETURN_IF_ERROR(
        VisitBlock(source_, {block.offset, block.size},
                   [&](const std::string& key, std::string_view value) {
                     entries.emplace_hint(entries.end(), key, value);
                   }));
  }
  return entries;
}

std::string SerializeTable(const SortedEntries& entries) {
  constexpr size_t kBlockSize = 1 << 18;
  std::string file;
  BlockBuilder block;
  BlockBuilder index;
  size_t left = entries.size();
  for (const auto& [key, value] : entries) {
    block.Add(key, value);
    if (--left == 0 || block.size() >= kBlockSize) {
      index.Add(key, block.Flush(file));
    }
  }
  std::string footer = BlockBuilder().Flush(file);
  footer += index.Flush(file);
  footer.resize(kFooterSize - kTableMagic.size());
  file.append(footer).append(kTableMagic);
  return file;
}

}  // namespace unified
