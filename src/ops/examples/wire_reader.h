// Reads the fields of a serialized protocol buffer where they lie. Generated
// classes would copy every feature of an Example, wanted or not.

#ifndef UNIFIED_API_SRC_OPS_EXAMPLES_WIRE_READER_H_
#define UNIFIED_API_SRC_OPS_EXAMPLES_WIRE_READER_H_

#include <cstdint>
#include <string_view>

namespace unified {

// Removes a varint from the front of `bytes`, if there is one.
inline bool TakeVarint(std::string_view& bytes, uint64_t& value) {
  value = 0;
  for (unsigned shift = 0; shift < 64 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    value |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80U) return true;
  }
  return false;
}

class WireReader {
 public:
  enum Type : uint8_t { kVarint = 0, kFixed64 = 1, kSized = 2, kFixed32 = 5 };

  explicit WireReader(std::string_view message) : rest_(message) {}

  // Goes to the next field. False at the end, and for malformed bytes.
  bool Next() {
    if (rest_.empty()) return false;
    ok_ = ReadField();
    return ok_;
  }
  // False once malformed bytes have been met.
  bool ok() const { return ok_; }

  uint64_t number() const { return tag_ >> 3U; }
  uint64_t type() const { return tag_ & 7U; }
  // Whether it is that field, and holds a message or a string.
  bool IsSized(uint64_t field) const {
    return number() == field && type() == kSized;
  }
  // The encoded value, without a size.
  std::string_view bytes() const { return bytes_; }

 private:
  bool ReadField() {
    if (!TakeVarint(rest_, tag_) || number() == 0) return false;
    uint64_t size = type() == kFixed32 ? 4 : 8;
    if (type() == kVarint) {
      std::string_view after = rest_;
      if (!TakeVarint(after, size)) return false;
      size = rest_.size() - after.size();
    } else if (type() == kSized) {
      if (!TakeVarint(rest_, size)) return false;
    } else if (type() != kFixed32 && type() != kFixed64) {
      return false;
    }
    if (size > rest_.size()) return false;
    bytes_ = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return true;
  }

  std::string_view rest_;
  std::string_view bytes_;
  uint64_t tag_ = 0;
  bool ok_ = true;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_EXAMPLES_WIRE_READER_H_
