#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "examples/gpt2/model.h"
#include "examples/gpt2/tokenizer.h"
#include "tests/formats/scratch.h"
#include "tests/support/matchers.h"
#include "unified_api/testing.h"

namespace unified {
namespace {

using examples::Gpt2;
using examples::Tokenizer;
using ::testing::ElementsAre;

// A model of random weights, with 50 tokens and room for 24.
class TinyGpt2 : public ::testing::Test {
 protected:
  static constexpr int64_t kWidth = 12;

  TinyGpt2() {
    Draw("wte.weight", {50, kWidth});
    Draw("wpe.weight", {24, kWidth});
    DrawLayer("ln_f", {kWidth});
    for (const std::string h : {"h.0.", "h.1."}) {
      DrawLayer(h + "ln_1", {kWidth});
      DrawLayer(h + "attn.c_attn", {kWidth, 3 * kWidth});
      DrawLayer(h + "attn.c_proj", {kWidth, kWidth});
      DrawLayer(h + "ln_2", {kWidth});
      DrawLayer(h + "mlp.c_fc", {kWidth, 4 * kWidth});
      DrawLayer(h + "mlp.c_proj", {4 * kWidth, kWidth});
    }
  }

  void Draw(const std::string& name, const Shape& shape, float scale = 1) {
    weights_.emplace_back("transformer." + name,
                          (scale * RandomNormal(shape)).array());
  }
  void DrawLayer(const std::string& name, const Shape& shape) {
    Draw(name + ".weight", shape);
    Draw(name + ".bias", {shape.dims().back()}, 0.1F);
  }

  // Of a key that `changes` repeats, the last value counts.
  Gpt2 Model(const std::string& changes = "") const {
    scratch_.Write("config.json",
                   R"({"n_embd": 12, "n_layer": 2, "n_head": 3,
                       "layer_norm_epsilon": 1e-5, "eos_token_id": -1)" +
                       changes + "}");
    OrThrow(SaveSafetensors(scratch_.Path("model.safetensors"), weights_));
    return Gpt2(scratch_.folder());
  }

  Runtime runtime_{{.seed = 1}};
  Scratch scratch_;
  NamedArrays weights_;
  const Tensor prompt_ = Constant({7, 0, 49});
};

TEST_F(TinyGpt2, CachedDecodingEqualsFullPasses) {
  const Gpt2 model = Model();
  Tensor tokens = prompt_;
  while (tokens.size(0) < 24) {
    const Tensor last = model.Logits(tokens)[Slice(-1, kOpen)];
    tokens = Concat({tokens, ArgMax(last, 1, kInt32)});
  }
  EXPECT_IDENTICAL(model.TraceGenerate()(prompt_, 21), tokens);
  // A model that repeats itself would hide a wrong cache.
  const std::vector<int32_t> all = tokens.ToVector<int32_t>();
  EXPECT_GT(std::set(all.begin(), all.end()).size(), 8);
}

TEST_F(TinyGpt2, TracedEqualsEager) {
  const Gpt2 model = Model();
  const auto both = [&](const Tensor& prompt, const Tensor& count) {
    const Tensor tokens = model.Generate(prompt, count);
    return std::pair(tokens, model.Logits(tokens));
  };
  EXPECT_OK(RunInAllModes(both, {prompt_, Constant(5)}));
}

TEST_F(TinyGpt2, DecodesInOneWhile) {
  const Function generate = Model().TraceGenerate();
  EXPECT_EQ(std::ranges::count(generate.nodes(), "While", &NodeView::op), 1);
  EXPECT_EQ(std::ranges::count(generate.nodes(), "MatMul", &NodeView::op), 0);
}

TEST_F(TinyGpt2, SavedAndLoadedEqualsEager) {
  const Gpt2 model = Model();
  Save(scratch_.Path("saved"),
       {{"generate", model.TraceGenerate()}, {"logits", model.TraceLogits()}});
  const SavedModel loaded = Load(scratch_.Path("saved"));
  EXPECT_IDENTICAL(loaded.signature("logits")(prompt_), model.Logits(prompt_));
  EXPECT_IDENTICAL(loaded.signature("generate")(
                       {{"prompt", prompt_}, {"count", Constant(9)}}),
                   model.Generate(prompt_, Constant(9)));
  EXPECT_EQ(loaded.variables().size(), weights_.size());
}

TEST_F(TinyGpt2, StopsAfterItWritesTheEndOfAText) {
  const Tensor four = Model().Generate(prompt_, Constant(1));
  const Function generate =
      Model(R"(, "eos_token_id": )" + std::to_string(four.at<int32_t>({3})))
          .TraceGenerate();
  EXPECT_IDENTICAL(generate(prompt_, 9), four);
  EXPECT_IDENTICAL(generate(prompt_, 0), prompt_);
  // In the prompt it begins a new text.
  EXPECT_EQ(generate(four, 1)[0].size(0), 5);
}

TEST_F(TinyGpt2, RefusesBadTokens) {
  const Gpt2 model = Model();
  const Function generate = model.TraceGenerate();
  EXPECT_THROWS(generate(Zeros({0}, kInt32), 1), kInvalidArgument, "one token");
  EXPECT_THROWS(generate(Constant({50}), 1), kInvalidArgument, "vocabulary");
  EXPECT_THROWS(generate(Constant({-1}), 0), kInvalidArgument, "vocabulary");
  EXPECT_THROWS(generate(prompt_, -1), kInvalidArgument, "negative");
  EXPECT_THROWS(generate(prompt_, 22), kInvalidArgument, "too many", "24");
  EXPECT_THROWS(generate(prompt_, INT32_MAX), kInvalidArgument, "too many");
  EXPECT_THROWS(model.TraceLogits()(Zeros({25}, kInt32)), kInvalidArgument,
                "too many", "25");
}

TEST_F(TinyGpt2, RefusesABadFolder) {
  EXPECT_THROWS(Gpt2(scratch_.Path("none")), kNotFound, "none/config.json");
  EXPECT_THROWS(Model(","), kInvalidArgument, "config.json", "parse error");
  EXPECT_THROWS(Model(R"(, "n_head": 0)"), kInvalidArgument, "n_head");
  EXPECT_THROWS(Model(R"(, "n_head": 5)"), kInvalidArgument, "n_head");
  EXPECT_THROWS(Model(R"(, "n_layer": 0)"), kInvalidArgument, "n_layer");
  EXPECT_THROWS(Model(R"(, "n_layer": 3)"), kNotFound, "lacks h.2.");
  EXPECT_THROWS(Model(R"(, "n_embd": 6)"), kInvalidArgument, "n_embd", "12");
  EXPECT_THROWS(Model(R"(, "model_type": "bert")"), kInvalidArgument,
                R"(model_type must be "gpt2")");
  weights_.pop_back();
  EXPECT_THROWS(Model().TraceLogits(), kNotFound, "h.1.mlp.c_proj.bias");
  std::filesystem::remove(scratch_.Path("model.safetensors"));
  EXPECT_THROWS(Gpt2(scratch_.folder()), kNotFound, "model.safetensors");
}

// The files spell a space as Ġ, and the two bytes of é as Ã and ©.
Tokenizer TinyTokenizer() {
  const Scratch scratch;
  scratch.Write("vocab.json", R"({"a": 0, "b": 1, "Ġ": 2, "ab": 3, "ba": 4,
      "Ġab": 5, "ĠĠ": 6, "Ã": 7, "©": 8, "1": 9, "a1": 10, "<€>": 11})");
  scratch.Write("merges.txt", "#version: 0.2\nb a\na b\nĠ ab\nĠ Ġ\na 1\n");
  return Tokenizer(scratch.folder());
}

TEST(Gpt2Tokenizer, MergesByRankWithinWords) {
  const Tokenizer tokenizer = TinyTokenizer();
  EXPECT_THAT(tokenizer.Encode("aba"), ElementsAre(0, 4));
  EXPECT_THAT(tokenizer.Encode("a1"), ElementsAre(0, 9));
  EXPECT_THAT(tokenizer.Encode("é   ab  "), ElementsAre(7, 8, 6, 5, 6));
  EXPECT_EQ(tokenizer.Decode({7, 8, 6, 5, 6, 11}), "é   ab  <€>");
}

TEST(Gpt2Tokenizer, RefusesWhatItCannotSpell) {
  const Tokenizer tokenizer = TinyTokenizer();
  EXPECT_THROWS(tokenizer.Encode("a\xFF"), kInvalidArgument, "UTF-8");
  EXPECT_THROWS(tokenizer.Encode("z"), kNotFound, "'z'");
  EXPECT_THROWS(tokenizer.Decode({12}), kNotFound, "12");
  EXPECT_THROWS(Tokenizer("none"), kNotFound, "none/vocab.json");
}

}  // namespace
}  // namespace unified
