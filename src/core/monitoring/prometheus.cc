#include "core/monitoring/prometheus.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/system/float_mode.h"

namespace unified::monitoring {
namespace {

// The length of the character that `text` begins with; 0 if it is not UTF-8.
size_t CharacterLength(std::string_view text) {
  const auto byte = [&](size_t i) { return static_cast<uint8_t>(text[i]); };
  const uint8_t lead = byte(0);
  if (lead < 0x80) return 1;
  const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  // These rule out longer spellings, surrogates, and what exceeds U+10FFFF.
  const int least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  const int most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  if (byte(1) < least || byte(1) > most) return 0;
  for (size_t i = 2; i < length; ++i) {
    if ((byte(i) & 0xC0) != 0x80) return 0;
  }
  return length;
}

// The format has no spelling for bytes that are not UTF-8, and some readers
// stumble on control characters. Those are read back as the text \xFF.
std::string Escaped(std::string_view text, bool is_in_quotes) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string escaped;
  while (!text.empty()) {
    const size_t length = CharacterLength(text);
    const auto first = static_cast<uint8_t>(text[0]);
    if (first == '\n') {
      escaped += "\\n";
    } else if (length == 0 || absl::ascii_iscntrl(first)) {
      escaped += {'\\', '\\', 'x', kDigits[first >> 4], kDigits[first & 15]};
    } else {
      if (first == '\\' || (first == '"' && is_in_quotes)) escaped += '\\';
      escaped += text.substr(0, length);
    }
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return escaped;
}

// Hands out valid names, each once.
class Names {
 public:
  // Also takes the name with each of `endings`.
  std::string Take(std::string_view wanted,
                   absl::Span<const std::string_view> endings = {}) {
    const std::string stem = Respelt(wanted);
    std::string name = stem;
    const auto is_taken = [&](std::string_view ending) {
      return taken_.contains(name + std::string(ending));
    };
    for (int i = 2; is_taken("") || std::ranges::any_of(endings, is_taken); ++i)
      name = stem + "_" + std::to_string(i);
    taken_.insert(name);
    for (const std::string_view ending : endings) {
      taken_.insert(name + std::string(ending));
    }
    return name;
  }

 private:
  // Colons and leading underscores are reserved.
  static std::string Respelt(std::string_view text) {
    std::string name;
    for (const char c : text) {
      if (absl::ascii_isalnum(c)) {
        name += c;
      } else if (!name.empty()) {
        name += '_';
      }
    }
    if (name.empty()) return "unnamed";
    return absl::ascii_isdigit(name[0]) ? "_" + name : name;
  }

  std::set<std::string> taken_;
};

// The shortest text that is read back as `number`.
std::string Number(double number) {
  const DefaultFloatMode float_mode;
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "+Inf" : "-Inf";
  std::array<char, 32> text;
  return {text.data(),
          std::to_chars(text.data(), text.data() + text.size(), number).ptr};
}

// `labels` with one more.
std::string With(const std::string& labels, const std::string& name,
                 std::string_view value) {
  return labels + (labels.empty() ? "" : ",") + name + "=\"" +
         Escaped(value, /*is_in_quotes=*/true) + '"';
}

void WriteSample(const std::string& name, const std::string& labels,
                 const std::string& value, std::string& text) {
  text += name + (labels.empty() ? "" : '{' + labels + '}');
  text += ' ' + value + '\n';
}

void WriteHistogram(const std::string& name, const std::string& labels,
                    const Histogram& histogram, std::string& text) {
  int64_t so_far = 0;
  for (const Histogram::Bucket& bucket : histogram.buckets) {
    so_far += bucket.count;
    WriteSample(name + "_bucket", With(labels, "le", Number(bucket.limit)),
                std::to_string(so_far), text);
  }
  WriteSample(name + "_sum", labels, Number(histogram.sum), text);
  WriteSample(name + "_count", labels, std::to_string(histogram.count), text);
}

void Write(const Reading& reading, Names& names, std::string& text) {
  using enum Reading::Type;
  const std::string name =
      reading.type == kHistogram
          ? names.Take(reading.name, {"_bucket", "_sum", "_count"})
          : names.Take(reading.name);
  text += "# HELP " + name + ' ' +
          Escaped(reading.description, /*is_in_quotes=*/false) + '\n';
  text += "# TYPE " + name + ' ' +
          (reading.type == kCounter     ? "counter\n"
           : reading.type == kHistogram ? "histogram\n"
                                        : "gauge\n");
  Names label_names;
  if (reading.type == kHistogram) label_names.Take("le");
  if (reading.type == kText) label_names.Take("value");
  std::vector<std::string> keys;
  for (const std::string& label : reading.labels) {
    keys.push_back(label_names.Take(label));
  }
  for (const Reading::Series& series : reading.series) {
    std::string labels;
    for (size_t i = 0; i < keys.size(); ++i) {
      labels = With(labels, keys[i], series.labels[i]);
    }
    if (const auto* number = std::get_if<int64_t>(&series.value)) {
      WriteSample(name, labels, std::to_string(*number), text);
    } else if (const auto* value = std::get_if<std::string>(&series.value)) {
      WriteSample(name, With(labels, "value", *value), "1", text);
    } else {
      WriteHistogram(name, labels, std::get<Histogram>(series.value), text);
    }
  }
}

}  // namespace

std::string FormatForPrometheus(absl::Span<const Reading> readings) {
  std::string text;
  Names names;
  for (const Reading& reading : readings) Write(reading, names, text);
  return text;
}

}  // namespace unified::monitoring
