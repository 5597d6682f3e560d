#include "model.h"

#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "files.h"

namespace examples {

using namespace unified;

Gpt2::Gpt2(const std::string& folder) {
  const std::string path = folder + "/config.json";
  ReadJson(path, [&](const nlohmann::json& config) {
    const auto require = [&](bool holds, const std::string& rule) {
      if (!holds) throw Error(absl::InvalidArgumentError(path + ": " + rule));
    };
    const nlohmann::json supported = {
        {"model_type", "gpt2"},
        {"activation_function", "gelu_new"},
        {"scale_attn_weights", true},
        {"scale_attn_by_inverse_layer_idx", false},
        {"tie_word_embeddings", true}};
    for (const auto& [key, value] : supported.items()) {
      require(config.value(key, value) == value,
              key + " must be " + value.dump());
    }
    const int width = config.at("n_embd");
    layers_ = config.at("n_layer");
    heads_ = config.at("n_head");
    require(layers_ > 0, "n_layer must be positive");
    require(heads_ > 0 && width % heads_ == 0, "n_head must divide n_embd");
    head_size_ = width / heads_;
    epsilon_ = config.at("layer_norm_epsilon");
    end_of_text_ = config.at("eos_token_id");
  });

  const std::string prefix = "transformer.";  // Only some files have it.
  for (auto& [name, array] :
       OrThrow(LoadSafetensors(folder + "/model.safetensors"))) {
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
    weights_.try_emplace(name, name, Cast(Tensor(std::move(array)), kFloat));
  }
  Weight("h." + std::to_string(layers_ - 1) + ".ln_1.weight");  // Fails early.
  if (const Shape& shape = Weight("wte.weight").shape();
      !shape.Refines({kAny, int64_t{heads_} * head_size_})) {
    throw Error(absl::InvalidArgumentError(
        path + ": n_embd does not fit wte.weight, of " + shape.ToString()));
  }
}

const Variable& Gpt2::Weight(const std::string& name) const {
  const auto found = weights_.find(name);
  if (found != weights_.end()) return found->second;
  throw Error(absl::NotFoundError("model.safetensors lacks " + name));
}

Tensor Gpt2::Linear(const std::string& name, const Tensor& x) const {
  return MatMul(x, Weight(name + ".weight")) + Weight(name + ".bias");
}

Tensor Gpt2::Normalize(const std::string& name, const Tensor& x) const {
  return LayerNorm(x, Weight(name + ".weight"), Weight(name + ".bias"),
                   {.epsilon = epsilon_});
}

Tensor Gpt2::Attend(const std::string& name, const Tensor& x,
                    const Tensor& visible, Memory& memory) const {
  const std::vector<Tensor> qkv = Unstack(
      Reshape(Linear(name + ".c_attn", x), {-1, 3, heads_, head_size_}), 1);
  memory = {Concat({memory.keys, qkv[1]}), Concat({memory.values, qkv[2]})};
  const Tensor scores =
      Einsum("qhd,khd->hqk", qkv[0], memory.keys) / std::sqrt(head_size_);
  const Tensor shares =
      Softmax(Select(visible, scores, std::numeric_limits<float>::lowest()));
  const Tensor mixed = Einsum("hqk,khd->qhd", shares, memory.values);
  return Linear(name + ".c_proj", Reshape(mixed, {-1, heads_ * head_size_}));
}

Tensor Gpt2::Advance(const Tensor& tokens, Cache& cache) const {
  const Tensor positions = Range(Dim(cache[0].keys, 0), Size(tokens));
  const Tensor visible = Range(Size(tokens)) <= positions[{kAll, kNewAxis}];
  Tensor x = Gather(Weight("wte.weight"), Gather(tokens, positions)) +
             Gather(Weight("wpe.weight"), positions);
  for (int i = 0; i < layers_; ++i) {
    const std::string h = "h." + std::to_string(i);
    const NameScope scope(h);
    x += Attend(h + ".attn", Normalize(h + ".ln_1", x), visible, cache[i]);
    const Tensor wide = Linear(h + ".mlp.c_fc", Normalize(h + ".ln_2", x));
    x += Linear(h + ".mlp.c_proj", Gelu(wide, {.approximate = true}));
  }
  return Normalize("ln_f", x);
}

Tensor Gpt2::Score(const Tensor& features) const {
  return MatMul(features, Weight("wte.weight"), {.transpose_b = true});
}

Gpt2::Cache Gpt2::EmptyCache() const {
  const Tensor nothing = Zeros({0, heads_, head_size_});
  return Cache(layers_, {nothing, nothing});
}

void Gpt2::CheckTokens(const Tensor& tokens, const Tensor& more) const {
  const Tensor vocabulary = Dim(Weight("wte.weight"), 0);
  const Tensor context = Dim(Weight("wpe.weight"), 0);
  Assert(Size(tokens) > 0, "there must be at least one token");
  Assert(All((tokens >= 0) & (tokens < vocabulary)),
         "a token is outside the vocabulary; least, greatest and its size:",
         {Min(tokens), Max(tokens), vocabulary});
  Assert(more >= 0, "the count is negative:", {more});
  Assert(more <= context - Size(tokens),
         "too many tokens for the model; given, asked for and its limit:",
         {Size(tokens), more, context});
}

Tensor Gpt2::Logits(const Tensor& tokens) const {
  CheckTokens(tokens, Constant(0));
  Cache cache = EmptyCache();
  return Score(Advance(tokens, cache));
}

Tensor Gpt2::Generate(const Tensor& prompt, const Tensor& count) const {
  CheckTokens(prompt, count);
  const Tensor limit = Size(prompt) + count;
  const auto goes_on = [&](const Tensor& tokens, const Cache&) {
    const Tensor ended =
        (Size(tokens) > Size(prompt)) & (tokens[-1] == end_of_text_);
    return (Size(tokens) < limit) & !ended;
  };
  // The first turn takes in the whole prompt, and each later one a token.
  const auto extend = [&](const Tensor& tokens, Cache cache) {
    const Tensor last = Advance(tokens, cache)[Slice(-1, kOpen)];
    const Tensor next = ArgMax(Score(last), 1, kInt32);
    return std::pair(Concat({tokens, next}), std::move(cache));
  };
  return While(goes_on, extend, std::pair(prompt, EmptyCache())).first;
}

Function Gpt2::TraceLogits() const {
  return Trace("logits", std::bind_front(&Gpt2::Logits, this),
               {{kInt32, {kAny}, "tokens"}}, {.output_names = {"logits"}});
}

Function Gpt2::TraceGenerate() const {
  return Trace("generate", std::bind_front(&Gpt2::Generate, this),
               {{kInt32, {kAny}, "prompt"}, {kInt32, {}, "count"}},
               {.output_names = {"tokens"}});
}

}  // namespace examples
