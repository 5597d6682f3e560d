// Maps are held back in open groups. A map joins the groups whose results it
// reads element for element; any other read of a result closes its group, which
// is then emitted. So a group reads only what has been emitted, and joining two
// can never make a cycle.

#include <algorithm>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "exec/passes/program_passes.h"

namespace unified {
namespace {

// Builds one fused step from maps that come in the order of the program.
class FusedMap {
 public:
  // `reads` counts the reads of each storage in the whole program.
  explicit FusedMap(const std::vector<int>& reads) : reads_(reads) {}

  bool HasRoom() const {
    constexpr int kMostOperands = 3;
    return std::ssize(values_) < kMaxMapInstructions &&
           num_outputs_ < kMaxMapOutputs &&
           std::ssize(inputs_) + kMostOperands <= kMaxMapInputs;
  }

  void Add(const Step& map) {
    if (values_.empty()) origin_ = map.origin;
    Value value{std::get<MapPrimitive>(map.primitive).code[0], map.outputs[0],
                reads_[map.outputs[0].storage]};
    for (int& operand : value.instruction.operands) {
      if (operand >= 0) operand = Read(map.inputs[operand]);
    }
    values_.push_back(std::move(value));
    ++num_outputs_;
  }

  Step Finish() && {
    const auto register_of = [&](int id) {
      return id < kMaxMapInputs
                 ? id
                 : id - kMaxMapInputs + static_cast<int>(inputs_.size());
    };
    MapPrimitive map;
    std::vector<View> outputs;
    for (Value& value : values_) {
      if (value.reads_left > 0) {
        map.results.push_back(
            static_cast<int>(inputs_.size() + map.code.size()));
        outputs.push_back(std::move(value.view));
      }
      for (int& operand : value.instruction.operands)
        operand = register_of(operand);
      map.code.push_back(value.instruction);
    }
    return {std::move(map), std::move(inputs_), std::move(outputs), origin_};
  }

 private:
  struct Value {
    MapPrimitive::Instruction instruction;
    View view;
    int reads_left;
  };

  // Until the number of inputs is known, values count from kMaxMapInputs.
  int Read(const View& view) {
    const auto input = std::ranges::find(inputs_, view);
    if (input != inputs_.end())
      return static_cast<int>(input - inputs_.begin());
    for (int i = static_cast<int>(values_.size()); i-- > 0;) {
      if (values_[i].view.storage != view.storage) continue;
      if (--values_[i].reads_left == 0) --num_outputs_;
      return kMaxMapInputs + i;
    }
    inputs_.push_back(view);
    return static_cast<int>(inputs_.size()) - 1;
  }

  const std::vector<int>& reads_;
  std::vector<View> inputs_;
  std::vector<Value> values_;
  int num_outputs_ = 0;
  int origin_ = 0;
};

class MapFuser {
 public:
  MapFuser(Program& program, absl::Span<const View> outputs)
      : program_(program),
        steps_(std::exchange(program.steps, {})),
        reads_(program.storages.size()),
        group_of_(program.storages.size(), kNone) {
    for (const View& output : outputs) ++reads_[output.storage];
    for (const Step& step : steps_) {
      for (const View& input : step.inputs) ++reads_[input.storage];
    }
  }

  void Run() && {
    for (int i = 0; i < std::ssize(steps_); ++i) {
      if (CanBeHeldBack(steps_[i])) {
        HoldBack(i);
      } else {
        for (const View& input : steps_[i].inputs)
          Close(group_of_[input.storage]);
        program_.steps.push_back(std::move(steps_[i]));
      }
    }
    for (int group = 0; group < std::ssize(groups_); ++group) Close(group);
  }

 private:
  static constexpr int kNone = -1;
  // An open group keeps its inputs alive, which a long sum must not do forever.
  static constexpr int kMostHeldTemporaries = 12;

  struct Group {
    Dims dims;
    std::vector<int> members;
    int held_temporaries = 0;
  };

  // A map that can fail stays where it is, so that errors keep their order.
  // So does one that the host runs for a GPU.
  static bool CanBeHeldBack(const Step& step) {
    return IsInfallibleMap(step) && !step.on_host &&
           std::get<MapPrimitive>(step.primitive).code.size() == 1;
  }

  bool ReadsAllInOrder(const View& input) const {
    return program_.storages[input.storage].dtype == input.dtype &&
           program_.IsWhole(input);
  }

  // Gives the map the dims of a group that it reads through a reshape.
  void AdoptDimsOfProducer(Step& map) const {
    const auto producer =
        std::ranges::find_if(map.inputs, [&](const View& input) {
          return group_of_[input.storage] != kNone && ReadsAllInOrder(input);
        });
    if (producer == map.inputs.end()) return;
    const Dims& dims = groups_[group_of_[producer->storage]].dims;
    if (dims == producer->dims) return;
    std::vector<View> inputs;
    for (const View& input : map.inputs) {
      std::optional<View> reshaped = TryReshape(input, dims);
      if (!reshaped) return;
      inputs.push_back(*std::move(reshaped));
    }
    map.inputs = std::move(inputs);
    map.outputs[0] =
        View::Dense(map.outputs[0].storage, map.outputs[0].dtype, dims);
  }

  void HoldBack(int index) {
    Step& map = steps_[index];
    AdoptDimsOfProducer(map);
    for (const View& input : map.inputs) {
      const int producer = group_of_[input.storage];
      if (producer != kNone &&
          (groups_[producer].dims != input.dims || !ReadsAllInOrder(input))) {
        Close(producer);
      }
    }
    int group = kNone;
    int held = 0;
    for (const View& input : map.inputs) {
      const int producer = group_of_[input.storage];
      if (producer != kNone) {
        group = group == kNone ? producer : Merge(group, producer);
      } else if (program_.storages[input.storage].kind ==
                 Storage::Kind::kTemporary) {
        ++held;
      }
    }
    if (group == kNone) {
      group = static_cast<int>(groups_.size());
      groups_.push_back({map.outputs[0].dims, {}});
    }
    groups_[group].members.push_back(index);
    groups_[group].held_temporaries += held;
    group_of_[map.outputs[0].storage] = group;
    if (groups_[group].held_temporaries >= kMostHeldTemporaries) Close(group);
  }

  // Moves the smaller group into the larger, which it returns.
  int Merge(int a, int b) {
    if (a == b) return a;
    if (groups_[a].members.size() < groups_[b].members.size()) std::swap(a, b);
    for (const int member : std::exchange(groups_[b].members, {})) {
      groups_[a].members.push_back(member);
      group_of_[steps_[member].outputs[0].storage] = a;
    }
    groups_[a].held_temporaries += groups_[b].held_temporaries;
    return a;
  }

  void Close(int group) {
    if (group == kNone) return;
    std::vector<int> members = std::exchange(groups_[group].members, {});
    std::ranges::sort(members);
    for (auto member = members.begin(); member != members.end();) {
      FusedMap fused(reads_);
      for (; member != members.end() && fused.HasRoom(); ++member) {
        fused.Add(steps_[*member]);
        group_of_[steps_[*member].outputs[0].storage] = kNone;
      }
      program_.steps.push_back(std::move(fused).Finish());
    }
  }

  Program& program_;
  std::vector<Step> steps_;
  std::vector<int> reads_;
  std::vector<Group> groups_;
  // For each storage, the open group that writes it.
  std::vector<int> group_of_;
};

}  // namespace

void FuseMaps(Program& program, absl::Span<const View> outputs) {
  if (program.steps.size() > 1) MapFuser(program, outputs).Run();
}

}  // namespace unified
