#include "unified_api/eager_context.h"

#include <algorithm>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/container/fixed_array.h"
#include "core/calls.h"
#include "core/describe.h"
#include "core/eager_region.h"
#include "core/host_memory.h"
#include "core/in_host_memory.h"
#include "core/status.h"
#include "exec/executor.h"
#include "graph/function_registry.h"
#include "unified_api/casting.h"

namespace unified {

class EagerOperation final : public AbstractOperation, public InHostMemory {
 public:
  explicit EagerOperation(EagerContext& context)
      : AbstractOperation(Kind::kEager, context),
        executor_(*context.executor_),
        functions_(*context.functions_) {}

 private:
  absl::Status CheckInput(const AbstractTensorHandle& input) const override {
    const auto* eager = dyn_cast<EagerTensor>(&input);
    return eager != nullptr ? EagerRegion::CheckUsable(*eager) : NotEager();
  }

  [[gnu::cold, gnu::noinline]] static absl::Status NotEager() {
    return InvalidArgument(
        "a graph tensor has no value, so an eager op cannot take it; use it "
        "only inside its trace, or return it from the traced function");
  }

  absl::Status Run(HandleList& outputs) override {
    absl::FixedArray<const Array*, 16> arrays(inputs().size());
    std::ranges::transform(inputs(), arrays.begin(), [](const Handle& input) {
      return &static_cast<const EagerTensor&>(*input).array();
    });
    ArrayList results;
    absl::Status status = callee() != nullptr ? RunCallee(arrays, results)
                          : !record()->takes_functions
                              ? executor_.RunOp(*record(), attrs(),
                                                input_groups(), arrays, results)
                          : IsCallOp(*record()) ? RunCallOp(arrays, results)
                                                : RunControlOp(arrays, results);
    if (!status.ok()) return Described(status);
    for (Array& result : results)
      outputs.push_back(EagerRegion::NewTensor(std::move(result), location()));
    return absl::OkStatus();
  }

  [[gnu::cold, gnu::noinline]] absl::Status Described(
      const absl::Status& failure) const {
    if (callee() == nullptr && !IsCallOp(*record()))
      return Annotate(failure, DescribeOp(type(), inputs(), location()));
    return location().file == nullptr
               ? failure
               : Annotate(failure, "the call" + DescribeLocation(location()));
  }

  absl::Status RunCallee(ArrayRefs arguments, ArrayList& results) {
    const auto* function = dyn_cast<GraphFunction>(callee().get());
    if (function != nullptr && function->is_closed())
      return Call(*function, arguments, results);
    AttrMap own_attrs;
    if (HasOwnAttrs(*callee())) {
      UNIFIED_ASSIGN_OR_RETURN(own_attrs, CompletedAttrs());
    }
    UNIFIED_ASSIGN_OR_RETURN(const GraphFunctionPtr closed,
                             Close(callee(), own_attrs));
    return Call(*closed, arguments, results);
  }

  absl::Status RunCallOp(ArrayRefs arguments, ArrayList& results) {
    UNIFIED_ASSIGN_OR_RETURN(const AttrMap completed, CompletedAttrs());
    const FunctionAttr& f = *completed.FindAs<FunctionAttr>("f");
    UNIFIED_ASSIGN_OR_RETURN(const GraphFunctionPtr function,
                             Close(f.function, f.attrs ? *f.attrs : AttrMap()));
    UNIFIED_ASSIGN_OR_RETURN(const DTypeList expected,
                             ArgTypes(record()->signature.outputs, completed));
    UNIFIED_RETURN_IF_ERROR(CheckResults(*function, expected));
    return Call(*function, arguments, results);
  }

  absl::Status RunControlOp(ArrayRefs arguments, ArrayList& results) {
    UNIFIED_ASSIGN_OR_RETURN(AttrMap completed, CompletedAttrs());
    for (const auto& [name, value] : attrs()) {
      for (FunctionAttr& f : completed.Find(name)->mutable_functions()) {
        UNIFIED_ASSIGN_OR_RETURN(
            f.function, Close(f.function, f.attrs ? *f.attrs : AttrMap()));
      }
    }
    return executor_.RunOp(*record(), completed, input_groups(), arguments,
                           results);
  }

  absl::StatusOr<GraphFunctionPtr> Close(const FunctionPtr& function,
                                         const AttrMap& own_attrs) const {
    UNIFIED_ASSIGN_OR_RETURN(const GraphFunctionPtr graph_function,
                             AsGraphFunction(function));
    return functions_.Close(graph_function, own_attrs);
  }

  absl::Status Call(const GraphFunction& function, ArrayRefs arguments,
                    ArrayList& results) {
    if (function.captures().empty())
      return executor_.Call(function, arguments, results);
    absl::InlinedVector<const Array*, 16> all(arguments.begin(),
                                              arguments.end());
    for (const Handle& capture : function.captures()) {
      const auto* eager = dyn_cast<EagerTensor>(capture.get());
      if (eager == nullptr) {
        return InvalidArgument("the function ", Quoted(function.name()),
                               " uses tensors of an enclosing trace, so it can "
                               "only be called there");
      }
      all.push_back(&eager->array());
    }
    return executor_.Call(function, all, results);
  }

  Executor& executor_;
  const FunctionRegistry& functions_;
};

EagerContext::EagerContext(std::unique_ptr<Executor> executor,
                           Handle random_state)
    : AbstractContext(Kind::kEager),
      executor_(std::move(executor)),
      functions_(std::make_unique<FunctionRegistry>()),
      random_state_(std::move(random_state)) {}

EagerContext::~EagerContext() { TrimHostMemory(); }

std::unique_ptr<AbstractOperation> EagerContext::CreateOperation() {
  return std::make_unique<EagerOperation>(*this);
}

absl::Status EagerContext::RegisterFunction(FunctionPtr function) {
  return functions_->Register(std::move(function));
}

absl::Status EagerContext::RemoveFunction(std::string_view name) {
  return functions_->Remove(name);
}

FunctionPtr EagerContext::FindFunction(std::string_view name) const {
  return functions_->Find(name);
}

void EagerContext::ClearCaches() { executor_->ClearOpPlans(); }

}  // namespace unified
