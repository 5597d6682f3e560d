#include "graph/recursion.h"

#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "core/calls.h"
#include "core/op_context.h"
#include "core/status.h"
#include "unified_api/casting.h"

namespace unified {
namespace {

// The parameters or results that `args` stand for. Their shapes are left open.
absl::StatusOr<std::vector<Spec>> SpecsOfArgs(absl::Span<const ArgSpec> args,
                                              const AttrMap& attrs) {
  std::vector<Spec> specs;
  for (const ArgSpec& arg : args) {
    UNIFIED_ASSIGN_OR_RETURN(const DTypeList dtypes,
                             ArgTypes({&arg, 1}, attrs));
    for (const DType dtype : dtypes) {
      specs.push_back({dtype, Shape::Unknown(), arg.name});
    }
  }
  return specs;
}

absl::Status RunRecursiveCall(const RecursiveCallee& function,
                              KernelContext& c) {
  const FunctionPtr unowned(FunctionPtr(), &function);
  UNIFIED_ASSIGN_OR_RETURN(Callee * callee,
                           c.callee(0, {function.name(), unowned}));
  std::vector<const Array*> arguments;
  for (const Array& input : c.inputs()) arguments.push_back(&input);
  UNIFIED_ASSIGN_OR_RETURN(const absl::Span<const Array> results,
                           callee->Call(arguments));
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, results[i]);
  return absl::OkStatus();
}

}  // namespace

void CyclicLibrary::Tie(CyclicLibrary library,
                        std::vector<GraphFunctionPtr>& functions) {
  const auto owner = std::make_shared<const CyclicLibrary>(std::move(library));
  for (const GraphFunctionPtr& member : owner->members) {
    member->cyclic_library_ = owner;
  }
  for (GraphFunctionPtr& function : functions) {
    if (function->cyclic_library() == owner) function = {owner, function.get()};
  }
}

bool LeadsToCycle(const AbstractFunction* function) {
  const auto* graph = dyn_cast_or_null<GraphFunction>(function);
  return graph != nullptr && graph->cyclic_library() != nullptr;
}

GraphFunctionPtr FindCycleHead(const GraphFunction& caller,
                               std::string_view name) {
  const std::shared_ptr<const CyclicLibrary> library = caller.cyclic_library();
  if (library == nullptr) return nullptr;
  const auto head = library->heads.find(name);
  if (head == library->heads.end()) return nullptr;
  return {library, head->second.get()};
}

absl::StatusOr<std::shared_ptr<RecursiveCallee>> RecursiveCallee::Create(
    const GraphFunction& original, const AttrMap& attrs) {
  auto made = std::make_shared<RecursiveCallee>();
  const RecursiveCallee* const self = made.get();
  OpRecord& record = made->record_;
  record.signature = original.call_record()->signature;
  UNIFIED_ASSIGN_OR_RETURN(made->inputs_,
                           SpecsOfArgs(record.signature.inputs, attrs));
  UNIFIED_ASSIGN_OR_RETURN(made->outputs_,
                           SpecsOfArgs(record.signature.outputs, attrs));
  record.takes_functions = true;
  record.shape_rule = [self](ShapeContext& c) { return InferCall(*self, c); };
  record.kernel = [self](KernelContext& c) {
    return RunRecursiveCall(*self, c);
  };
  return made;
}

absl::Status CallsItself(const AbstractFunction& function) {
  return Unimplemented("function ", Quoted(function.name()),
                       " calls itself, so it can be run, but not unfolded or "
                       "differentiated");
}

}  // namespace unified
