#include "tokenizer.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "files.h"
#include "unified_api/error.h"

namespace examples {
namespace {

using unified::Error;

// The files spell each byte as a visible character: that of Latin-1 if it is
// one, and else the next from U+0100 on.
const std::array<std::string, 256>& Letters() {
  static const auto letters = [] {
    std::array<std::string, 256> all;
    for (int byte = 0, spare = 0x100; byte < 256; ++byte) {
      const bool is_visible =
          (byte > ' ' && byte < 0x7F) || (byte > 0xA0 && byte != 0xAD);
      const int code = is_visible ? byte : spare++;
      if (code >= 0x80) all[byte] += static_cast<char>(0xC0 | code >> 6);
      all[byte] += static_cast<char>(code < 0x80 ? code : 0x80 | (code & 0x3F));
    }
    return all;
  }();
  return letters;
}

// Symbols merge only within a word. It is the first group that matches, so a
// run of spaces leaves its last one to the word after it.
std::string_view FirstWord(std::string_view text) {
  static const std::string spaces = R"(\t-\r\x{85}\pZ)";
  static const std::string space = "[" + spaces + "]";
  static const RE2 pattern(
      R"(('(?:s|t|re|ve|m|ll|d)| ?\pL+| ?\pN+| ?[^\pL\pN)" + spaces + "]+|" +
      space + "+$)|(" + space + "+)" + space + "|(" + space + ")");
  re2::StringPiece rest(text.data(), text.size());
  std::string word, run, last;
  if (!RE2::Consume(&rest, pattern, &word, &run, &last)) {
    throw Error(absl::InvalidArgumentError("the text is not UTF-8"));
  }
  return text.substr(0, word.size() + run.size() + last.size());
}

}  // namespace

Tokenizer::Tokenizer(const std::string& folder) {
  ReadJson(folder + "/vocab.json",
           [&](const nlohmann::json& json) { json.get_to(tokens_); });
  for (const auto& [symbol, token] : tokens_) symbols_[token] = symbol;
  std::ifstream merges = OpenText(folder + "/merges.txt");
  int rank = 0;
  for (std::string line; std::getline(merges, line);) ranks_[line] = rank++;
}

std::vector<std::string> Tokenizer::Merge(std::string_view word) const {
  std::vector<std::string> symbols;
  for (const unsigned char byte : word) symbols.push_back(Letters()[byte]);
  while (true) {
    size_t best = 0;
    int best_rank = std::numeric_limits<int>::max();
    for (size_t i = 1; i < symbols.size(); ++i) {
      const auto found = ranks_.find(symbols[i - 1] + ' ' + symbols[i]);
      if (found == ranks_.end() || found->second >= best_rank) continue;
      best = i;
      best_rank = found->second;
    }
    if (best == 0) return symbols;
    symbols[best - 1] += symbols[best];
    symbols.erase(symbols.begin() + best);
  }
}

std::vector<int32_t> Tokenizer::Encode(std::string_view text) const {
  std::vector<int32_t> tokens;
  while (!text.empty()) {
    const std::string_view word = FirstWord(text);
    text.remove_prefix(word.size());
    for (const std::string& symbol : Merge(word)) {
      if (!tokens_.contains(symbol)) {
        throw Error(absl::NotFoundError("vocab.json lacks '" + symbol + "'"));
      }
      tokens.push_back(tokens_.at(symbol));
    }
  }
  return tokens;
}

std::string Tokenizer::Decode(const std::vector<int32_t>& tokens) const {
  std::string text;
  for (const int32_t token : tokens) {
    if (!symbols_.contains(token)) {
      throw Error(absl::NotFoundError("vocab.json lacks the token " +
                                      std::to_string(token)));
    }
    for (std::string_view rest = symbols_.at(token); !rest.empty();) {
      const auto letter = std::ranges::find_if(
          Letters(), [&](const std::string& l) { return rest.starts_with(l); });
      // A token that was added by name, not merged, may have other characters.
      const bool spells_byte = letter != Letters().end();
      text += spells_byte ? static_cast<char>(letter - Letters().begin())
                          : rest.front();
      rest.remove_prefix(spells_byte ? letter->size() : 1);
    }
  }
  return text;
}

}  // namespace examples
