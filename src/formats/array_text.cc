#include "formats/array_text.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "core/shapes.h"
#include "core/status.h"
#include "core/system/float_mode.h"
#include "unified_api/literal.h"

namespace unified {
namespace {

// Splits the text into its elements, and finds their shape.
class ArrayTextScanner {
 public:
  explicit ArrayTextScanner(std::string_view text) : rest_(text) {}

  absl::Status Run() {
    SkipSpace();
    do {
      if (rest_.empty()) {
        return InvalidArgument(counts_.empty() ? "it is empty"
                                               : "a ']' is missing");
      }
      const bool opens = rest_[0] == '[';
      UNIFIED_RETURN_IF_ERROR(opens             ? Open()
                              : rest_[0] == ']' ? Close()
                                                : Element());
      SkipSpace();
      if (!opens && !counts_.empty() && rest_.starts_with(',')) {
        rest_.remove_prefix(1);
        SkipSpace();
      }
    } while (!counts_.empty());
    if (rest_.empty()) return absl::OkStatus();
    return InvalidArgument(Quoted(rest_),
                           " follows the value; put a list in brackets");
  }

  const Dims& dims() const { return dims_; }
  std::vector<std::string>& elements() { return elements_; }

 private:
  void SkipSpace() {
    rest_.remove_prefix(
        std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  static absl::Status Uneven() {
    return InvalidArgument("its lists differ in length or depth");
  }

  absl::Status Open() {
    rest_.remove_prefix(1);
    if (!counts_.empty()) ++counts_.back();
    counts_.push_back(0);
    if (counts_.size() > kMaxRank) {
      return InvalidArgument("it has more than ", kMaxRank, " axes");
    }
    if (counts_.size() <= dims_.size()) return absl::OkStatus();
    dims_.push_back(kAny);
    return elements_.empty() ? absl::OkStatus() : Uneven();
  }

  absl::Status Close() {
    if (counts_.empty()) return InvalidArgument("a '[' is missing");
    rest_.remove_prefix(1);
    int64_t& size = dims_[counts_.size() - 1];
    if (size != kAny && size != counts_.back()) return Uneven();
    size = counts_.back();
    counts_.pop_back();
    return absl::OkStatus();
  }

  absl::Status Element() {
    if (counts_.size() != dims_.size()) return Uneven();
    if (!counts_.empty()) ++counts_.back();
    const char quote = rest_[0];
    if (quote != '"' && quote != '\'') {
      const std::string_view word =
          rest_.substr(0, rest_.find_first_of("[], \t\r\n"));
      if (word.empty())
        return InvalidArgument("an element is missing before a comma");
      elements_.emplace_back(word);
      rest_.remove_prefix(word.size());
      return absl::OkStatus();
    }
    size_t end = 1;
    while (end < rest_.size() && rest_[end] != quote)
      end += rest_[end] == '\\' ? 2 : 1;
    if (end >= rest_.size())
      return InvalidArgument("a closing quote is missing");
    std::string error;
    if (!absl::CUnescape(std::string(rest_.substr(1, end - 1)),
                         &elements_.emplace_back(), &error)) {
      return InvalidArgument(error);
    }
    rest_.remove_prefix(end + 1);
    return absl::OkStatus();
  }

  std::string_view rest_;
  // The items so far of each list that is open.
  Dims counts_;
  // kAny until the first list of that depth has closed.
  Dims dims_;
  std::vector<std::string> elements_;
};

std::optional<Scalar> ParseNumber(const std::string& word, DType dtype) {
  if (dtype == kBool) {
    if (word == "1" || absl::EqualsIgnoreCase(word, "true")) return true;
    if (word == "0" || absl::EqualsIgnoreCase(word, "false")) return false;
    return std::nullopt;
  }
  if (IsInteger(dtype)) {
    if (int64_t value = 0; absl::SimpleAtoi(word, &value)) return value;
    if (uint64_t value = 0; absl::SimpleAtoi(word, &value)) return value;
  }
  if (double value = 0; absl::SimpleAtod(word, &value)) return value;
  return std::nullopt;
}

}  // namespace

absl::StatusOr<Array> ParseArray(std::string_view text, DType dtype) {
  const DefaultFloatMode float_mode;
  ArrayTextScanner scanner(text);
  UNIFIED_RETURN_IF_ERROR(scanner.Run());
  UNIFIED_ASSIGN_OR_RETURN(Array array,
                           Array::Allocate(dtype, Shape(scanner.dims())));
  if (dtype == kString) {
    std::ranges::move(scanner.elements(),
                      array.mutable_values<std::string>().begin());
    return array;
  }
  auto* next = static_cast<char*>(array.mutable_data());
  for (const std::string& word : scanner.elements()) {
    const std::optional<Scalar> number = ParseNumber(word, dtype);
    if (!number) {
      return InvalidArgument(Quoted(word), " is not ",
                             dtype == kBool ? "true or false" : "a number");
    }
    UNIFIED_RETURN_IF_ERROR(number->Store(dtype, next));
    next += ElementSize(dtype);
  }
  return array;
}

}  // namespace unified
