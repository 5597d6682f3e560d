#include "autodiff/functions.h"

#include <memory>

#include "autodiff/replay.h"
#include "core/calls.h"
#include "core/op_context.h"
#include "core/op_record.h"
#include "core/status.h"
#include "unified_api/scopes.h"

namespace unified {

std::vector<Tensor> RunFunctionsOnTape(TapeContext& context,
                                       const AbstractOperation& op,
                                       const AttrMap& attrs) {
  const DeviceScope placed(op.device_name());
  const OpContext given(attrs);
  std::vector<Tensor> arguments(op.inputs().begin(), op.inputs().end());
  if (const FunctionPtr& callee = op.callee()) {
    for (const Handle& capture : callee->captures())
      arguments.emplace_back(capture);
    const ContextScope scope(context);
    return Replay(*Flattened({callee->name(), callee,
                              std::make_shared<const AttrMap>(attrs)},
                             context),
                  arguments);
  }
  if (IsCallOp(*op.record())) {
    const ContextScope scope(context);
    const GraphFunctionPtr function =
        Flattened(given.attr<FunctionAttr>("f"), context);
    OrThrow(CheckResults(*function, given.attr<std::vector<DType>>("Tout")));
    return Replay(*function, arguments);
  }
  const ContextScope scope(*context.wrapped());
  Tape& tape = *context.tape();
  if (op.type().ends_with("If")) {
    return RunBranchesOnTape(tape, op,
                             {given.attr<FunctionAttr>("then_branch"),
                              given.attr<FunctionAttr>("else_branch")});
  }
  if (op.type().ends_with("Case")) {
    return RunBranchesOnTape(tape, op,
                             given.attr<std::vector<FunctionAttr>>("branches"));
  }
  if (op.type().ends_with("While")) {
    return RunLoopOnTape(tape, op, given.attr<FunctionAttr>("cond"),
                         given.attr<FunctionAttr>("body"));
  }
  internal::Throw(NotFound("the op has no gradient"));
}

}  // namespace unified
