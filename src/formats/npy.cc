#include "formats/npy.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <cstring>

#include "core/exceptions.h"
#include "core/memory/memory_charge.h"
#include "core/shapes.h"
#include "core/status.h"
#include "formats/byte_source.h"
#include "formats/file.h"
#include "formats/npy_header.h"
#include "unified_api/numpy.h"

namespace unified {
namespace {

static_assert(std::endian::native == std::endian::little);

// NumPy's letter for the kind of each dtype; the size in bytes follows it.
constexpr std::pair<char, DType> kKinds[] = {
    {'b', kBool},     {'i', kInt8},      {'i', kInt16},     {'i', kInt32},
    {'i', kInt64},    {'u', kUInt8},     {'u', kUInt16},    {'u', kUInt32},
    {'u', kUInt64},   {'f', kHalf},      {'f', kFloat},     {'f', kDouble},
    {'V', kBFloat16}, {'c', kComplex64}, {'c', kComplex128}};

// How the elements lie in a file.
struct ItemFormat {
  DType dtype;
  size_t item_size;
  // An item is made of words of this size, each in the file's byte order.
  size_t word_size;
  bool is_big_endian;
};

absl::StatusOr<ItemFormat> ParseDescr(std::string_view descr) {
  std::string_view rest = descr;
  const bool is_big_endian = rest.starts_with('>');
  if (rest.find_first_of("<>|=") == 0) rest.remove_prefix(1);
  if (rest.starts_with('O')) {
    return InvalidArgument(
        "it holds pickled Python objects; save numbers of one shape, or "
        "strings after `.astype(bytes)`");
  }
  uint32_t count = 0;
  const char* const end = rest.data() + rest.size();
  if (!rest.empty() &&
      std::from_chars(rest.data() + 1, end, count).ptr == end && count > 0) {
    const size_t size = count;
    if (rest[0] == 'S') return ItemFormat{kString, size, 1, false};
    if (rest[0] == 'U') return ItemFormat{kString, 4 * size, 4, is_big_endian};
    for (const auto& [kind, dtype] : kKinds) {
      if (kind != rest[0] || ElementSize(dtype) != size) continue;
      return ItemFormat{dtype, size, IsComplex(dtype) ? size / 2 : size,
                        is_big_endian};
    }
  }
  return InvalidArgument("tensors cannot hold its dtype, ", Quoted(descr));
}

absl::Status CheckDataSize(const Shape& shape, const ItemFormat& storage,
                           size_t available) {
  size_t needed = 0;
  if (!CheckShape(shape).ok() ||
      __builtin_mul_overflow(shape.num_elements(), storage.item_size,
                             &needed)) {
    return InvalidArgument("its shape is too large: ", shape);
  }
  if (needed == available) return absl::OkStatus();
  return InvalidArgument(
      available < needed ? "it is truncated: " : "it is too long: ",
      storage.dtype, shape, " takes ", Count(needed, "byte"), ", and it has ",
      available);
}

// Copies items that lie with the first axis fastest into row-major order.
void CopyFromFortranOrder(const char* from, const Shape& shape,
                          size_t item_size, char* to) {
  Dims strides(shape.rank());
  Dims index(shape.rank(), 0);
  auto stride = static_cast<int64_t>(item_size);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    strides[axis] = stride;
    stride *= shape[axis];
  }
  int64_t offset = 0;
  for (int64_t left = shape.num_elements(); left > 0; --left, to += item_size) {
    std::memcpy(to, from + offset, item_size);
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      offset += strides[axis];
      if (++index[axis] < shape[axis]) break;
      offset -= strides[axis] * shape[axis];
      index[axis] = 0;
    }
  }
}

// Copies `data`, which is not empty, into row-major order and native words.
void CopyItems(std::string_view data, const NpyHeader& header,
               const ItemFormat& storage, char* to) {
  if (header.fortran_order) {
    CopyFromFortranOrder(data.data(), Shape(header.shape), storage.item_size,
                         to);
  } else {
    std::memcpy(to, data.data(), data.size());
  }
  const bool is_text = storage.dtype == kString;
  const DType unit = !is_text                 ? storage.dtype
                     : storage.word_size == 1 ? kUInt8
                                              : kUInt32;
  SettleElements(unit, storage.is_big_endian,
                 static_cast<int64_t>(data.size() / ElementSize(unit)), to);
}

absl::StatusOr<std::string> Utf8FromUtf32(std::string_view words) {
  std::string text;
  for (size_t at = 0; at < words.size(); at += 4) {
    uint32_t code = 0;
    std::memcpy(&code, words.data() + at, 4);
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) {
      return InvalidArgument("a string holds ", code,
                             ", which is not a Unicode character");
    }
    constexpr uint8_t kLeads[] = {0x00, 0xc0, 0xe0, 0xf0};
    const int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    text += static_cast<char>(kLeads[more] | code >> (6 * more));
    for (int i = more - 1; i >= 0; --i) {
      text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
    }
  }
  return text;
}

// Each item is padded with zeros to the same size.
absl::Status DecodeStrings(std::string_view items, const ItemFormat& storage,
                           absl::Span<std::string> strings) {
  for (std::string& text : strings) {
    const std::string_view item = items.substr(0, storage.item_size);
    items.remove_prefix(storage.item_size);
    if (storage.word_size == 1) {
      text = item;
    } else {
      UNIFIED_ASSIGN_OR_RETURN(text, Utf8FromUtf32(item));
    }
    text.erase(text.find_last_not_of('\0') + 1);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> SerializeStrings(const Array& array) {
  size_t width = 1;
  for (const std::string& text : array.values<std::string>()) {
    if (text.ends_with('\0')) {
      return InvalidArgument("NumPy would drop the null byte that ends ",
                             Quoted(text));
    }
    width = std::max(width, text.size());
  }
  UNIFIED_RETURN_IF_ERROR(CheckRoomFor(
      array.num_elements(), width, "the strings, each padded to the longest"));
  std::string bytes = FormatNpyHeader(
      {.descr = Cat("|S", width), .shape = array.shape().dims()});
  bytes.reserve(bytes.size() + array.num_elements() * width);
  for (const std::string& text : array.values<std::string>()) {
    bytes.append(text).append(width - text.size(), '\0');
  }
  return bytes;
}

}  // namespace

absl::StatusOr<Array> ParseNpy(std::string_view bytes) try {
  UNIFIED_ASSIGN_OR_RETURN(const NpyHeader header, ConsumeNpyHeader(bytes));
  UNIFIED_ASSIGN_OR_RETURN(const ItemFormat storage, ParseDescr(header.descr));
  const Shape shape(header.shape);
  UNIFIED_RETURN_IF_ERROR(CheckDataSize(shape, storage, bytes.size()));
  UNIFIED_ASSIGN_OR_RETURN(Array array, Array::Allocate(storage.dtype, shape));
  if (bytes.empty()) return array;
  if (storage.dtype == kString) {
    std::string items(bytes.size(), '\0');
    CopyItems(bytes, header, storage, items.data());
    UNIFIED_RETURN_IF_ERROR(
        DecodeStrings(items, storage, array.mutable_values<std::string>()));
  } else {
    CopyItems(bytes, header, storage, static_cast<char*>(array.mutable_data()));
  }
  return array;
} catch (const std::bad_alloc&) {
  return TooLargeForMemory();
}

absl::StatusOr<std::string> SerializeNpy(const Array& array) try {
  if (array.dtype() == kString) return SerializeStrings(array);
  for (const auto& [kind, dtype] : kKinds) {
    if (dtype != array.dtype()) continue;
    const size_t size = ElementSize(dtype);
    std::string bytes =
        FormatNpyHeader({.descr = Cat(size == 1 ? '|' : '<', kind, size),
                         .shape = array.shape().dims()});
    bytes.append(static_cast<const char*>(array.data()), array.byte_size());
    return bytes;
  }
  return InvalidArgument("the array has no value");
} catch (const std::bad_alloc&) {
  return TooLargeForMemory();
}

absl::StatusOr<Array> LoadNpy(const std::string& path) try {
  UNIFIED_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  return WhileReading(path, ParseNpy(bytes));
} catch (...) {
  return StatusOfCurrentException();
}

absl::Status SaveNpy(const std::string& path, const Array& array) try {
  const absl::StatusOr<std::string> bytes = SerializeNpy(array);
  return bytes.ok() ? WriteFile(path, *bytes)
                    : WhileWriting(path, bytes.status());
} catch (...) {
  return StatusOfCurrentException();
}

}  // namespace unified
