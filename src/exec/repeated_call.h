// The Callee of branches and loops.

#ifndef UNIFIED_API_SRC_EXEC_REPEATED_CALL_H_
#define UNIFIED_API_SRC_EXEC_REPEATED_CALL_H_

#include <array>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/loop_body.h"
#include "core/memory/host_memory.h"
#include "exec/compiled_function.h"

namespace unified {

// Remembers the segments of its last calls, with their memory. Calls take turns
// on two sets of them, so that one's results can be the next one's arguments.
class RepeatedCall final : public LoopBody {
 public:
  RepeatedCall(CompiledFunction& function, Executor& executor)
      : function_(function), executor_(executor) {}

  absl::StatusOr<absl::Span<const Array>> Call(ArrayRefs arguments) override;
  absl::StatusOr<bool> TryToFinishLoop(
      Callee& condition, absl::Span<const Array*> values) override;
  void DropResults() override;

 private:
  struct Stage {
    bool HasTypesOf(ArrayRefs inputs) const;

    std::vector<int64_t> key;
    int position = 0;
    // Whether its kernels are all that is left to do, so that its outputs'
    // types never change.
    bool is_whole = false;
    // The inputs' types, and what the objects among them hold, if the key has
    // nothing else. They are faster to check.
    std::optional<std::vector<std::pair<DType, Shape>>> types;
    std::vector<std::pair<size_t, Spec>> contents;
    std::shared_ptr<const Segment> segment;
    Plan::Memory memory;
    // The outputs, as the inputs of the next stage or turn.
    std::vector<const Array*> handed_on;
  };
  using Stages = std::vector<std::unique_ptr<Stage>>;

  // Whether both sets are one whole stage for the types of `arguments`.
  bool IsSettledOn(ArrayRefs arguments) const;
  // A loop passes on what it is given, so that is then copied only once.
  absl::StatusOr<ArrayRefs> OnGpu(ArrayRefs arguments);
  absl::Status Run(Stage& stage, ArrayRefs inputs);
  // Runs all that follows `stage` without stages.
  absl::StatusOr<absl::Span<const Array>> FinishAfter(Stage& stage);
  // Whether the next call would only repeat the one before last.
  bool IsBoundTo(ArrayRefs arguments, int turn) const;
  // If all is bound, makes turns until the condition ends them or a step fails,
  // and leaves that turn to be made again.
  void RepeatTurns(RepeatedCall& test, ArrayRefs& values);
  // Gives `stage` the plan for `inputs`, unless it has it.
  absl::Status Prepare(const Boundary& start, ArrayRefs inputs, Stage& stage);

  CompiledFunction& function_;
  Executor& executor_;
  std::array<Stages, 2> sets_;
  // For each set, the results of FinishAfter.
  std::array<ArrayList, 2> finished_;
  int turn_ = 0;
  PlanKey key_;
  std::vector<Array> uploads_;
  std::vector<const Array*> on_gpu_;
  std::optional<HostBlock> scratch_;
  size_t scratch_size_ = 0;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_REPEATED_CALL_H_
