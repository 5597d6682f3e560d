#include "formats/saved_model/expanded_any.h"

#include <algorithm>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "core/status.h"
#include "graph/proto/message.h"
#include "unified/proto/saved_model.pb.h"
#include "unified/proto/session_bundle.pb.h"

namespace unified {
namespace {

constexpr size_t kNone = std::string_view::npos;

// The next of the `wanted` characters that is in no string and no comment.
size_t FindSymbol(std::string_view text, std::string_view wanted, size_t at) {
  for (; at < text.size(); ++at) {
    const char c = text[at];
    if (wanted.find(c) != kNone) return at;
    if (c == '#') {
      at = std::min(text.find('\n', at), text.size());
    } else if (c == '"' || c == '\'') {
      for (++at; at < text.size() && text[at] != c; ++at) {
        if (text[at] == '\\') ++at;
      }
    }
  }
  return kNone;
}

size_t ClosingBrace(std::string_view text, size_t at) {
  for (size_t depth = 1; at != kNone && depth > 0;) {
    at = FindSymbol(text, "{}<>", at + 1);
    if (at == kNone) break;
    depth += text[at] == '{' || text[at] == '<' ? 1 : -1;
  }
  return at;
}

// The URL that follows the bracket, or "" if that opens a list.
std::string_view UrlAfter(std::string_view text, size_t bracket) {
  text.remove_prefix(bracket + 1);
  const std::string_view url(
      text.begin(), std::ranges::find_if_not(text, [](char c) {
        return absl::ascii_isalnum(c) || c == '.' || c == '_' || c == '/';
      }));
  const bool is_url =
      text.substr(url.size()).starts_with(']') && url.find('/') != kNone;
  return is_url ? url : "";
}

absl::StatusOr<std::string> Pack(std::string_view url,
                                 std::string_view fields) {
  const std::string_view type = url.substr(url.rfind('/') + 1);
  std::unique_ptr<Message> message;
  if (type == "tensorflow.AssetFileDef") {
    message = std::make_unique<proto::AssetFileDef>();
  } else if (type == "tensorflow.GraphDef") {
    message = std::make_unique<proto::GraphDef>();
  } else if (type == "tensorflow.serving.AssetFile") {
    message = std::make_unique<proto::BundleAsset>();
  } else if (type == "tensorflow.serving.Signatures") {
    message = std::make_unique<proto::BundleSignatures>();
  } else {
    return "";
  }
  UNIFIED_RETURN_IF_ERROR(ParseTextMessage(fields, *message));
  return SerializeMessage(*message);
}

}  // namespace

absl::StatusOr<std::string> PackExpandedAnys(std::string_view text) {
  std::string packed;
  size_t copied = 0;
  for (size_t at = FindSymbol(text, "[", 0); at != kNone;
       at = FindSymbol(text, "[", at + 1)) {
    const std::string_view url = UrlAfter(text, at);
    if (url.empty()) continue;
    const size_t open = FindSymbol(text, "{<", at);
    const size_t close = ClosingBrace(text, open);
    if (close == kNone) {
      return InvalidArgument("the text is truncated: it ends inside ",
                             Quoted(url));
    }
    UNIFIED_ASSIGN_OR_RETURN(
        const std::string value,
        Pack(url, text.substr(open + 1, close - open - 1)));
    packed += text.substr(copied, at - copied);
    packed += Cat("type_url: '", url, "' value: '", absl::CEscape(value), "'");
    packed.append(std::ranges::count(text.substr(at, close - at), '\n'), '\n');
    at = close;
    copied = close + 1;
  }
  packed += text.substr(copied);
  return packed;
}

}  // namespace unified
