// Finds the steps that make up each kind of FusedStep.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "exec/fused_step.h"
#include "exec/passes/program_passes.h"
#include "exec/passes/row_group.h"

namespace unified {
namespace {

bool HasScalarDType(DType dtype) {
  return dtype == kFloat || dtype == kInt32 || dtype == kBool ||
         dtype == kDouble || dtype == kInt64;
}

class StepFuser {
 public:
  StepFuser(Program& program, absl::Span<const View> outputs)
      : program_(program),
        steps_(std::exchange(program.steps, {})),
        references_(program.storages.size()),
        sums_at_(program.storages.size(), -1) {
    for (const View& output : outputs) ++references_[output.storage];
    for (const Step& step : steps_) {
      ForEachView(step, [&](const View& view) { ++references_[view.storage]; });
    }
    fused_.reserve(steps_.size());
  }

  std::vector<FusedStep> Run() && {
    while (next_ < steps_.size()) {
      if (!FuseEpilogue() && !FuseScalars() && !FuseRows()) Keep();
    }
    // Those that have moved to their epilogues.
    std::erase_if(fused_, [](const FusedStep& step) {
      return step.outputs.empty() &&
             !std::holds_alternative<HostPrimitive>(step.primitive);
    });
    return std::move(fused_);
  }

 private:
  void Keep() {
    const Step& step =
        fused_.emplace_back(FusedStep{std::move(steps_[next_++])});
    const auto index = static_cast<int>(fused_.size()) - 1;
    if (std::holds_alternative<HostPrimitive>(step.primitive)) {
      last_host_step_ = index;
    } else if (std::holds_alternative<GemmPrimitive>(step.primitive) ||
               std::holds_alternative<ConvPrimitive>(step.primitive)) {
      sums_at_[step.outputs[0].storage] = index;
    }
  }

  // The sums wait for their map, but not across a host step: holding on to a
  // variable's value would make its update copy it.
  bool FuseEpilogue() {
    Step& map = steps_[next_];
    if (!IsInfallibleMap(map) || map.outputs.size() != 1) return false;
    int latest = last_host_step_;
    for (const View& input : map.inputs) {
      if (references_[input.storage] == 2 && program_.IsWhole(input) &&
          input.dtype == map.outputs[0].dtype &&
          input.dtype == program_.storages[input.storage].dtype) {
        latest = std::max(latest, sums_at_[input.storage]);
      }
    }
    if (latest == last_host_step_) return false;
    Step sums = std::exchange<Step>(fused_[latest], {});
    FusedStep step{{sums.primitive, sums.inputs, map.outputs, sums.origin},
                   Fusion::kEpilogue};
    for (const View& input : map.inputs) {
      if (input.storage != sums.outputs[0].storage)
        step.inputs.push_back(input);
    }
    step.parts.push_back(std::move(sums));
    step.parts.push_back(std::move(map));
    fused_.push_back(std::move(step));
    ++next_;
    return true;
  }

  // The values that unrolling a step takes, or 0 if it is not worth that.
  int64_t ScalarValuesOf(const Step& step) const {
    constexpr int64_t kMostMapped = 4;
    constexpr int64_t kMostCopied = 8;
    const auto* map = std::get_if<MapPrimitive>(&step.primitive);
    if (map != nullptr
            ? !IsInfallibleMap(step)
            : !std::holds_alternative<CopyPrimitive>(step.primitive)) {
      return 0;
    }
    const int64_t elements = step.outputs[0].num_elements();
    bool fits = elements <= (map != nullptr ? kMostMapped : kMostCopied);
    ForEachView(step, [&](const View& view) {
      fits = fits && HasScalarDType(view.dtype) &&
             view.dtype == program_.storages[view.storage].dtype;
    });
    if (!fits) return 0;
    if (map == nullptr) return elements;
    if (!std::ranges::all_of(map->code, HasScalarDType,
                             &MapPrimitive::Instruction::dtype))
      return 0;
    return elements *
           static_cast<int64_t>(step.inputs.size() + map->code.size());
  }

  bool FuseScalars() {
    size_t end = next_;
    for (int64_t values = 0; end < steps_.size(); ++end) {
      const int64_t more = ScalarValuesOf(steps_[end]);
      if (more == 0 || (values += more) > kMaxScalarValues ||
          !Count(steps_[end]))
        break;
    }
    counts_.clear();
    const auto* map = std::get_if<MapPrimitive>(&steps_[next_].primitive);
    // Only for a single element is a map's own kernel slower.
    const bool is_trivial =
        map == nullptr ||
        (map->code.size() == 1 && steps_[next_].outputs[0].num_elements() > 1);
    if (end - next_ <= (is_trivial ? 1 : 0)) return false;
    std::vector<Step> parts(std::make_move_iterator(&steps_[next_]),
                            std::make_move_iterator(steps_.data() + end));
    next_ = end;
    Emit(Fusion::kScalars, std::move(parts));
    return true;
  }

  bool FuseRows() {
    std::optional<RowGroup> group = RowGroup::Around(steps_[next_], program_);
    if (!group) return false;
    Count(steps_[next_]);
    size_t end = next_ + 1;
    while (end < steps_.size() && Count(steps_[end]) &&
           group->TryToAppend(steps_[end]))
      ++end;
    counts_.clear();
    for (size_t i = next_; i < end; ++i) Count(steps_[i]);
    while (!fused_.empty() && fused_.back().fusion == Fusion::kNone &&
           Count(fused_.back()) && group->TryToPrepend(fused_.back())) {
      fused_.pop_back();
    }
    counts_.clear();
    if (group->size() == 1) return false;
    next_ = end;
    const int64_t rows = group->rows();
    Emit(Fusion::kRows, std::move(*group).Parts());
    fused_.back().rows = rows;
    return true;
  }

  // Notes the step's references. Returns whether the steps noted so far would
  // have few enough operands.
  bool Count(const Step& step) {
    if (counts_.empty()) num_shared_ = 0;
    ForEachView(step, [&](const View& view) {
      const int count = ++counts_[view.storage];
      if (count == 1) ++num_shared_;
      if (count == references_[view.storage] && IsTemporary(view.storage))
        --num_shared_;
    });
    return num_shared_ <= kMaxOperands;
  }

  bool IsTemporary(int storage) const {
    return program_.storages[storage].kind == Storage::Kind::kTemporary;
  }

  void Emit(Fusion fusion, std::vector<Step> parts) {
    FusedStep step{{CopyPrimitive{}, {}, {}, parts.back().origin}, fusion};
    for (const Step& part : parts) Count(part);
    const auto share = [&](const View& view, std::vector<View>& operands) {
      const int count = std::exchange(counts_[view.storage], 0);
      if (count == 0 ||
          (count == references_[view.storage] && IsTemporary(view.storage)))
        return;
      const Storage& storage = program_.storages[view.storage];
      operands.push_back(
          View::Dense(view.storage, storage.dtype, {storage.num_elements}));
    };
    for (const Step& part : parts) {
      for (const View& output : part.outputs) share(output, step.outputs);
    }
    for (const Step& part : parts) {
      for (const View& input : part.inputs) share(input, step.inputs);
    }
    counts_.clear();
    step.parts = std::move(parts);
    fused_.push_back(std::move(step));
  }

  const Program& program_;
  std::vector<Step> steps_;
  size_t next_ = 0;
  std::vector<FusedStep> fused_;
  // For each storage, its views in all steps and outputs.
  std::vector<int> references_;
  // For each storage, the position in `fused_` of the Gemm or Conv that writes
  // it.
  std::vector<int> sums_at_;
  int last_host_step_ = -1;
  // The references of the steps that are being gathered, and how many storages
  // others refer to as well.
  absl::flat_hash_map<int, int> counts_;
  int num_shared_ = 0;
};

}  // namespace

std::vector<FusedStep> FuseSteps(Program& program,
                                 absl::Span<const View> outputs) {
  return StepFuser(program, outputs).Run();
}

}  // namespace unified
