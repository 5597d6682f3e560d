// Non-max suppression: choosing the best boxes among those that overlap. Each
// version of the op adds an input or an output to the one before it.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <queue>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "core/interruption.h"
#include "core/op_record.h"
#include "core/status.h"
#include "ops/expected_shape.h"
#include "ops/images/image_gradients.h"
#include "ops/images/image_helpers.h"
#include "ops/int_inputs.h"

namespace unified {
namespace {

enum Input : uint8_t {
  kBoxes,
  kScores,
  kMaxOutputSize,
  kIouThreshold,
  kScoreThreshold,
  kSigma
};

float FloatAt(const Array& array, int64_t i) {
  return array.dtype() == kHalf
             ? static_cast<float>(static_cast<const Half*>(array.data())[i])
             : static_cast<const float*>(array.data())[i];
}

struct Box {
  // Its corners may come in either order.
  static Box At(const Array& boxes, int64_t i) {
    const auto corner = [&](int k) { return FloatAt(boxes, 4 * i + k); };
    return {std::min(corner(0), corner(2)), std::min(corner(1), corner(3)),
            std::max(corner(0), corner(2)), std::max(corner(1), corner(3))};
  }

  float area() const { return (bottom - top) * (right - left); }

  float top;
  float left;
  float bottom;
  float right;
};

float IntersectionOverUnion(const Box& a, const Box& b) {
  if (a.area() <= 0 || b.area() <= 0) return 0;
  const float height = std::min(a.bottom, b.bottom) - std::max(a.top, b.top);
  const float width = std::min(a.right, b.right) - std::max(a.left, b.left);
  const float common = std::max(height, 0.0F) * std::max(width, 0.0F);
  return common / (a.area() + b.area() - common);
}

absl::Status CheckIouThreshold(float threshold) {
  if (threshold >= 0 && threshold <= 1) return absl::OkStatus();
  return InvalidArgument("iou_threshold must be in [0, 1], but is ", threshold);
}

struct Candidate {
  // Of equal scores, the first box's is the better.
  bool operator<(const Candidate& other) const {
    return score == other.score ? index > other.index : score < other.score;
  }

  int32_t index;
  float score;
  // So many of the chosen boxes have already lowered the score.
  size_t compared = 0;
};

class Suppressor {
 public:
  explicit Suppressor(const KernelContext& c)
      : boxes_(c.input(kBoxes)),
        scores_(c.input(kScores)),
        is_half_(scores_.dtype() == kHalf) {
    constexpr float kLowestHalf = -65504;
    const auto given = [&](Input input, float otherwise) {
      return input < c.inputs().size() ? Rounded(FloatAt(c.input(input), 0))
                                       : otherwise;
    };
    iou_threshold_ = given(kIouThreshold, c.attr<float>("iou_threshold"));
    score_threshold_ =
        given(kScoreThreshold,
              is_half_ ? kLowestHalf : std::numeric_limits<float>::lowest());
    sigma_ = given(kSigma, 0);
  }

  absl::StatusOr<std::vector<Candidate>> Choose(int64_t most) {
    UNIFIED_RETURN_IF_ERROR(CheckIouThreshold(iou_threshold_));
    if (!(sigma_ >= 0)) {
      return InvalidArgument("soft_nms_sigma must be at least 0, but is ",
                             sigma_);
    }
    std::priority_queue<Candidate> queue({}, Candidates());
    std::vector<Candidate> chosen;
    while (std::ssize(chosen) < most && !queue.empty()) {
      UNIFIED_RETURN_IF_INTERRUPTED();
      Candidate best = queue.top();
      queue.pop();
      const float score = best.score;
      const Box box = Box::At(boxes_, best.index);
      if (!Survives(box, best)) continue;
      if (best.score == score) {
        chosen.push_back(best);
        chosen_boxes_.push_back(box);
      } else {
        queue.push(best);
      }
    }
    return chosen;
  }

 private:
  // Scores are computed in their own dtype.
  float Rounded(float x) const {
    return is_half_ ? static_cast<float>(Half::FromFloat(x)) : x;
  }

  std::vector<Candidate> Candidates() const {
    std::vector<Candidate> candidates;
    const int64_t count = scores_.num_elements();
    for (int32_t i = 0; i < count; ++i) {
      const float score = FloatAt(scores_, i);
      if (score > score_threshold_) candidates.push_back({i, score});
    }
    return candidates;
  }

  // Compares the box with those chosen since its last turn. The latest come
  // first, since boxes that overlap tend to have similar scores.
  bool Survives(const Box& box, Candidate& candidate) const {
    const size_t first =
        std::exchange(candidate.compared, chosen_boxes_.size());
    for (size_t i = chosen_boxes_.size(); i-- > first;) {
      const float overlap =
          Rounded(IntersectionOverUnion(box, chosen_boxes_[i]));
      if (sigma_ > 0) {
        const float exponent =
            Rounded(Rounded(Rounded(-0.5F / sigma_) * overlap) * overlap);
        candidate.score =
            Rounded(candidate.score * Rounded(std::exp(exponent)));
        if (!(candidate.score > score_threshold_)) return false;
      } else if (overlap > iou_threshold_) {
        return false;
      }
    }
    return true;
  }

  const Array& boxes_;
  const Array& scores_;
  bool is_half_;
  float iou_threshold_;
  float score_threshold_;
  float sigma_;
  std::vector<Box> chosen_boxes_;
};

// A vector of the `values`, followed by zeros up to `length`.
absl::StatusOr<Array> PaddedVector(DType dtype, int64_t length,
                                   const std::vector<Scalar>& values) {
  UNIFIED_ASSIGN_OR_RETURN(Array vector, Array::Allocate(dtype, {length}));
  auto* next = static_cast<char*>(vector.mutable_data());
  std::fill_n(next, vector.byte_size(), 0);
  for (const Scalar& value : values) {
    UNIFIED_RETURN_IF_ERROR(value.Store(dtype, next));
    next += ElementSize(dtype);
  }
  return vector;
}

// The outputs are the indices; then, if there are three, the scores; and last,
// if there are several, the number of boxes chosen.
absl::Status Suppress(KernelContext& c, int num_outputs) {
  const int64_t most = c.input(kMaxOutputSize).values<int32_t>()[0];
  UNIFIED_ASSIGN_OR_RETURN(const std::vector<Candidate> chosen,
                           Suppressor(c).Choose(most));
  std::vector<Scalar> indices;
  std::vector<Scalar> scores;
  for (const Candidate& candidate : chosen) {
    indices.emplace_back(candidate.index);
    scores.emplace_back(candidate.score);
  }
  const int64_t length =
      c.attr<bool>("pad_to_max_output_size") ? most : std::ssize(chosen);
  UNIFIED_ASSIGN_OR_RETURN(Array output, PaddedVector(kInt32, length, indices));
  c.set_output(0, output);
  if (num_outputs == 3) {
    UNIFIED_ASSIGN_OR_RETURN(
        output, PaddedVector(c.input(kScores).dtype(), length, scores));
    c.set_output(1, output);
  }
  if (num_outputs > 1) {
    UNIFIED_ASSIGN_OR_RETURN(output, Scalar(chosen.size()).ToArray(kInt32));
    c.set_output(num_outputs - 1, output);
  }
  return absl::OkStatus();
}

absl::Status SuppressionShapes(ShapeContext& c) {
  constexpr std::array<std::string_view, 3> kNames = {
      "iou_threshold", "score_threshold", "soft_nms_sigma"};
  UNIFIED_ASSIGN_OR_RETURN(const int64_t boxes,
                           CountBoxes(c, kBoxes, kScores, "scores"));
  if (boxes > std::numeric_limits<int32_t>::max()) {
    return InvalidArgument("int32 cannot number ", boxes, " boxes");
  }
  UNIFIED_ASSIGN_OR_RETURN(const int64_t most,
                           SizeFromInput(c, kMaxOutputSize, "max_output_size"));
  for (int input = kIouThreshold; input < c.num_inputs(); ++input) {
    UNIFIED_RETURN_IF_ERROR(
        CheckScalar(c, input, kNames[input - kIouThreshold]));
  }
  for (int i = 0; i < c.num_outputs(); ++i) {
    c.set_output(i, {c.attr<bool>("pad_to_max_output_size") ? most : kAny});
  }
  if (c.num_outputs() > 1) c.set_output(c.num_outputs() - 1, {});
  return absl::OkStatus();
}

// CombinedNonMaxSuppression has its boxes and scores first, and then these.
enum CombinedInput : uint8_t {
  kMostPerClass = 2,
  kMostInAll,
  kOverlap,
  kLeastScore
};

// How many detections each image has room for.
int64_t RoomFor(const OpContext& op, int64_t per_class, int64_t classes,
                int64_t in_all) {
  if (!op.attr<bool>("pad_per_class")) return in_all;
  if (per_class == kAny || classes == kAny || in_all == kAny) return kAny;
  return std::min(in_all, per_class * std::min(classes, in_all));
}

absl::Status CombinedShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(
      const Shape boxes,
      ExpectShape(c, kBoxes, "boxes", {kAny, kAny, kAny, 4}));
  UNIFIED_ASSIGN_OR_RETURN(
      const Shape scores,
      ExpectShape(c, kScores, "scores",
                  {boxes[0], boxes[1], boxes[2] == 1 ? kAny : boxes[2]}));
  UNIFIED_ASSIGN_OR_RETURN(
      const int64_t per_class,
      SizeFromInput(c, kMostPerClass, "max_output_size_per_class"));
  UNIFIED_ASSIGN_OR_RETURN(const int64_t in_all,
                           SizeFromInput(c, kMostInAll, "max_total_size"));
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, kOverlap, "iou_threshold"));
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, kLeastScore, "score_threshold"));
  const int64_t room = RoomFor(c, per_class, scores[2], in_all);
  c.set_output(0, {scores[0], room, 4});
  c.set_output(1, {scores[0], room});
  c.set_output(2, {scores[0], room});
  c.set_output(3, {scores[0]});
  return absl::OkStatus();
}

struct Detection {
  // Among the boxes of all images and classes.
  int64_t box;
  float score;
  int64_t label;
};

void SortByScore(std::vector<Detection>& detections) {
  std::ranges::sort(detections, {}, [](const Detection& detection) {
    return std::tuple(-detection.score, detection.label, detection.box);
  });
}

// Appends what is left of one class in one image, unless it is interrupted.
void Detect(const KernelContext& c, int64_t image, int64_t label,
            std::vector<Detection>& detections) {
  const Array& boxes = c.input(kBoxes);
  const Shape& shape = c.input(kScores).shape();
  const absl::Span<const float> scores = c.input(kScores).values<float>();
  const float least = FloatAt(c.input(kLeastScore), 0);
  std::vector<Detection> candidates;
  for (int64_t i = image * shape[1]; i < (image + 1) * shape[1]; ++i) {
    const int64_t own = (i * shape[2]) + label;
    if (scores[own] > least) {
      candidates.push_back(
          {boxes.shape()[2] == 1 ? i : own, scores[own], label});
    }
  }
  SortByScore(candidates);
  const float threshold = FloatAt(c.input(kOverlap), 0);
  std::vector<Box> chosen;
  for (const Detection& candidate : candidates) {
    if (Interruption::IsRequested()) return;
    if (std::ssize(chosen) == c.input(kMostPerClass).values<int32_t>()[0])
      break;
    const Box box = Box::At(boxes, candidate.box);
    if (std::ranges::none_of(chosen, [&](const Box& better) {
          return IntersectionOverUnion(box, better) > threshold;
        })) {
      chosen.push_back(box);
      detections.push_back(candidate);
    }
  }
}

absl::Status SuppressCombined(KernelContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckIouThreshold(FloatAt(c.input(kOverlap), 0)));
  const Shape& shape = c.input(kScores).shape();
  const int64_t room =
      RoomFor(c, c.input(kMostPerClass).values<int32_t>()[0], shape[2],
              c.input(kMostInAll).values<int32_t>()[0]);
  std::array<Array, 4> outputs;
  const std::array<Shape, 4> shapes = {
      {{shape[0], room, 4}, {shape[0], room}, {shape[0], room}, {shape[0]}}};
  for (int i = 0; i < 4; ++i) {
    UNIFIED_ASSIGN_OR_RETURN(
        outputs[i], Array::Allocate(i < 3 ? kFloat : kInt32, shapes[i]));
    std::fill_n(static_cast<char*>(outputs[i].mutable_data()),
                outputs[i].byte_size(), 0);
  }
  const bool clips = c.attr<bool>("clip_boxes");
  const int64_t images = shape.num_elements() == 0 ? 0 : shape[0];
  for (int64_t image = 0; image < images; ++image) {
    std::vector<Detection> detections;
    for (int64_t label = 0; label < shape[2]; ++label) {
      Detect(c, image, label, detections);
      UNIFIED_RETURN_IF_INTERRUPTED();
    }
    SortByScore(detections);
    detections.resize(std::min(room, std::ssize(detections)));
    int64_t at = image * room;
    for (const auto& [box, score, label] : detections) {
      for (int k = 0; k < 4; ++k) {
        const float corner = FloatAt(c.input(kBoxes), (4 * box) + k);
        outputs[0].mutable_values<float>()[(4 * at) + k] =
            clips ? std::clamp(corner, 0.0F, 1.0F) : corner;
      }
      outputs[1].mutable_values<float>()[at] = score;
      outputs[2].mutable_values<float>()[at++] = static_cast<float>(label);
    }
    outputs[3].mutable_values<int32_t>()[image] =
        static_cast<int32_t>(detections.size());
  }
  for (int i = 0; i < 4; ++i) c.set_output(i, std::move(outputs[i]));
  return absl::OkStatus();
}

OpBuilder AddVersion(OpRegistry& ops, std::string_view name,
                     OpBuilder::Specs attrs, OpBuilder::Specs inputs,
                     OpBuilder::Specs outputs) {
  return ops
      .Add(name,
           "Chooses boxes, best first, that do not overlap better ones too "
           "much.")
      .Attrs(attrs)
      .Inputs(inputs)
      .Outputs(outputs)
      .ReadsValuesOf({"max_output_size"})
      .Shapes(SuppressionShapes)
      .Kernel([count = static_cast<int>(outputs.size())](KernelContext& c) {
        return Suppress(c, count);
      });
}

const OpFamily kSuppressionOps([](OpRegistry& ops) {
  constexpr std::string_view kType = "T: {half, float} = float";
  constexpr std::string_view kThresholdType =
      "T_threshold: {half, float} = float";
  constexpr std::string_view kPad = "pad_to_max_output_size: bool = false";
  constexpr std::string_view kMost = "max_output_size: int32";
  constexpr std::string_view kIndices = "selected_indices: int32";
  const OpBuilder::Specs with_thresholds = {"boxes: T", "scores: T", kMost,
                                            "iou_threshold: T_threshold",
                                            "score_threshold: T_threshold"};
  AddVersion(ops, "NonMaxSuppression", {"iou_threshold: float = 0.5"},
             {"boxes: float", "scores: float", kMost}, {kIndices});
  AddVersion(ops, "NonMaxSuppressionV2", {kType, kThresholdType},
             {"boxes: T", "scores: T", kMost, "iou_threshold: T_threshold"},
             {kIndices});
  AddVersion(ops, "NonMaxSuppressionV3", {kType, kThresholdType},
             with_thresholds, {kIndices});
  AddVersion(ops, "NonMaxSuppressionV4", {kType, kThresholdType, kPad},
             with_thresholds, {kIndices, "valid_outputs: int32"});
  AddVersion(ops, "NonMaxSuppressionV5", {kType, kPad},
             {"boxes: T", "scores: T", kMost, "iou_threshold: T",
              "score_threshold: T", "soft_nms_sigma: T"},
             {kIndices, "selected_scores: T", "valid_outputs: int32"})
      .Gradient({"boxes", "scores", "soft_nms_sigma", "selected_indices",
                 "valid_outputs"},
                SuppressionRule);
  ops.Add("CombinedNonMaxSuppression",
          "Non-max suppression for each class of each image, merged by score.")
      .Attrs({"pad_per_class: bool = false", "clip_boxes: bool = true"})
      .Inputs({"boxes: float", "scores: float",
               "max_output_size_per_class: int32", "max_total_size: int32",
               "iou_threshold: float", "score_threshold: float"})
      .Outputs({"nmsed_boxes: float", "nmsed_scores: float",
                "nmsed_classes: float", "valid_detections: int32"})
      .ReadsValuesOf({"max_output_size_per_class", "max_total_size"})
      .Shapes(CombinedShapes)
      .Kernel(SuppressCombined);
});

}  // namespace
}  // namespace unified
