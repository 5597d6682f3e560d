// GPT-2's byte-level byte-pair encoding. Everything here throws Error.

#ifndef UNIFIED_API_EXAMPLES_GPT2_TOKENIZER_H_
#define UNIFIED_API_EXAMPLES_GPT2_TOKENIZER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace examples {

class Tokenizer {
 public:
  // Reads vocab.json and merges.txt.
  explicit Tokenizer(const std::string& folder);

  // `text` must be UTF-8. "<|endoftext|>" in it is text like any other.
  std::vector<int32_t> Encode(std::string_view text) const;
  // The tokens' bytes, which may begin or end within a character.
  std::string Decode(const std::vector<int32_t>& tokens) const;

 private:
  // Spells `word` as the files do, and joins its symbols as far as they merge.
  std::vector<std::string> Merge(std::string_view word) const;

  std::unordered_map<std::string, int32_t> tokens_;
  std::unordered_map<int32_t, std::string> symbols_;
  // Two symbols with a space between. The lowest rank merges first.
  std::unordered_map<std::string, int> ranks_;
};

}  // namespace examples

#endif  // UNIFIED_API_EXAMPLES_GPT2_TOKENIZER_H_
