#include "c_api/strings.h"

#include <cstdint>
#include <cstring>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

#include "c_api/status.h"
#include "core/memory/host_memory.h"
#include "core/memory/memory_charge.h"
#include "core/status.h"
#include "tensorflow/c/tf_tstring.h"

namespace unified::c_api {
namespace {

// Knows which of the library's string tensors must free their long strings.
//
// TensorFlow never frees what a caller put into a tensor. Some callers leak
// because of that; others copy a TF_TString in bytewise and free the original
// themselves. Only a string that TF_StringCopy made in place is surely the
// tensor's alone.
class CellBlocks {
 public:
  static CellBlocks& Global() {
    static auto* const blocks = new CellBlocks;
    return *blocks;
  }

  void Add(const void* start, size_t length) {
    const std::scoped_lock lock(mutex_);
    blocks_[Address(start)] = {length, false};
  }

  // If `cell` lies in a block, that block now owns its strings.
  void Claim(const void* cell) {
    const std::scoped_lock lock(mutex_);
    auto after = blocks_.upper_bound(Address(cell));
    if (after == blocks_.begin()) return;
    auto& [start, block] = *--after;
    if (Address(cell) - start < block.length) block.owns_strings = true;
  }

  // Returns whether the block owned its strings.
  bool Remove(const void* start) {
    const std::scoped_lock lock(mutex_);
    const auto entry = blocks_.extract(Address(start));
    return !entry.empty() && entry.mapped().owns_strings;
  }

 private:
  struct Block {
    size_t length;
    bool owns_strings;
  };

  static uintptr_t Address(const void* pointer) {
    return reinterpret_cast<uintptr_t>(pointer);
  }

  std::mutex mutex_;
  std::map<uintptr_t, Block> blocks_;
};

void FreeCells(void* data, size_t length) {
  if (CellBlocks::Global().Remove(data)) {
    for (TF_TString& cell : absl::MakeSpan(static_cast<TF_TString*>(data),
                                           length / sizeof(TF_TString))) {
      TF_TString_Dealloc(&cell);
    }
  }
  FreeHostMemory(data, length);
}

// `room` is the number of bytes from the cell to the end of its tensor.
absl::StatusOr<std::string_view> ReadCell(const char* address, size_t room) {
  TF_TString cell;  // A copy, since the caller's memory need not be aligned.
  std::memcpy(&cell, address, sizeof cell);
  const size_t size = TF_TString_GetSize(&cell);
  switch (TF_TString_GetType(&cell)) {
    case TF_TSTR_SMALL:
      if (size > TF_TString_SmallCapacity) break;
      return std::string_view(address + offsetof(TF_TString_Small, str), size);
    case TF_TSTR_OFFSET:
      if (cell.u.offset.offset + size > room) break;
      return std::string_view(address + cell.u.offset.offset, size);
    default:
      const char* data = TF_TString_GetDataPointer(&cell);
      if (data == nullptr && size > 0) break;
      return std::string_view(data, size);
  }
  return InvalidArgument("it is not a valid TF_TString: its ",
                         Count(size, "byte"), " cannot be where it says");
}

}  // namespace

absl::StatusOr<Array> AllocateStringCells(size_t length) {
  UNIFIED_RETURN_IF_ERROR(CheckRoomFor(length, 1, "a tensor"));
  void* data = AllocateHostMemory(length);
  if (data == nullptr) return NoMemoryFor("a tensor", length);
  std::memset(data, 0, length);
  auto cells = Array::Borrow(kUInt8, {static_cast<int64_t>(length)}, data,
                             length, [=] { FreeCells(data, length); });
  if (cells.ok()) CellBlocks::Global().Add(data, length);
  return cells;
}

absl::StatusOr<Array> EncodeStrings(const Array& strings) {
  UNIFIED_ASSIGN_OR_RETURN(
      Array cells,
      AllocateStringCells(strings.num_elements() * sizeof(TF_TString)));
  auto* cell = static_cast<TF_TString*>(cells.mutable_data());
  CellBlocks::Global().Claim(cell);
  for (const std::string& text : strings.values<std::string>()) {
    TF_TString_Copy(cell, text.data(), text.size());
    if (TF_TString_GetSize(cell++) != text.size()) {
      return ResourceExhausted("no memory for ", Count(text.size(), "byte"));
    }
  }
  return cells;
}

absl::StatusOr<Array> DecodeStrings(const Array& cells, const Shape& shape) {
  const size_t count = shape.num_elements();
  const size_t length = cells.byte_size();
  if (count > length / sizeof(TF_TString)) {
    return InvalidArgument(
        "a string tensor of shape ", shape, " needs ", sizeof(TF_TString),
        " bytes for each element, but has ", length, " in all");
  }
  UNIFIED_ASSIGN_OR_RETURN(Array strings, Array::Allocate(kString, shape));
  const auto texts = strings.mutable_values<std::string>();
  for (size_t i = 0; i < count; ++i) {
    const size_t offset = i * sizeof(TF_TString);
    const auto text = ReadCell(static_cast<const char*>(cells.data()) + offset,
                               length - offset);
    if (!text.ok()) return Annotate(text.status(), Cat("string element ", i));
    texts[i] = *text;
  }
  return strings;
}

extern "C" {

void TF_StringInit(TF_TString* str) {
  if (str != nullptr) TF_TString_Init(str);
}

void TF_StringDealloc(TF_TString* str) {
  if (str != nullptr) TF_TString_Dealloc(str);
}

void TF_StringCopy(TF_TString* dst, const char* src, size_t size) {
  Guard(nullptr, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(dst);
    UNIFIED_REQUIRE_ARRAY(src, size);
    TF_TString_Copy(dst, src, size);
    if (TF_TString_GetType(dst) == TF_TSTR_LARGE) {
      CellBlocks::Global().Claim(dst);
    }
    return absl::OkStatus();
  });
}

void TF_StringAssignView(TF_TString* dst, const char* src, size_t size) {
  if (dst != nullptr) TF_TString_AssignView(dst, src, size);
}

TF_TString_Type TF_StringGetType(const TF_TString* str) {
  return str == nullptr ? TF_TSTR_SMALL : TF_TString_GetType(str);
}

const char* TF_StringGetDataPointer(const TF_TString* str) {
  return str == nullptr ? nullptr : TF_TString_GetDataPointer(str);
}

size_t TF_StringGetSize(const TF_TString* str) {
  return str == nullptr ? 0 : TF_TString_GetSize(str);
}

size_t TF_StringGetCapacity(const TF_TString* str) {
  return str == nullptr ? 0 : TF_TString_GetCapacity(str);
}

}  // extern "C"
}  // namespace unified::c_api
