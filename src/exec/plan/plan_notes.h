// What a plan does, in words and figures for people.

#ifndef UNIFIED_API_SRC_EXEC_PLAN_PLAN_NOTES_H_
#define UNIFIED_API_SRC_EXEC_PLAN_PLAN_NOTES_H_

#include <cstdint>
#include <string>
#include <vector>

#include "exec/fused_step.h"

namespace unified {

struct StepNote {
  // The node that its main part comes from; empty for a copy of a result.
  std::string node;
  // Such as "Gemm float32[8,4] + Map(Add Maximum)".
  std::string work;
  // Of its products and convolutions, as their definitions count them.
  double flops = 0;
  // The sizes of its operands, with repeated elements counted once.
  double bytes = 0;
};

struct PlanNotes {
  std::string function;
  // The block that intermediate results share.
  int64_t scratch_bytes = 0;
  // That, and the most that its other results take at once.
  int64_t peak_bytes = 0;
  std::vector<StepNote> steps = {};
};

StepNote DescribeStep(const FusedStep& step, std::string node);

}  // namespace unified

#endif  // UNIFIED_API_SRC_EXEC_PLAN_PLAN_NOTES_H_
