#include "core/suggest.h"

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/ascii.h"
#include "core/status.h"

namespace unified {
namespace {

// The Levenshtein distance, in which a change of case is free.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const bool same =
          absl::ascii_tolower(letter) == absl::ascii_tolower(b[j - 1]);
      const size_t best =
          std::min({row[j] + 1, row[j - 1] + 1, diagonal + (same ? 0 : 1)});
      diagonal = row[j];
      row[j] = best;
    }
  }
  return row.back();
}

}  // namespace

std::string DidYouMean(std::string_view name,
                       absl::Span<const std::string_view> candidates) {
  constexpr size_t kLongestCompared = 200;
  if (name.size() > kLongestCompared) return "";
  size_t limit = (name.size() + 2) / 3 + 1;
  const std::string_view* nearest = nullptr;
  for (const std::string_view& candidate : candidates) {
    if (candidate.size() > name.size() + limit) continue;
    const size_t distance = EditDistance(name, candidate);
    if (distance < limit) {
      limit = distance;
      nearest = &candidate;
    }
  }
  return nearest == nullptr ? ""
                            : Cat("; did you mean ", Quoted(*nearest), "?");
}

}  // namespace unified
