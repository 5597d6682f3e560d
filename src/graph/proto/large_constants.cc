#include "graph/proto/large_constants.h"

#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "core/status.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"
#include "graph/proto/message.h"
#include "graph/proto/tensor_proto.h"

namespace unified {
namespace {

namespace pb = google::protobuf;
using Wire = pb::internal::WireFormatLite;

constexpr size_t kLargeSize = size_t{16} << 10;

// Calls `visit` with the payload of each length-delimited field `number` of a
// message, and with that field as a whole. Returns false if `bytes` are broken.
bool VisitFields(
    std::string_view bytes, int number,
    absl::FunctionRef<void(std::string_view payload, std::string_view whole)>
        visit) {
  const int size = static_cast<int>(bytes.size());
  pb::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(bytes.data()),
                              size);
  while (in.CurrentPosition() < size) {
    const int start = in.CurrentPosition();
    const uint32_t tag = in.ReadTag();
    if (tag != Wire::MakeTag(number, Wire::WIRETYPE_LENGTH_DELIMITED)) {
      if (!Wire::SkipField(&in, tag)) return false;
      continue;
    }
    int length = 0;
    if (!in.ReadVarintSizeAsInt(&length) || !in.Skip(length)) return false;
    const int end = in.CurrentPosition();
    visit(bytes.substr(end - length, length), bytes.substr(start, end - start));
  }
  return true;
}

// A message, cut around one of its fields.
struct Cut {
  std::string others() const { return std::string(before).append(after); }

  std::string_view before;
  std::string_view payload;
  std::string_view after;
};

// Nothing unless there is exactly one field `number` whose payload `counts`.
std::optional<Cut> CutOnlyField(
    std::string_view bytes, int number,
    bool (*counts)(std::string_view) = [](std::string_view) { return true; }) {
  Cut cut;
  int count = 0;
  const auto visit = [&](std::string_view payload, std::string_view whole) {
    if (!counts(payload)) return;
    const size_t start = whole.data() - bytes.data();
    cut = {bytes.substr(0, start), payload, bytes.substr(start + whole.size())};
    ++count;
  };
  if (!VisitFields(bytes, number, visit) || count != 1) return std::nullopt;
  return cut;
}

bool IsValueEntry(std::string_view entry) {
  std::string_view key;
  return VisitFields(
             entry, proto::AttrEntry::kKeyFieldNumber,
             [&](std::string_view name, std::string_view) { key = name; }) &&
         key == "value";
}

// The array in an AttrEntry that holds nothing but a tensor with its content.
std::optional<Array> ReadEntry(std::string_view entry) {
  const auto value = CutOnlyField(entry, proto::AttrEntry::kValueFieldNumber);
  if (!value || !proto::AttrEntry().ParseFromString(value->others())) {
    return std::nullopt;
  }
  const auto tensor =
      CutOnlyField(value->payload, proto::AttrValue::kTensorFieldNumber);
  if (!tensor || !tensor->others().empty()) return std::nullopt;
  const auto content = CutOnlyField(
      tensor->payload, proto::TensorProto::kTensorContentFieldNumber);
  proto::TensorProto header;
  if (!content || !header.ParseFromString(content->others()) ||
      !std::cmp_equal(ArrayBytes(header), content->payload.size())) {
    return std::nullopt;
  }
  absl::StatusOr<Array> array = ArrayFromProto(header, content->payload);
  if (!array.ok()) return std::nullopt;
  return *std::move(array);
}

void AppendField(int number, std::string_view payload, std::string& bytes) {
  std::array<uint8_t, 10> header;
  uint8_t* end = Wire::WriteTagToArray(number, Wire::WIRETYPE_LENGTH_DELIMITED,
                                       header.data());
  end = pb::io::CodedOutputStream::WriteVarint32ToArray(payload.size(), end);
  bytes.append(header.data(), end).append(payload);
}

// Fills `constants`, and returns the bytes of the GraphDef without them.
std::string TakeConstants(std::string_view bytes,
                          std::vector<LargeConstant>& constants) {
  constexpr int kNode = proto::GraphDef::kNodeFieldNumber;
  std::string rest;
  size_t done = 0;
  int number = -1;
  // What is broken stays in the rest, for the parser to refuse.
  VisitFields(bytes, kNode, [&](std::string_view node, std::string_view whole) {
    ++number;
    if (node.size() < kLargeSize) return;
    const auto entry =
        CutOnlyField(node, proto::NodeDef::kAttrFieldNumber, IsValueEntry);
    if (!entry) return;
    std::optional<Array> value = ReadEntry(entry->payload);
    if (!value) return;
    constants.push_back({number, *std::move(value)});
    const size_t start = whole.data() - bytes.data();
    rest += bytes.substr(done, start - done);
    AppendField(kNode, entry->others(), rest);
    done = start + whole.size();
  });
  if (!constants.empty()) rest += bytes.substr(done);
  return rest;
}

}  // namespace

absl::StatusOr<std::vector<LargeConstant>> ParseWithoutLargeConstants(
    std::string_view bytes, proto::GraphDef& message) {
  if (bytes.size() >= kLargeSize &&
      bytes.size() <= std::numeric_limits<int>::max() &&
      EncodingOf(bytes) == Encoding::kBinary) {
    std::vector<LargeConstant> constants;
    const std::string rest = TakeConstants(bytes, constants);
    if (!constants.empty() && ParseBinaryMessage(rest, message).ok()) {
      return constants;
    }
  }
  // An error, too, is to speak of the caller's bytes.
  UNIFIED_RETURN_IF_ERROR(ParseMessage(bytes, message));
  return std::vector<LargeConstant>();
}

}  // namespace unified
