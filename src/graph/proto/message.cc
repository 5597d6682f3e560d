#include "graph/proto/message.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <string_view>
#include <tuple>

#include "absl/strings/ascii.h"
#include "core/status.h"
#include "core/system/classic_locale.h"
#include "core/system/float_mode.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/descriptor.pb.h"
#include "google/protobuf/dynamic_message.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/tokenizer.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/text_format.h"
#include "google/protobuf/wire_format_lite.h"

namespace unified {
namespace {

namespace pb = google::protobuf;

// The parser reads up to 16 bytes ahead, and counts them in an int.
constexpr size_t kMaxBytes = std::numeric_limits<int>::max() - 16;
// The binary parser's limit, so that both encodings accept the same.
constexpr int kMaxNesting = 100;
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// NOLINTNEXTLINE(modernize-avoid-c-arrays): the initializer gives the size.
constexpr unsigned char kDescriptors[] = {
#include "descriptors.inc"
};

// Reflective twins of the generated classes, which only text needs. They are in
// a pool of our own, so they cannot clash with a host program's.
class Schema {
 public:
  static std::unique_ptr<pb::Message> NewTwinOf(const Message& message) {
    static auto* const schema = new Schema;
    const pb::Descriptor* type =
        schema->pool_.FindMessageTypeByName(message.GetTypeName());
    return std::unique_ptr<pb::Message>(
        schema->factory_.GetPrototype(type)->New());
  }

 private:
  Schema() {
    pb::FileDescriptorSet files;
    // protoc wrote these bytes, so they parse.
    std::ignore = files.ParseFromArray(kDescriptors, sizeof(kDescriptors));
    for (const pb::FileDescriptorProto& file : files.file()) {
      pool_.BuildFile(file);
    }
  }

  pb::DescriptorPool pool_;
  pb::DynamicMessageFactory factory_;
};

// Keeps the first error and the first warning, which protobuf would log.
class Complaints final : public pb::io::ErrorCollector {
 public:
  struct Complaint {
    int line = 0;
    std::string text;
  };

#if GOOGLE_PROTOBUF_VERSION >= 4022000
  void RecordError(int line, int column, absl::string_view text) override {
    Keep(line, column, text, error_);
  }
  void RecordWarning(int line, int column, absl::string_view text) override {
    Keep(line, column, text, warning_);
  }
#else
  void AddError(int line, int column, const std::string& text) override {
    Keep(line, column, text, error_);
  }
  void AddWarning(int line, int column, const std::string& text) override {
    Keep(line, column, text, warning_);
  }
#endif

  const Complaint& error() const { return error_; }
  const Complaint& warning() const { return warning_; }

 private:
  static void Keep(int line, int column, std::string_view text,
                   Complaint& first) {
    if (!first.text.empty()) return;
    constexpr size_t kMaxLength = 200;  // It may quote a token of any size.
    first = {line, Cat("line ", line + 1, ", column ", column + 1, ": ",
                       text.substr(0, kMaxLength))};
  }

  Complaint error_;
  Complaint warning_;
};

// The name without its package.
std::string TypeName(const Message& message) {
  const std::string name(message.GetTypeName());
  return name.substr(name.rfind('.') + 1);
}

absl::Status CheckSize(size_t size, const Message& message) {
  if (size <= kMaxBytes) return absl::OkStatus();
  return InvalidArgument("a ", TypeName(message), " can have at most 2 GB, but",
                         " this one has ", size, " bytes");
}

// Whether `bytes` are whole fields, and then the start of one.
bool EndsInsideField(std::string_view bytes) {
  using Wire = pb::internal::WireFormatLite;
  const int size = static_cast<int>(bytes.size());
  pb::io::CodedInputStream in(reinterpret_cast<const uint8_t*>(bytes.data()),
                              size);
  while (in.CurrentPosition() < size) {
    const uint32_t tag = in.ReadTag();
    if (Wire::GetTagFieldNumber(tag) == 0) return false;
    if (!Wire::SkipField(&in, tag)) {
      return Wire::GetTagWireType(tag) <= Wire::WIRETYPE_LENGTH_DELIMITED;
    }
  }
  return false;
}

// Whether `text` ends within an open brace, with nothing after `error_line`.
bool EndsInsideBraces(std::string_view text, int error_line) {
  pb::io::ArrayInputStream in(text.data(), static_cast<int>(text.size()));
  Complaints ignored;
  pb::io::Tokenizer tokens(&in, &ignored);
  tokens.set_comment_style(pb::io::Tokenizer::SH_COMMENT_STYLE);
  int depth = 0;
  while (tokens.Next()) {
    const pb::io::Tokenizer::Token& token = tokens.current();
    if (token.line > error_line) return false;
    if (token.text == "{") ++depth;
    if (token.text == "}") --depth;
  }
  return depth > 0;
}

}  // namespace

Encoding EncodingOf(std::string_view bytes) {
  // Up to its first name's end, a binary message can look like text: it has a
  // line feed and a length twice, and then the name. Text would have a field.
  constexpr size_t kHeaderSize = 4;
  const bool is_stub =
      bytes.starts_with('\n') &&
      bytes.find_first_of(":{", kHeaderSize) == std::string_view::npos;
  const bool is_binary = bytes.empty() || is_stub ||
                         std::ranges::any_of(bytes, [](unsigned char c) {
                           return c < ' ' && !absl::ascii_isspace(c);
                         });
  return is_binary ? Encoding::kBinary : Encoding::kText;
}

absl::Status ParseBinaryMessage(std::string_view bytes, Message& message) {
  UNIFIED_RETURN_IF_ERROR(CheckSize(bytes.size(), message));
  if (message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return absl::OkStatus();
  }
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) {
    return InvalidArgument("the ", TypeName(message),
                           " is UTF-16 text; save it as UTF-8");
  }
  if (EndsInsideField(bytes)) {
    return InvalidArgument("the ", TypeName(message), " is truncated: it ends",
                           " inside a field, after ",
                           Count(bytes.size(), "byte"));
  }
  return InvalidArgument("these ", Count(bytes.size(), "byte"),
                         " are not a valid ", TypeName(message));
}

absl::Status ParseTextMessage(std::string_view text, Message& message) {
  UNIFIED_RETURN_IF_ERROR(CheckSize(text.size(), message));
  if (text.starts_with(kByteOrderMark)) {
    text.remove_prefix(kByteOrderMark.size());
  }
  // The first comment would swallow the rest.
  if (text.find('\n') == text.npos &&
      text.find('\r', text.find('#')) != text.npos) {
    return InvalidArgument("the lines of the ", TypeName(message),
                           " end in CR alone; save it with LF or CRLF");
  }
  const std::unique_ptr<pb::Message> twin = Schema::NewTwinOf(message);
  Complaints complaints;
  const DefaultFloatMode float_mode;
  const ClassicLocale classic;
  pb::TextFormat::Parser parser;
  parser.RecordErrorsTo(&complaints);
  parser.AllowUnknownField(true);
  parser.SetRecursionLimit(kMaxNesting);
  pb::io::ArrayInputStream in(text.data(), static_cast<int>(text.size()));
  if (!parser.Parse(&in, twin.get())) {
    const auto& [line, error] = complaints.error();
    return InvalidArgument(
        "the text of the ", TypeName(message),
        EndsInsideBraces(text, line) ? " is truncated: " : " is not valid: ",
        error);
  }
  UNIFIED_ASSIGN_OR_RETURN(const std::string bytes, SerializeMessage(*twin));
  if (bytes.empty() && !complaints.warning().text.empty()) {
    return InvalidArgument("the text is not a ", TypeName(message), ": ",
                           complaints.warning().text);
  }
  return ParseBinaryMessage(bytes, message);
}

absl::Status ParseMessage(std::string_view bytes, Message& message) {
  return EncodingOf(bytes) == Encoding::kBinary
             ? ParseBinaryMessage(bytes, message)
             : ParseTextMessage(bytes, message);
}

absl::Status CheckSizeToWrite(std::string_view type, size_t size) {
  if (size <= kMaxBytes) return absl::OkStatus();
  return InvalidArgument(
      "a ", type,
      " can have at most 2 GB, which is protobuf's limit, but this ",
      "one would have ", size, " bytes or more; keep large tensors in ",
      "variables, and save a SavedModel without freezing it");
}

absl::StatusOr<std::string> SerializeMessage(const Message& message,
                                             Encoding encoding) {
  const size_t size = message.ByteSizeLong();
  UNIFIED_RETURN_IF_ERROR(CheckSizeToWrite(TypeName(message), size));
  std::string bytes(size, '\0');
  std::ignore = message.SerializeWithCachedSizesToArray(
      reinterpret_cast<uint8_t*>(bytes.data()));
  if (encoding == Encoding::kBinary) return bytes;

  const std::unique_ptr<pb::Message> twin = Schema::NewTwinOf(message);
  UNIFIED_RETURN_IF_ERROR(ParseBinaryMessage(bytes, *twin));
  const DefaultFloatMode float_mode;
  const ClassicLocale classic;
  pb::TextFormat::Printer printer;
  printer.SetHideUnknownFields(true);  // No parser reads their bare numbers.
  std::string text;
  if (!printer.PrintToString(*twin, &text)) {
    return Internal("the ", TypeName(message), " could not be printed");
  }
  UNIFIED_RETURN_IF_ERROR(
      CheckSizeToWrite(TypeName(message) + " in text", text.size()));
  return text;
}

}  // namespace unified
