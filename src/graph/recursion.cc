#include "graph/recursion.h"

#include <memory>
#include <utility>
#include <vector>

#include "core/calls.h"
#include "core/op_context.h"
#include "core/status.h"

namespace unified {
namespace {

// As the deleter of a shared_ptr, it can be found from any alias of that.
struct LibraryOwner {
  void operator()(const void* /*nothing*/) {
    library.clear();
    heads.clear();
  }

  std::vector<GraphFunctionPtr> library;
  CycleHeads heads;
};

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

void AttachCycleHeads(CycleHeads heads,
                      std::vector<GraphFunctionPtr>& library) {
  if (heads.empty()) return;
  const std::shared_ptr<const void> owner(
      static_cast<const void*>(nullptr),
      LibraryOwner{library, std::move(heads)});
  for (GraphFunctionPtr& function : library) {
    if (!function->is_closed()) function = {owner, function.get()};
  }
}

const CycleHeads* CycleHeadsOf(const FunctionPtr& function) {
  const auto* owner = std::get_deleter<LibraryOwner>(function);
  return owner == nullptr ? nullptr : &owner->heads;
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
