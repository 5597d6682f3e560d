// Functions that call themselves, directly or through others.
//
// A function owns those that it calls, so the call that closes a cycle knows
// its callee, the cycle's head, by name only. A CyclicLibrary gives such names
// their meaning. Its members refer to it weakly, and every pointer to a member
// from outside owns it. So a member's body must not be copied, but be called.
// The copy that runs is the exception: it reaches the heads by weak pointers.

#ifndef UNIFIED_API_SRC_GRAPH_RECURSION_H_
#define UNIFIED_API_SRC_GRAPH_RECURSION_H_

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "graph/function_def.h"
#include "graph/graph_function.h"

namespace unified {

// The functions of one file whose calls lead to a cycle.
struct CyclicLibrary {
  // Makes them members of `library`, and replaces the pointers to them among
  // `functions` by equal ones that own it.
  static void Tie(CyclicLibrary library,
                  std::vector<GraphFunctionPtr>& functions);

  std::vector<GraphFunctionPtr> members;
  std::map<std::string, GraphFunctionPtr, std::less<>> heads;
};

// Whether `function`, which may be null, is a member of a CyclicLibrary.
bool LeadsToCycle(const AbstractFunction* function);

// The head that `name` means in the body of `caller`, or null.
GraphFunctionPtr FindCycleHead(const GraphFunction& caller,
                               std::string_view name);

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

// As Specialize, but with `to_run` a cycle gets a RecursiveCallee instead of
// being refused.
absl::StatusOr<GraphFunctionPtr> SpecializeWithCycles(
    const GraphFunctionPtr& function, const AttrMap& attrs,
    const FunctionLookup& lookup, bool to_run);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_RECURSION_H_
