#include "tests/fuzz/checkpoint/tables.h"

#include <snappy.h>

#include <algorithm>
#include <cstdint>
#include <optional>

#include "formats/checkpoint/checksum.h"
#include "formats/checkpoint/coding.h"
#include "formats/checkpoint/reader.h"
#include "formats/checkpoint/slice.h"
#include "formats/checkpoint/sorted_table.h"
#include "formats/file_kind.h"
#include "graph/proto/tensor_proto.h"
#include "tests/fuzz/file_inputs.h"

namespace unified::fuzz {
namespace {

// Gives the block's handle.
std::string AppendBlock(std::string block, unsigned flags, std::string& file) {
  if ((flags & kCompress) != 0) {
    const std::string plain = block;
    snappy::Compress(plain.data(), plain.size(), &block);
  }
  std::string handle;
  AppendVarint(file.size(), handle);
  AppendVarint(block.size(), handle);
  block += static_cast<char>((flags & (kCompress | kClaimCompression)) != 0);
  file.append(block).append(BytesOf(MaskedCrc(Crc32c(block))));
  return handle;
}

void SetChecksum(std::string_view shard, bool is_big_endian, bool fit_size,
                 proto::BundleEntryProto& entry) {
  const absl::StatusOr<Shape> shape = StoredShape(entry.shape());
  const DType dtype = DTypeFromProto(entry.dtype());
  if (!shape.ok() || static_cast<uint64_t>(entry.offset()) > shard.size())
    return;
  if (fit_size && dtype != kString) {
    entry.set_size(shape->num_elements() *
                   static_cast<int64_t>(ElementSize(dtype)));
  }
  std::string_view bytes = shard.substr(entry.offset(), entry.size());
  uint32_t crc = 0;
  // The lengths of strings count as words.
  for (int64_t i = 0; dtype == kString && i < shape->num_elements(); ++i) {
    const std::optional<uint64_t> length = ConsumeVarint(bytes);
    if (!length) return;
    std::string word(BytesOf(*length).substr(0, *length >> 32 == 0 ? 4 : 8));
    if (is_big_endian) std::ranges::reverse(word);
    crc = Crc32c(word, crc);
  }
  entry.set_crc32c(MaskedCrc(Crc32c(bytes, crc)));
}

// The key and the box of each slice that fits.
template <typename Slices, typename Visit>
void VisitSlices(std::string_view name, const proto::TensorShapeProto& whole,
                 const Slices& slices, Visit visit) {
  const absl::StatusOr<Shape> shape = StoredShape(whole);
  if (!shape.ok()) return;
  for (const proto::TensorSliceProto& message : slices) {
    const auto slice = TensorSlice::FromProto(message, *shape);
    if (slice.ok()) visit(slice->Key(name), slice->box);
  }
}

void AddBundleSlices(SortedEntries& entries) {
  SortedEntries added;
  for (const auto& [name, value] : entries) {
    proto::BundleEntryProto whole;
    if (name.empty() || !whole.ParseFromString(value)) continue;
    VisitSlices(name, whole.shape(), whole.slices(),
                [&](const std::string& key, const Box& box) {
                  proto::BundleEntryProto part;
                  part.set_dtype(whole.dtype());
                  part.set_size(whole.size());
                  ShapeToProto(Shape(box.sizes), *part.mutable_shape());
                  added[key] = part.SerializeAsString();
                });
  }
  entries.merge(added);
}

void AddOldSlices(const proto::SavedTensorSliceMeta& meta,
                  SortedEntries& entries) {
  for (const proto::SavedSliceMeta& tensor : meta.tensor()) {
    VisitSlices(tensor.name(), tensor.shape(), tensor.slice(),
                [&](const std::string& key, const Box& box) {
                  proto::SavedTensorSlices message;
                  proto::TensorProto& values =
                      *message.mutable_data()->mutable_data();
                  for (int64_t i = 0;
                       i < std::min<int64_t>(box.num_elements(), 64); ++i) {
                    values.add_float_val(static_cast<float>(i));
                    values.add_string_val("s");
                  }
                  entries.emplace(key, message.SerializeAsString());
                });
  }
}

}  // namespace

std::string TableOfBlocks(absl::Span<const std::string> pieces) {
  std::string file;
  std::string index;
  std::string index_handle;
  for (char count = 0; std::string block : pieces) {
    const unsigned flags = TakeByte(block);
    const std::string handle = AppendBlock(block, flags, file);
    if ((flags & kIsIndex) != 0) index_handle = handle;
    // The first block is asked for keys below "\1", as those of slices are.
    count = static_cast<char>(count + 1);
    index += {'\0', '\1', static_cast<char>(handle.size()), count};
    index += handle;
  }
  if (index_handle.empty())
    index_handle = AppendBlock(index.append(4, '\0'), 0, file);
  std::string footer = std::string(2, '\0') + index_handle;
  footer.resize(40);
  return file.append(footer).append(kTableMagic);
}

std::string TableOfEntries(absl::Span<const std::string> pieces,
                           std::string_view shard, bool complete) {
  SortedEntries entries;
  for (size_t i = 0; i + 1 < pieces.size(); i += 2)
    entries[pieces[i]] = pieces[i + 1];
  const std::string first = entries.contains("") ? entries[""] : "";
  if (proto::SavedTensorSlices old;
      old.ParseFromString(first) && old.has_meta()) {
    if (complete) AddOldSlices(old.meta(), entries);
    return SerializeTable(entries);
  }
  if (complete) AddBundleSlices(entries);
  proto::BundleHeaderProto header;
  const bool is_big_endian =
      header.ParseFromString(first) &&
      header.endianness() == proto::BundleHeaderProto::BIG;
  for (auto& [key, value] : entries) {
    proto::BundleEntryProto entry;
    if (key.empty() || !entry.ParseFromString(value)) continue;
    SetChecksum(shard, is_big_endian, complete, entry);
    value = entry.SerializeAsString();
  }
  return SerializeTable(entries);
}

}  // namespace unified::fuzz
