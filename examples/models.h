// Two small models. Nothing in them says whether they run eagerly or traced.

#ifndef UNIFIED_API_EXAMPLES_MODELS_H_
#define UNIFIED_API_EXAMPLES_MODELS_H_

#include <cmath>
#include <cstdint>
#include <string>

#include "unified_api/unified_api.h"

namespace examples {

using unified::Tensor;

// A fully connected layer with random weights.
class Dense {
 public:
  Dense(int inputs, int outputs, int seed)
      : weights_(unified::StatelessRandomNormal({inputs, outputs}, {seed, 0}) /
                 std::sqrt(inputs)),
        bias_(0.1 * unified::StatelessRandomNormal({outputs}, {seed, 1})) {}

  // Takes [batch, inputs] and gives [batch, outputs].
  Tensor operator()(const Tensor& x) const {
    return MatMul(x, weights_) + bias_;
  }

 private:
  Tensor weights_;
  Tensor bias_;
};

// Gives each image of 28 x 28 pixels a probability for each of 10 classes.
class Mlp {
 public:
  Tensor operator()(const Tensor& pixels) const {
    return Softmax(Logits(Hidden(pixels)));
  }

 private:
  Tensor Hidden(const Tensor& pixels) const {
    const unified::NameScope scope("hidden");
    return Relu(hidden_(pixels));
  }
  Tensor Logits(const Tensor& features) const {
    const unified::NameScope scope("logits");
    return logits_(features);
  }

  Dense hidden_{784, 128, 1};
  Dense logits_{128, 10, 2};
};

// Multi-head self-attention with a residual connection and layer normalisation,
// on [batch, length, kWidth].
class AttentionBlock {
 public:
  static constexpr int kHeads = 4;
  static constexpr int kDepth = 16;
  static constexpr int kWidth = kHeads * kDepth;

  Tensor operator()(const Tensor& tokens) const {
    const Tensor queries = Heads("query", query_, tokens);
    const Tensor keys = Heads("key", key_, tokens);
    const Tensor values = Heads("value", value_, tokens);
    return Normalize(tokens + Merge(Attend(queries, keys, values), tokens));
  }

 private:
  // Gives [batch, kHeads, length, kDepth]. Dim also works where a trace does
  // not know the size.
  static Tensor Heads(const std::string& name, const Dense& layer,
                      const Tensor& tokens) {
    const unified::NameScope scope(name);
    const Tensor rows = layer(Reshape(tokens, {-1, kWidth}));
    return Transpose(Reshape(rows, {Dim(tokens, 0), -1, kHeads, kDepth}),
                     {0, 2, 1, 3});
  }

  static Tensor Attend(const Tensor& queries, const Tensor& keys,
                       const Tensor& values) {
    const unified::NameScope scope("attend");
    const Tensor scores = BatchMatMul(queries, keys, {.adjoint_b = true});
    return BatchMatMul(Softmax(scores / std::sqrt(kDepth)), values);
  }

  Tensor Merge(const Tensor& heads, const Tensor& tokens) const {
    const unified::NameScope scope("merge");
    const Tensor rows = Reshape(Transpose(heads, {0, 2, 1, 3}), {-1, kWidth});
    return Reshape(merge_(rows), ShapeOf(tokens));
  }

  static Tensor Normalize(const Tensor& x) {
    const unified::NameScope scope("normalize");
    const Tensor centred = x - Mean(x, -1, {.keep_dims = true});
    const Tensor variance = Mean(Square(centred), -1, {.keep_dims = true});
    return centred * Rsqrt(variance + 1e-5);
  }

  Dense query_{kWidth, kWidth, 3};
  Dense key_{kWidth, kWidth, 4};
  Dense value_{kWidth, kWidth, 5};
  Dense merge_{kWidth, kWidth, 6};
};

}  // namespace examples

#endif  // UNIFIED_API_EXAMPLES_MODELS_H_
