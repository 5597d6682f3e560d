// A small convolutional network, and a step of its training. Nothing here says
// whether it runs eagerly or traced.

#ifndef UNIFIED_API_EXAMPLES_FASHION_MNIST_MODEL_H_
#define UNIFIED_API_EXAMPLES_FASHION_MNIST_MODEL_H_

#include <cmath>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "dataset.h"
#include "unified_api/collectives.h"
#include "unified_api/unified_api.h"

namespace examples {

using unified::Tensor;
using unified::Variable;

// Weights whose last axis is the outputs, and a bias for each of those.
struct Layer {
  Layer(const std::string& name, const unified::Shape& shape)
      : weights(name + "/weights", HeNormal(shape)),
        bias(name + "/bias", unified::Zeros({shape.dims().back()})) {}

  // Random weights that keep the variance of what passes through a Relu.
  static Tensor HeNormal(const unified::Shape& shape) {
    const int64_t inputs = shape.num_elements() / shape.dims().back();
    return unified::RandomNormal(shape) * std::sqrt(2.0 / inputs);
  }

  Variable weights;
  Variable bias;
};

class Cnn {
 public:
  // `width` is the number of channels after the first convolution.
  explicit Cnn(int64_t width = 32)
      : conv1_("conv1", {5, 5, 1, width}),
        conv2_("conv2", {3, 3, width, 2 * width}),
        hidden_("hidden", {2 * width * 5 * 5, 4 * width}),
        logits_("logits", {4 * width, kClasses}) {}

  // Takes uint8[batch, 28, 28], and gives the logits, [batch, kClasses].
  Tensor operator()(const Tensor& images) const {
    Tensor x = ExpandDims(Cast(images, unified::kFloat) / 128 - 0.5, -1);
    x = ConvAndPool(conv1_, x);  // 12 x 12 pixels.
    x = ConvAndPool(conv2_, x);  // 5 x 5 pixels.
    x = Reshape(x, {-1, hidden_.weights.shape()[0]});
    return Dense(logits_, Relu(Dense(hidden_, x)));
  }

  std::vector<Variable> variables() const {
    return {conv1_.weights,  conv1_.bias,  conv2_.weights,  conv2_.bias,
            hidden_.weights, hidden_.bias, logits_.weights, logits_.bias};
  }

 private:
  // The bias and the Relu commute with a maximum, and after it they have a
  // quarter of the work.
  static Tensor ConvAndPool(const Layer& layer, const Tensor& x) {
    return Relu(BiasAdd(MaxPool(Conv2D(x, layer.weights), 2), layer.bias));
  }
  static Tensor Dense(const Layer& layer, const Tensor& x) {
    return BiasAdd(MatMul(x, layer.weights), layer.bias);
  }

  Layer conv1_;
  Layer conv2_;
  Layer hidden_;
  Layer logits_;
};

// One of `total_steps` steps of Adam. Copies of a Cnn share its variables. All
// `replicas` are given the whole batch, and each learns from its share.
class TrainingStep {
 public:
  TrainingStep(const Cnn& net, int64_t total_steps,
               unified::ReplicaGroup replicas = {})
      : net_(net),
        adam_(net.variables()),
        total_steps_(total_steps),
        replicas_(std::move(replicas)) {}

  const unified::Adam& adam() const { return adam_; }

  // Learns from a batch, and gives its mean loss.
  Tensor operator()(const Tensor& images, const Tensor& labels) const {
    // The rate rises for a tenth of the steps, and then falls towards zero.
    const Tensor done =
        (Cast(adam_.steps(), unified::kFloat) + 0.5) / total_steps_;
    adam_.SetRate(kPeakRate * Minimum(done / 0.1, (1 - done) / 0.9));
    // Shares may differ in size, so each is weighed by that of a mean one.
    const Tensor share =
        Cast(Dim(labels, 0), unified::kFloat) / replicas_.size();
    const auto own_loss = [&] {
      const Tensor logits = net_(Shard(images, replicas_));
      return Sum(CrossEntropy(logits, Shard(labels, replicas_))) / share;
    };
    const auto [loss, gradients] = ValueAndGrad(own_loss, net_.variables());
    adam_.Apply(AverageGradients(gradients, replicas_));
    return AllReduce(loss, replicas_, unified::AllReduceOp::kMean);
  }

 private:
  static constexpr double kPeakRate = 0.003;

  Cnn net_;
  unified::Adam adam_;
  int64_t total_steps_;
  unified::ReplicaGroup replicas_;
};

}  // namespace examples

#endif  // UNIFIED_API_EXAMPLES_FASHION_MNIST_MODEL_H_
