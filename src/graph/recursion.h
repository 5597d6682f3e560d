// Functions that call themselves, directly or through others.
//
// A function owns those that it calls, so the call that closes a cycle knows
// its callee by name only. Whoever holds such a function from outside must keep
// the others alive too, and the copy that runs reaches them by weak pointers.

#ifndef UNIFIED_API_SRC_GRAPH_RECURSION_H_
#define UNIFIED_API_SRC_GRAPH_RECURSION_H_

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "graph/function_def.h"
#include "graph/graph_function.h"

namespace unified {

// The functions of one library that others in it know by name only.
using CycleHeads = std::map<std::string, GraphFunctionPtr, std::less<>>;

// Replaces the pointers to open functions by equal ones that also own `heads`.
void AttachCycleHeads(CycleHeads heads, std::vector<GraphFunctionPtr>& library);

// What was attached to `function` or to the pointer that it is a copy of, or
// null.
const CycleHeads* CycleHeadsOf(const FunctionPtr& function);

// Stands for a function in the call that closes a cycle.
class RecursiveCallee final : public AbstractFunction {
 public:
  // For the copy of `original` that has `attrs` put in.
  static absl::StatusOr<std::shared_ptr<RecursiveCallee>> Create(
      const GraphFunction& original, const AttrMap& attrs);

  RecursiveCallee() : AbstractFunction(Kind::kOther) {}

  const std::string& name() const override { return record_.name(); }
  absl::Span<const Spec> inputs() const override { return inputs_; }
  absl::Span<const Spec> outputs() const override { return outputs_; }
  const OpRecord* call_record() const override { return &record_; }

  // Must precede any sharing between threads.
  void set_target(const GraphFunctionPtr& target) { target_ = target; }
  // The function that is running further out keeps it alive.
  FunctionPtr target() const { return target_.lock(); }

 private:
  std::vector<Spec> inputs_;
  std::vector<Spec> outputs_;
  OpRecord record_;
  std::weak_ptr<const GraphFunction> target_;
};

// The refusal of anything but running.
absl::Status CallsItself(const AbstractFunction& function);

// As Specialize, but it also binds the CycleHeads of `function`. With `to_run`,
// a cycle gets a RecursiveCallee instead of being refused.
absl::StatusOr<GraphFunctionPtr> SpecializeWithCycles(
    const GraphFunctionPtr& function, const AttrMap& attrs,
    const FunctionLookup& lookup, bool to_run);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_RECURSION_H_
