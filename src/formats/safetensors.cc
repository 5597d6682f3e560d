// A .safetensors file is the size of a JSON header as 64 bits, that header, and
// the elements of all arrays without a gap.

#include "unified_api/safetensors.h"

#include <algorithm>
#include <cstdint>
#include <map>
#include <new>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/exceptions.h"
#include "core/shapes.h"
#include "core/status.h"
#include "core/system/float_mode.h"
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

// What the header says of one array. A field of another kind counts as missing.
struct Fields {
  std::optional<std::string> dtype;
  std::optional<Dims> shape;
  std::optional<Dims> data_offsets;
};

absl::StatusOr<Entry> ParseEntry(const std::string& name,
                                 const Fields& fields) {
  if (!fields.dtype) return InvalidArgument("it has no dtype");
  const std::string& dtype = *fields.dtype;
  const auto* known = std::ranges::find(kDTypes, dtype, &NamedDType::name);
  if (known == std::end(kDTypes)) {
    return Unimplemented("arrays cannot hold its dtype, ", Quoted(dtype));
  }
  if (!fields.shape || !fields.data_offsets) {
    return InvalidArgument("its ", fields.shape ? "data_offsets" : "shape",
                           " must be a list of whole numbers");
  }
  const Dims& range = *fields.data_offsets;
  const Shape shape(*fields.shape);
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

// Takes the entries as the parser meets them. A tree of the whole header would
// take up to 80 times its size.
class HeaderVisitor final : public Json::json_sax_t {
 public:
  absl::Status failure =
      InvalidArgument("it is damaged: its header is not a JSON object");
  std::map<std::string, Entry> entries;

  bool key(std::string& text) override {
    if (depth_ == kInHeader) {
      name_ = std::move(text);
      fields_ = {};
    } else if (depth_ == kInEntry) {
      field_ = std::move(text);
    }
    return true;
  }
  bool string(std::string& text) override {
    if (depth_ == kInEntry && field_ == "dtype") fields_.dtype = text;
    return OtherValue();
  }
  bool number_unsigned(uint64_t number) override {
    if (list_ == nullptr || !std::in_range<int64_t>(number))
      return OtherValue();
    (*list_)->push_back(static_cast<int64_t>(number));
    return true;
  }
  bool start_array(size_t) override {
    if (depth_ < kInEntry && (depth_ == 0 || name_ != kMetadata))
      return OtherValue();
    DropList();
    if (depth_++ != kInEntry) return true;
    if (field_ == "shape") list_ = &fields_.shape;
    if (field_ == "data_offsets") list_ = &fields_.data_offsets;
    if (list_ != nullptr) list_->emplace();
    return true;
  }
  bool end_array() override {
    list_ = nullptr;
    --depth_;
    return true;
  }
  bool start_object(size_t) override {
    DropList();
    ++depth_;
    return true;
  }
  bool end_object() override { return --depth_ != kInHeader || EndEntry(); }

  bool null() override { return OtherValue(); }
  bool boolean(bool) override { return OtherValue(); }
  bool number_integer(int64_t) override { return OtherValue(); }
  bool number_float(double, const std::string&) override {
    return OtherValue();
  }
  bool binary(Json::binary_t&) override { return OtherValue(); }
  bool parse_error(size_t, const std::string&,
                   const Json::exception&) override {
    return false;
  }

 private:
  static constexpr int64_t kInHeader = 1;
  static constexpr int64_t kInEntry = 2;

  void DropList() {
    if (list_ != nullptr) std::exchange(list_, nullptr)->reset();
  }

  // Any value but an object or a size in a list.
  bool OtherValue() {
    DropList();
    return depth_ == kInHeader ? EndEntry() : depth_ > 0;
  }

  bool EndEntry() {
    if (name_ == kMetadata) return true;
    absl::StatusOr<Entry> entry = ParseEntry(name_, fields_);
    if (!entry.ok()) {
      failure = Annotate(entry.status(), Cat("the array ", Quoted(name_)));
      return false;
    }
    entries.insert_or_assign(name_, *std::move(entry));
    return true;
  }

  // The objects and lists that are open.
  int64_t depth_ = 0;
  std::string name_;
  std::string field_;
  Fields fields_;
  // The list of sizes that is open, if it has had nothing else.
  std::optional<Dims>* list_ = nullptr;
};

// In the order of their bytes.
absl::StatusOr<std::vector<Entry>> ParseHeader(const std::string& text) {
  const DefaultFloatMode float_mode;
  HeaderVisitor visitor;
  if (!Json::sax_parse(text, &visitor)) return visitor.failure;
  std::vector<Entry> entries;
  entries.reserve(visitor.entries.size());
  for (auto& [name, entry] : visitor.entries)
    entries.push_back(std::move(entry));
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

absl::StatusOr<NamedArrays> LoadSafetensors(const std::string& path) try {
  const absl::StatusOr<ByteSource> source = ByteSource::Open(path);
  if (!source.ok()) return WhileReading(path, source.status());
  return WhileReading(path, ParseSafetensors(*source));
} catch (...) {
  return StatusOfCurrentException();
}

absl::Status SaveSafetensors(const std::string& path,
                             const NamedArrays& arrays) try {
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
} catch (...) {
  return StatusOfCurrentException();
}

}  // namespace unified
