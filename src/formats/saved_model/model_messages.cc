#include "formats/saved_model/model_messages.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/ascii.h"
#include "core/status.h"
#include "formats/file_kind.h"
#include "formats/saved_model/expanded_any.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"
#include "graph/proto/message.h"

namespace unified {
namespace {

// As much of the first field with this number as `message` has.
std::string_view FirstField(std::string_view message, int number) {
  using Wire = google::protobuf::internal::WireFormatLite;
  google::protobuf::io::CodedInputStream in(
      reinterpret_cast<const uint8_t*>(message.data()),
      static_cast<int>(message.size()));
  while (const uint32_t tag = in.ReadTag()) {
    if (tag == Wire::MakeTag(number, Wire::WIRETYPE_LENGTH_DELIMITED)) {
      uint32_t length = 0;
      if (!in.ReadVarint32(&length)) break;
      return message.substr(in.CurrentPosition(), length);
    }
    if (!Wire::SkipField(&in, tag)) break;
  }
  return {};
}

std::string_view FirstWord(std::string_view text) {
  const auto is_letter = [](char c) {
    return absl::ascii_isalpha(c) || c == '_';
  };
  while (!text.empty() && !is_letter(text[0])) {
    text.remove_prefix(text[0] == '#' ? std::min(text.find('\n'), text.size())
                                      : 1);
  }
  return {text.begin(), std::ranges::find_if_not(text, is_letter)};
}

absl::Status ParseEitherEncoding(std::string_view bytes, Message& message) {
  if (EncodingOf(bytes) == Encoding::kBinary) {
    return ParseBinaryMessage(bytes, message);
  }
  UNIFIED_ASSIGN_OR_RETURN(const std::string text, PackExpandedAnys(bytes));
  return ParseTextMessage(text, message);
}

}  // namespace

bool LooksLikeMetaGraph(std::string_view bytes) {
  bytes = bytes.substr(0, kMetaGraphHeadSize);
  if (EncodingOf(bytes) == Encoding::kText) {
    constexpr std::array<std::string_view, 5> kFields = {
        "meta_info_def", "graph_def", "saver_def", "collection_def",
        "signature_def"};
    return std::ranges::count(kFields, FirstWord(bytes)) > 0;
  }
  // That is the op of the graph's first node. In a GraphDef the same numbers
  // lead into a function, which has no such field.
  return !FirstField(FirstField(FirstField(bytes, 2), 1), 2).empty();
}

absl::Status ParseSavedModel(std::string_view bytes,
                             proto::SavedModel& graphs) {
  absl::Status status = ParseEitherEncoding(bytes, graphs);
  const bool has_graph = std::ranges::any_of(
      graphs.meta_graphs(),
      [](const auto& meta) { return meta.graph_def().node_size() > 0; });
  if (status.ok() && !has_graph) {
    status = InvalidArgument(
        "the SavedModel has no graph: it is truncated, or another message");
  }
  if (status.ok()) return status;
  return Explain(status, "SavedModel", FileKind::kSavedModel, bytes);
}

absl::Status ParseMetaGraph(std::string_view bytes, bool is_named_meta,
                            proto::MetaGraphDef& meta) {
  const bool is_meta_graph = LooksLikeMetaGraph(bytes);
  absl::Status status;
  if (is_meta_graph || is_named_meta) status = ParseEitherEncoding(bytes, meta);
  if (status.ok() && is_meta_graph) return status;
  if (status.ok()) {
    status = InvalidArgument(
        "it is neither a SavedModel nor a MetaGraph; a GraphDef or a "
        "FunctionDef is read by Function::Load");
  }
  return Explain(status, "SavedModel or MetaGraph", FileKind::kUnknown, bytes);
}

}  // namespace unified
