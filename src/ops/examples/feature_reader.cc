#include "ops/examples/feature_reader.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "ops/examples/wire_reader.h"
#include "ops/host_arrays.h"

namespace unified {
namespace {

// The lists that a Feature may hold, as its fields 1 to 3.
constexpr std::array kListTypes = {kString, kFloat, kInt64};

absl::Status Malformed() { return InvalidArgument("its bytes are malformed"); }

std::string DescribeExample(const ExampleBatch& batch, int64_t example) {
  return Cat(
      "example ", example,
      batch.names.empty() ? "" : Cat(" (", Quoted(batch.names[example]), ")"));
}

// Calls `visit` with the key and the value of each entry in a section's map.
bool ForEachEntry(
    std::string_view example, Section section,
    absl::FunctionRef<void(std::string_view, std::string_view)> visit) {
  WireReader sections(example);
  while (sections.Next()) {
    if (!sections.IsSized(static_cast<uint64_t>(section))) continue;
    WireReader entries(sections.bytes());
    while (entries.Next()) {
      if (!entries.IsSized(1)) continue;
      std::string_view key;
      std::string_view value;
      WireReader entry(entries.bytes());
      while (entry.Next()) {
        if (entry.IsSized(1)) key = entry.bytes();
        if (entry.IsSized(2)) value = entry.bytes();
      }
      if (!entry.ok()) return false;
      visit(key, value);
    }
    if (!entries.ok()) return false;
  }
  return sections.ok();
}

}  // namespace

absl::StatusOr<Array> FeatureColumn::Values() const {
  if (dtype_ == kString) return StringVector(strings_);
  if (dtype_ == kInt64) return IntVector(ints_);
  return Array::CopyOf<float>(floats_, {std::ssize(floats_)});
}

// Numbers may be packed into one field, or have a field each.
bool FeatureColumn::AddList(std::string_view list) {
  WireReader items(list);
  while (items.Next()) {
    if (items.number() != 1) continue;
    std::string_view bytes = items.bytes();
    const bool is_sized = items.IsSized(1);
    if (dtype_ == kString) {
      if (!is_sized) return false;
      strings_.push_back(bytes);
    } else if (dtype_ == kFloat) {
      if (is_sized ? bytes.size() % sizeof(float) != 0
                   : items.type() != WireReader::kFixed32) {
        return false;
      }
      const size_t before = floats_.size();
      floats_.resize(before + bytes.size() / sizeof(float));
      bytes.copy(reinterpret_cast<char*>(floats_.data() + before),
                 bytes.size());
    } else {
      if (!is_sized && items.type() != WireReader::kVarint) return false;
      for (uint64_t value = 0; !bytes.empty();) {
        if (!TakeVarint(bytes, value)) return false;
        ints_.push_back(static_cast<int64_t>(value));
      }
    }
  }
  return items.ok();
}

absl::StatusOr<bool> FeatureColumn::AddFeature(std::string_view feature) {
  bool has_list = false;
  WireReader lists(feature);
  while (lists.Next()) {
    if (lists.number() > kListTypes.size()) continue;
    if (lists.type() != WireReader::kSized) return Malformed();
    if (const DType held = kListTypes[lists.number() - 1]; held != dtype_) {
      return InvalidArgument("it holds ", held, ", but ", dtype_, " is wanted");
    }
    if (!AddList(lists.bytes())) return Malformed();
    has_list = true;
  }
  if (!lists.ok()) return Malformed();
  splits_.back().push_back(std::ssize(floats_) + std::ssize(ints_) +
                           std::ssize(strings_));
  return has_list;
}

absl::Status FeatureColumn::Add(const std::string_view* message) {
  const std::string_view bytes = message != nullptr ? *message : "";
  if (splits_.size() == 1) {
    UNIFIED_ASSIGN_OR_RETURN(const bool has_list, AddFeature(bytes));
    is_present_.push_back(has_list);
    return absl::OkStatus();
  }
  WireReader steps(bytes);
  while (steps.Next()) {
    if (steps.IsSized(1))
      UNIFIED_RETURN_IF_ERROR(AddFeature(steps.bytes()).status());
  }
  splits_[0].push_back(std::ssize(splits_[1]) - 1);
  is_present_.push_back(message != nullptr);
  return steps.ok() ? absl::OkStatus() : Malformed();
}

std::string ExampleBatch::Describe(const FeatureColumn& column,
                                   int64_t example) const {
  return Cat(column.splits().size() == 1 ? "feature " : "feature list ",
             Quoted(column.key()), " of ", DescribeExample(*this, example));
}

absl::Status ReadColumns(const ExampleBatch& batch, Section section,
                         absl::Span<FeatureColumn> columns) {
  // Columns with one key share a slot.
  absl::flat_hash_map<std::string_view, size_t> slots;
  std::vector<size_t> slot_of;
  for (const FeatureColumn& column : columns) {
    slot_of.push_back(
        slots.try_emplace(column.key(), slots.size()).first->second);
  }
  std::vector<std::optional<std::string_view>> found;
  const auto note = [&](std::string_view key, std::string_view value) {
    if (const auto slot = slots.find(key); slot != slots.end())
      found[slot->second] = value;
  };
  for (int64_t example = 0; example < std::ssize(batch.serialized); ++example) {
    found.assign(slots.size(), std::nullopt);
    if (!ForEachEntry(batch.serialized[example], section, note)) {
      return InvalidArgument(
          DescribeExample(batch, example),
          " is not a serialized Example or SequenceExample; it starts with ",
          Quoted(batch.serialized[example].substr(0, 32)));
    }
    for (size_t i = 0; i < columns.size(); ++i) {
      const std::optional<std::string_view>& message = found[slot_of[i]];
      const absl::Status status = columns[i].Add(message ? &*message : nullptr);
      if (!status.ok())
        return Annotate(status, batch.Describe(columns[i], example));
    }
  }
  return absl::OkStatus();
}

}  // namespace unified
