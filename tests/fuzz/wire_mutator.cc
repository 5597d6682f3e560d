#include "tests/fuzz/wire_mutator.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

namespace unified::fuzz {
namespace {

enum WireType : uint8_t { kVarint, kFixed64, kDelimited, kFixed32 = 5 };

struct Field {
  int type() const { return static_cast<int>(tag & 7); }

  uint64_t tag = 0;
  uint64_t number = 0;
  std::string bytes = {};
  // In place of `bytes`, if those can be read as a message.
  std::vector<Field> fields = {};
};
using Fields = std::vector<Field>;

std::optional<uint64_t> TakeVarint(std::string_view& bytes) {
  uint64_t number = 0;
  for (int shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes[0]);
    bytes.remove_prefix(1);
    number |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return number;
  }
  return std::nullopt;
}

void AppendVarint(uint64_t number, std::string& bytes) {
  for (; number >= 0x80; number >>= 7) {
    bytes += static_cast<char>(number | 0x80);
  }
  bytes += static_cast<char>(number);
}

bool IsPrintable(std::string_view bytes) {
  return std::ranges::all_of(bytes, [](char c) { return c >= ' '; });
}

// Empty unless `bytes` are a message.
Fields ReadFields(std::string_view bytes, int depth) {
  constexpr int kMaxDepth = 24;
  if (depth == kMaxDepth || IsPrintable(bytes)) return {};
  Fields fields;
  while (!bytes.empty()) {
    Field& field = fields.emplace_back(Field{TakeVarint(bytes).value_or(0)});
    std::optional<uint64_t> number;
    if (field.type() == kVarint || field.type() == kDelimited) {
      number = TakeVarint(bytes);
    } else if (field.type() == kFixed64 || field.type() == kFixed32) {
      number = field.type() == kFixed64 ? 8 : 4;
    }
    if (field.tag < 8 || !number) return {};
    field.number = *number;
    if (field.type() == kVarint) continue;
    if (*number > bytes.size()) return {};
    const std::string_view payload = bytes.substr(0, *number);
    bytes.remove_prefix(*number);
    if (field.type() == kDelimited)
      field.fields = ReadFields(payload, depth + 1);
    if (field.fields.empty()) field.bytes = payload;
  }
  return fields;
}

std::string WriteFields(const Fields& fields) {
  std::string bytes;
  for (const Field& field : fields) {
    AppendVarint(field.tag, bytes);
    if (field.type() == kVarint) {
      AppendVarint(field.number, bytes);
      continue;
    }
    const std::string payload = field.bytes + WriteFields(field.fields);
    if (field.type() == kDelimited) AppendVarint(payload.size(), bytes);
    bytes += payload;
  }
  return bytes;
}

struct FieldPlace {
  Fields* siblings;
  int index;
  // Equal for fields that the same tags lead to.
  uint64_t path;
};

void ListFields(Fields& fields, uint64_t path, std::vector<FieldPlace>& all) {
  for (int i = 0; i < std::ssize(fields); ++i) {
    const uint64_t own = path * 1021 + fields[i].tag;
    all.push_back({&fields, i, own});
    ListFields(fields[i].fields, own, all);
  }
}

void ChangeValue(Field& field, const std::vector<FieldPlace>& all, Dice& dice) {
  if (field.type() == kVarint) {
    field.number = dice.OneIn(2) ? dice.EdgeNumber() : dice.Below(32);
  } else if (field.type() != kDelimited) {
    dice.Among(field.bytes) = static_cast<char>(dice.Bits());
  } else if (!field.fields.empty() || dice.OneIn(8)) {
    // A field that the message may lack.
    field.bytes.clear();
    const uint64_t number = 1 + dice.Below(dice.OneIn(4) ? 20 : 8);
    field.fields.push_back(
        {number << 3 | dice.OneOf({kVarint, kDelimited}), dice.Bits() % 4});
  } else if (dice.OneIn(2)) {
    MutateBytes(field.bytes);
  } else {
    // Names refer to each other across a whole file.
    const FieldPlace& other = dice.Among(all);
    field.bytes =
        (*other.siblings)[other.index].bytes + dice.OneOf({"", "", ":0", ":1"});
  }
}

}  // namespace

void MutateBytes(std::string& bytes) {
  const size_t size = bytes.size();
  bytes.resize(size + 24);
  bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size,
                                bytes.size()));
}

void MutateFields(std::string& message, Dice& dice) {
  Fields fields = ReadFields(message, 0);
  if (fields.empty()) return MutateBytes(message);
  std::vector<FieldPlace> all;
  ListFields(fields, 0, all);
  const auto [siblings, index, path] = dice.Among(all);
  Field& field = (*siblings)[index];
  switch (dice.Below(8)) {
    case 0:
      siblings->erase(siblings->begin() + index);
      break;
    case 1:
      siblings->push_back(Field(field));
      break;
    case 2:
      std::iter_swap(&field, &dice.Among(*siblings));
      break;
    case 3:
    case 4: {
      std::erase_if(all, [&](const FieldPlace& p) { return p.path != path; });
      const FieldPlace& peer = dice.Among(all);
      field = Field((*peer.siblings)[peer.index]);
      break;
    }
    default:
      ChangeValue(field, all, dice);
  }
  message = WriteFields(fields);
}

size_t HandBack(const std::string& bytes, uint8_t* data, size_t max_size) {
  if (bytes.size() > max_size) return 0;
  std::ranges::copy(bytes, data);
  return bytes.size();
}

}  // namespace unified::fuzz
