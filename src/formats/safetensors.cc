// A .safetensors file is the size of a JSON header as 64 bits, that header, and
// the elements of all arrays without a gap.

#include "unified_api/safetensors.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <new>
#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

#include "core/shapes.h"
#include "core/status.h"
#include "formats/array_files.h"
#include "formats/file.h"
#include "formats/file_kind.h"

namespace unified {
namespace {

using Json = nlohmann::json;

constexpr std::string_view kMetadata = "__metadata__";
// The format's own limit.
constexpr uint64_t kMostHeaderBytes = 100'000'000;

struct NamedDType {
  std::string_view name;
  DType dtype;
};

constexpr NamedDType kDTypes[] = {
    {"BOOL", kBool},     {"I8", kInt8},      {"I16", kInt16},  {"I32", kInt32},
    {"I64", kInt64},     {"U8", kUInt8},     {"U16", kUInt16}, {"U32", kUInt32},
    {"U64", kUInt64},    {"F16", kHalf},     {"F32", kFloat},  {"F64", kDouble},
    {"BF16", kBFloat16}, {"C64", kComplex64}};

struct Entry {
  Spec spec;
  // Counted from the end of the header.
  uint64_t begin;
  uint64_t end;
};

absl::StatusOr<Dims> Sizes(const Json& entry, const char* key) {
  const auto list = entry.find(key);
  const auto is_size = [](const Json& item) {
    return item.is_number_unsigned() &&
           std::in_range<int64_t>(item.get<uint64_t>());
  };
  if (list == entry.end() || !list->is_array() ||
      !std::all_of(list->begin(), list->end(), is_size)) {
    return InvalidArgument("its ", key, " must be a list of whole numbers");
  }
  Dims sizes;
  for (const Json& item : *list) sizes.push_back(item.get<int64_t>());
  return sizes;
}

absl::StatusOr<Entry> ParseEntry(const std::string& name, const Json& entry) {
  const auto field = entry.find("dtype");
  if (field == entry.end() || !field->is_string()) {
    return InvalidArgument("it has no dtype");
  }
  const auto& dtype = field->get_ref<const std::string&>();
  const auto* known = std::ranges::find(kDTypes, dtype, &NamedDType::name);
  if (known == std::end(kDTypes)) {
    return Unimplemented("arrays cannot hold its dtype, ", Quoted(dtype));
  }
  UNIFIED_ASSIGN_OR_RETURN(const Dims dims, Sizes(entry, "shape"));
  UNIFIED_ASSIGN_OR_RETURN(const Dims range, Sizes(entry, "data_offsets"));
  const Shape shape(dims);
  UNIFIED_RETURN_IF_ERROR(CheckShape(shape));
  const size_t size = shape.num_elements() * ElementSize(known->dtype);
  if (range.size() != 2 || std::cmp_not_equal(range[1] - range[0], size)) {
    return InvalidArgument(known->dtype, shape, " takes ", Count(size, "byte"),
                           ", but its data_offsets are [", Join(range), "]");
  }
  return Entry{{known->dtype, shape, name},
               static_cast<uint64_t>(range[0]),
               static_cast<uint64_t>(range[1])};
}

// In the order of their bytes.
absl::StatusOr<std::vector<Entry>> ParseHeader(const std::string& text) {
  const Json header = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!header.is_object()) {
    return InvalidArgument("it is damaged: its header is not a JSON object");
  }
  std::vector<Entry> entries;
  for (const auto& [name, value] : header.get_ref<const Json::object_t&>()) {
    if (name == kMetadata) continue;
    absl::StatusOr<Entry> entry = ParseEntry(name, value);
    if (!entry.ok()) {
      return Annotate(entry.status(), Cat("the array ", Quoted(name)));
    }
    entries.push_back(*std::move(entry));
  }
  std::ranges::sort(entries, {}, [](const Entry& entry) {
    return std::pair(entry.begin, entry.end);
  });
  return entries;
}

// Arrays that shared bytes could take any amount of memory.
absl::Status CheckLayout(const std::vector<Entry>& entries, uint64_t size) {
  uint64_t end = 0;
  for (const Entry& entry : entries) {
    if (entry.begin != end) {
      return InvalidArgument(
          "it is damaged: the array ", Quoted(entry.spec.name), " starts at ",
          entry.begin, ", where those before it end at ", end);
    }
    end = entry.end;
  }
  if (end == size) return absl::OkStatus();
  return InvalidArgument(size < end ? "it is truncated" : "it is too long",
                         ": its arrays take ", Count(end, "byte"),
                         ", and it has ", size, " for them");
}

absl::StatusOr<std::string> ReadHeader(const ByteSource& source) {
  UNIFIED_ASSIGN_OR_RETURN(const std::string ends, source.Ends());
  uint64_t size = 0;
  if (ends.size() <= sizeof(size) && KindOf(ends) == FileKind::kUnknown) {
    return InvalidArgument("it is truncated: it ends before its header");
  }
  if (KindOf(ends) != FileKind::kSafetensors) {
    return NotA(".safetensors file", ends);
  }
  UNIFIED_RETURN_IF_ERROR(source.ReadInto(0, sizeof(size), &size));
  if (size > kMostHeaderBytes) {
    return InvalidArgument("its header has ", size, " bytes, and the limit is ",
                           kMostHeaderBytes);
  }
  if (size > source.size() - sizeof(size)) {
    return InvalidArgument("it is truncated: it ends within its header");
  }
  return source.Read(sizeof(size), size);
}

// All that comes before the elements, which follow in the order given.
absl::StatusOr<std::string> FormatHeader(const NamedArrays& arrays) {
  Json header = Json::object();
  uint64_t offset = 0;
  for (const auto& [name, array] : arrays) {
    const auto* known =
        std::ranges::find(kDTypes, array.dtype(), &NamedDType::dtype);
    if (!array.has_value())
      return InvalidArgument(Quoted(name), " has no value");
    if (known == std::end(kDTypes)) {
      return InvalidArgument(Quoted(name), " is ", array.dtype(),
                             ", which the format does not have");
    }
    if (name == kMetadata) {
      return InvalidArgument("an array cannot be named ", Quoted(name));
    }
    if (header.contains(name)) {
      return InvalidArgument("two arrays are named ", Quoted(name));
    }
    const Dims& dims = array.shape().dims();
    Json& entry = header[name];
    entry["dtype"] = known->name;
    entry["shape"] = std::vector<int64_t>(dims.begin(), dims.end());
    entry["data_offsets"] = {offset, offset + array.byte_size()};
    offset += array.byte_size();
  }
  std::string text;
  try {
    text = header.dump();
  } catch (const Json::type_error&) {
    return InvalidArgument("the names must be UTF-8");
  }
  const uint64_t size = (text.size() + 7) / 8 * 8;
  if (size > kMostHeaderBytes) {
    return InvalidArgument("the header would have ", size,
                           " bytes, and the limit is ", kMostHeaderBytes);
  }
  text.resize(size, ' ');
  return text.insert(0, reinterpret_cast<const char*>(&size), sizeof(size));
}

}  // namespace

absl::StatusOr<NamedArrays> ParseSafetensors(const ByteSource& source) try {
  UNIFIED_ASSIGN_OR_RETURN(const std::string header, ReadHeader(source));
  UNIFIED_ASSIGN_OR_RETURN(const auto entries, ParseHeader(header));
  const uint64_t start = sizeof(uint64_t) + header.size();
  UNIFIED_RETURN_IF_ERROR(CheckLayout(entries, source.size() - start));
  NamedArrays arrays;
  for (const auto& [spec, begin, end] : entries) {
    UNIFIED_ASSIGN_OR_RETURN(Array array,
                             Array::Allocate(spec.dtype, spec.shape));
    UNIFIED_RETURN_IF_ERROR(
        source.ReadInto(start + begin, end - begin, array.mutable_data()));
    SettleElements(spec.dtype, /*is_big_endian=*/false, array.num_elements(),
                   array.mutable_data());
    arrays.emplace_back(spec.name, std::move(array));
  }
  std::ranges::sort(arrays, {}, &NamedArrays::value_type::first);
  return arrays;
} catch (const std::bad_alloc&) {
  return TooLargeForMemory();
}

absl::StatusOr<NamedArrays> LoadSafetensors(const std::string& path) {
  const absl::StatusOr<ByteSource> source = ByteSource::Open(path);
  if (!source.ok()) return WhileReading(path, source.status());
  return WhileReading(path, ParseSafetensors(*source));
}

absl::Status SaveSafetensors(const std::string& path,
                             const NamedArrays& arrays) {
  // With the widest first, each array is aligned for readers that map the file.
  NamedArrays ordered = arrays;
  std::ranges::sort(ordered, [](const auto& a, const auto& b) {
    const size_t first = ElementSize(a.second.dtype());
    const size_t second = ElementSize(b.second.dtype());
    return first != second ? first > second : a.first < b.first;
  });
  const absl::StatusOr<std::string> header = FormatHeader(ordered);
  if (!header.ok()) return WhileWriting(path, header.status());
  std::vector<std::string_view> pieces = {*header};
  for (const auto& [name, array] : ordered) {
    pieces.emplace_back(static_cast<const char*>(array.data()),
                        array.byte_size());
  }
  return WritePieces(path, pieces);
}

}  // namespace unified
