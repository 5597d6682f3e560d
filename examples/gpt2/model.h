// GPT-2, with greedy decoding. It is ordinary tensor code, so it runs eagerly
// or is traced. Everything here throws Error.

#ifndef UNIFIED_API_EXAMPLES_GPT2_MODEL_H_
#define UNIFIED_API_EXAMPLES_GPT2_MODEL_H_

#include <map>
#include <string>
#include <tuple>
#include <vector>

#include "unified_api/unified_api.h"

namespace examples {

using unified::Function;
using unified::Tensor;
using unified::Variable;

// Tokens are int32 vectors, which must not be empty. Any call needs a Runtime.
class Gpt2 {
 public:
  // Reads config.json and model.safetensors, as `transformers` writes them.
  explicit Gpt2(const std::string& folder);

  // [tokens, vocabulary]: after each token, a score for every possible next.
  Tensor Logits(const Tensor& tokens) const;

  // `prompt`, and then the likeliest next token `count` times, or until that is
  // the end of a text. In a trace it is one While.
  Tensor Generate(const Tensor& prompt, const Tensor& count) const;

  // The same two as functions, for any number of tokens.
  Function TraceLogits() const;
  Function TraceGenerate() const;

 private:
  // What one layer keeps of the tokens so far: [tokens, heads, head size] each.
  struct Memory {
    auto tensors() { return std::tie(keys, values); }
    Tensor keys;
    Tensor values;
  };
  using Cache = std::vector<Memory>;

  const Variable& Weight(const std::string& name) const;
  Tensor Linear(const std::string& name, const Tensor& x) const;
  Tensor Normalize(const std::string& name, const Tensor& x) const;
  Tensor Attend(const std::string& name, const Tensor& x, const Tensor& visible,
                Memory& memory) const;
  // The features of those `tokens` that `cache` lacks, which it then has.
  Tensor Advance(const Tensor& tokens, Cache& cache) const;
  Tensor Score(const Tensor& features) const;
  Cache EmptyCache() const;
  void CheckTokens(const Tensor& tokens, const Tensor& more) const;

  int layers_;
  int heads_;
  int head_size_;
  float epsilon_;
  int end_of_text_;
  std::map<std::string, Variable> weights_;
};

}  // namespace examples

#endif  // UNIFIED_API_EXAMPLES_GPT2_MODEL_H_
