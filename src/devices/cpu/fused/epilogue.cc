#include "devices/cpu/fused/epilogue.h"

#include <algorithm>
#include <array>
#include <utility>
#include <variant>
#include <vector>

#include "core/status.h"
#include "devices/cpu/map/map_kernel.h"

namespace unified {
namespace {

// The sums are written to the map's output, and it runs in place.
class EpilogueKernel final : public Kernel {
 public:
  // `map` is null if `sums` applies it.
  EpilogueKernel(std::unique_ptr<Kernel> sums, std::unique_ptr<Kernel> map,
                 int num_map_inputs, int sums_input)
      : sums_(std::move(sums)),
        map_(std::move(map)),
        num_map_inputs_(num_map_inputs),
        sums_input_(sums_input) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    void* const* others = operands + 2;
    void* output = others[num_map_inputs_ - 1];
    std::array<void*, kMaxOperands> both;
    both[0] = operands[0];
    both[1] = operands[1];
    both[2] = output;
    void** map_operands = &both[3];
    for (int i = 0; i <= num_map_inputs_; ++i) {
      map_operands[i] = i == sums_input_ ? output : *others++;
    }
    UNIFIED_RETURN_IF_ERROR(sums_->Run(device, both.data()));
    return map_ == nullptr ? absl::OkStatus() : map_->Run(device, map_operands);
  }

 private:
  std::unique_ptr<Kernel> sums_;
  std::unique_ptr<Kernel> map_;
  int num_map_inputs_;
  int sums_input_;
};

}  // namespace

EpilogueCode EpilogueOffer::Take(int64_t columns) {
  if (map_ == nullptr) return {};
  const Dims dims = {map_->outputs[0].num_elements() / columns, columns};
  std::vector<View> matrices;
  for (const std::vector<View>* views : {&map_->inputs, &map_->outputs}) {
    for (const View& view : *views) {
      std::optional<View> matrix = TryReshape(view, dims);
      if (!matrix) return {};
      matrices.push_back(*std::move(matrix));
    }
  }
  const auto& map = std::get<MapPrimitive>(map_->primitive);
  EpilogueCode code;
  if (auto chain = ColumnChain::Compile(map, matrices, options_)) {
    code = *chain;
  } else if (auto links = RegisterMap::Compile(map, matrices, options_)) {
    code = *std::move(links);
  }
  is_taken_ = !std::holds_alternative<std::monostate>(code);
  return code;
}

absl::StatusOr<std::unique_ptr<Kernel>> CompileEpilogue(
    const FusedStep& step, const CompileContext& context, SimdTarget target,
    CompileWithOffer compile) {
  const Step& sums = step.parts[0];
  Step map = step.parts[1];
  const auto sums_input = static_cast<int>(
      std::ranges::find(map.inputs, sums.outputs[0].storage, &View::storage) -
      map.inputs.begin());
  std::get<MapPrimitive>(map.primitive).overwritten = uint64_t{1} << sums_input;
  std::vector<const Array*> constants(context.constants.begin() + 2,
                                      context.constants.end());
  constants.insert(constants.begin() + sums_input, nullptr);

  EpilogueOffer offer(map, {target, constants});
  UNIFIED_ASSIGN_OR_RETURN(
      std::unique_ptr<Kernel> first,
      compile(sums, {context.constants.first(2), context.packed}, offer));
  std::unique_ptr<Kernel> second;
  if (!offer.is_taken()) {
    UNIFIED_ASSIGN_OR_RETURN(second, CompileMap(map, {target, constants}));
  }
  return std::make_unique<EpilogueKernel>(std::move(first), std::move(second),
                                          static_cast<int>(map.inputs.size()),
                                          sums_input);
}

}  // namespace unified
