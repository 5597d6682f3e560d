#include "devices/cpu/fused/column_chain.h"

#include <bit>
#include <limits>
#include <utility>

namespace unified {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
// What leaves every x as it is, zeros of both signs included.
constexpr std::array<float, ColumnChain::kNumStages> kNeutral = {
    0.0F, 1.0F, -0.0F, -0.0F, -kInfinity, kInfinity};
constexpr std::array kOps = {MapOp::kSub, MapOp::kMul,     MapOp::kAdd,
                             MapOp::kAdd, MapOp::kMaximum, MapOp::kMinimum};

bool Fits(int stage, const View& view, bool is_number) {
  if (stage >= ColumnChain::kFloor) return is_number;
  if (stage == ColumnChain::kResidual) return view.is_dense();
  return (view.dims[0] == 1 || view.strides[0] == 0) &&
         (view.dims[1] == 1 || view.strides[1] == 0 || view.strides[1] == 1);
}

}  // namespace

std::optional<ColumnChain> ColumnChain::Compile(
    const MapPrimitive& map, absl::Span<const View> views,
    const RegisterMap::Options& options) {
  if (views.back().dtype != kFloat) return std::nullopt;
  ColumnChain chain;
  chain.loop_ = ColumnChainLoopFor(options.target);
  chain.output_ = static_cast<int>(views.size()) - 1;
  chain.columns_ = views.back().dims[1];
  const uint64_t numbers = InputsThatAreNumbers(views, options.constants);
  const int sums = std::countr_zero(map.overwritten);
  int current = sums;
  int next = chain.output_;
  int stage = 0;
  for (const MapPrimitive::Instruction& instruction : map.code) {
    auto [x, y, z] = instruction.operands;
    if (y == current &&
        (instruction.op == MapOp::kAdd || instruction.op == MapOp::kMul))
      std::swap(x, y);
    if (x != current || y < 0 || y == sums || y >= chain.output_)
      return std::nullopt;
    while (stage < kNumStages &&
           (kOps[stage] != instruction.op ||
            !Fits(stage, views[y], (numbers >> y & 1U) != 0))) {
      ++stage;
    }
    if (stage == kNumStages) return std::nullopt;
    if (stage < kResidual)
      chain.steps_[stage] = chain.columns_ > 1 ? views[y].strides[1] : 0;
    chain.inputs_[stage++] = y;
    current = next++;
  }
  return chain;
}

void ColumnChain::Run(void* const* operands, int64_t row, int64_t rows,
                      int64_t column, int64_t columns) const {
  const int64_t offset = (row * columns_) + column;
  Part part = {static_cast<float*>(operands[output_]) + offset,
               rows,
               columns,
               columns_,
               {},
               steps_};
  for (int stage = 0; stage < kNumStages; ++stage) {
    if (inputs_[stage] < 0) {
      part.values[stage] = stage == kResidual ? nullptr : &kNeutral[stage];
    } else {
      part.values[stage] = static_cast<const float*>(operands[inputs_[stage]]) +
                           (stage < kResidual    ? column * steps_[stage]
                            : stage == kResidual ? offset
                                                 : 0);
    }
  }
  loop_(part);
}

}  // namespace unified
