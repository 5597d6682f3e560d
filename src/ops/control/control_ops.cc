// Branches and loops over functions. Their outputs have whatever shapes the
// functions give, so the shapes here serve only while a graph is built.

#include <algorithm>
#include <type_traits>

#include "core/calls.h"
#include "core/dtypes.h"
#include "core/loop_body.h"
#include "core/op_context.h"
#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/int_inputs.h"

namespace unified {
namespace {

using Arguments = absl::InlinedVector<const Array*, 16>;
using Results = absl::Span<const Array>;

// Null if what the function takes and gives is not known yet.
const AbstractFunction* Known(const FunctionAttr& attr) {
  const AbstractFunction* function = attr.function.get();
  return function == nullptr || HasOwnAttrs(*function) ? nullptr : function;
}

// The shapes are left to the call, which may never happen.
absl::Status CheckTakes(const AbstractFunction& function, const ShapeContext& c,
                        int first) {
  const size_t count = c.num_inputs() - first;
  if (count != function.inputs().size() && !function.captures().empty()) {
    return InvalidArgument("the function ", Quoted(function.name()), " takes ",
                           Count(function.inputs().size(), "input"),
                           ", of which it captured the last ",
                           function.captures().size(), ", but got ", count);
  }
  UNIFIED_RETURN_IF_ERROR(CheckArgumentCount(function, count));
  for (int i = first; i < c.num_inputs(); ++i) {
    UNIFIED_RETURN_IF_ERROR(
        CheckArgument(function, i - first, c.dtype(i), Shape::Unknown()));
  }
  return absl::OkStatus();
}

absl::Status CheckGives(const AbstractFunction& function, ShapeContext& c) {
  DTypeList expected;
  for (int i = 0; i < c.num_outputs(); ++i) {
    expected.push_back(c.output(i).dtype);
  }
  return CheckResults(function, expected);
}

absl::Status UseDeclaredShapes(ShapeContext& c) {
  const auto& shapes = c.attr<std::vector<Shape>>("output_shapes");
  if (!shapes.empty() && std::ssize(shapes) != c.num_outputs()) {
    return InvalidArgument("output_shapes has ", Count(shapes.size(), "item"),
                           " for ", Count(c.num_outputs(), "output"));
  }
  for (int i = 0; i < std::ssize(shapes); ++i) c.set_output(i, shapes[i]);
  return absl::OkStatus();
}

absl::Status BranchShapes(ShapeContext& c,
                          absl::Span<const FunctionAttr> branches) {
  const bool all_known = std::ranges::all_of(branches, Known);
  for (const FunctionAttr& branch : branches) {
    const AbstractFunction* function = Known(branch);
    if (function == nullptr) continue;
    UNIFIED_RETURN_IF_ERROR(CheckTakes(*function, c, 1));
    UNIFIED_RETURN_IF_ERROR(CheckGives(*function, c));
    for (int i = 0; all_known && i < c.num_outputs(); ++i) {
      const Shape& shape = function->outputs()[i].shape;
      c.set_output(i, &branch == branches.data()
                          ? shape
                          : WidenShapes(c.output(i).shape, shape));
    }
  }
  return UseDeclaredShapes(c);
}

absl::Status IfShapes(ShapeContext& c) {
  return BranchShapes(c, {c.attr<FunctionAttr>("then_branch"),
                          c.attr<FunctionAttr>("else_branch")});
}

absl::Status CaseShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 0, "branch_index"));
  return BranchShapes(c, c.attr<std::vector<FunctionAttr>>("branches"));
}

absl::Status WhileShapes(ShapeContext& c) {
  if (const AbstractFunction* cond = Known(c.attr<FunctionAttr>("cond"))) {
    UNIFIED_RETURN_IF_ERROR(CheckTakes(*cond, c, 0));
    if (cond->outputs().size() != 1) {
      return InvalidArgument("the condition ", Quoted(cond->name()),
                             " must give one tensor, but gives ",
                             cond->outputs().size());
    }
  }
  if (const AbstractFunction* body = Known(c.attr<FunctionAttr>("body"))) {
    UNIFIED_RETURN_IF_ERROR(CheckTakes(*body, c, 0));
    UNIFIED_RETURN_IF_ERROR(CheckGives(*body, c));
    for (int i = 0; i < c.num_outputs(); ++i) {
      c.set_output(i, WidenShapes(c.shape(i), body->outputs()[i].shape));
    }
  }
  return UseDeclaredShapes(c);
}

// As in TensorFlow: a scalar that is not zero or empty, or any other tensor
// that has elements.
absl::StatusOr<bool> IsTrue(const Array& condition) {
  if (condition.shape().rank() != 0) return condition.num_elements() > 0;
  if (condition.dtype() == kBool) {
    return *static_cast<const bool*>(condition.data());
  }
  std::optional<bool> truth;
  VisitDType(condition.dtype(), [&]<typename T>(std::type_identity<T>) {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
      truth = condition.values<T>()[0] != T();
    }
  });
  if (truth) return *truth;
  return InvalidArgument("a scalar of ", condition.dtype(),
                         " cannot be a condition");
}

Arguments InputsFrom(const KernelContext& c, size_t first) {
  Arguments arguments;
  for (const Array& input : c.inputs().subspan(first)) {
    arguments.push_back(&input);
  }
  return arguments;
}

[[gnu::cold]] absl::Status WrongCount(const FunctionAttr& function,
                                      size_t given, size_t wanted) {
  return InvalidArgument("the function ", Quoted(function.name), " gives ",
                         Count(given, "tensor"), ", but must give ", wanted);
}

// `number` tells the op's functions apart.
absl::Status RunFunction(KernelContext& c, size_t number,
                         const FunctionAttr& function, size_t first_argument) {
  UNIFIED_ASSIGN_OR_RETURN(Callee * callee, c.callee(number, function));
  UNIFIED_ASSIGN_OR_RETURN(const Results results,
                           callee->Call(InputsFrom(c, first_argument)));
  if (std::ssize(results) != c.num_outputs()) {
    return WrongCount(function, results.size(), c.num_outputs());
  }
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, results[i]);
  return absl::OkStatus();
}

absl::Status RunIf(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const bool holds, IsTrue(c.input(0)));
  return RunFunction(
      c, holds ? 0 : 1,
      c.attr<FunctionAttr>(holds ? "then_branch" : "else_branch"), 1);
}

absl::Status RunCase(KernelContext& c) {
  const auto& branches = c.attr<std::vector<FunctionAttr>>("branches");
  // A negative index wraps around to beyond the end.
  const size_t index =
      std::min<size_t>(static_cast<uint32_t>(c.input(0).values<int32_t>()[0]),
                       branches.size() - 1);
  return RunFunction(c, index, branches[index], 1);
}

absl::Status RunWhile(KernelContext& c) {
  const auto& cond_attr = c.attr<FunctionAttr>("cond");
  const auto& body_attr = c.attr<FunctionAttr>("body");
  UNIFIED_ASSIGN_OR_RETURN(Callee * cond, c.callee(0, cond_attr));
  // A body that never runs is not even prepared, and so cannot fail.
  Callee* body = nullptr;
  LoopBody* finisher = nullptr;
  Arguments values = InputsFrom(c, 0);
  while (true) {
    UNIFIED_ASSIGN_OR_RETURN(const Results verdict, cond->Call(values));
    if (verdict.size() != 1) return WrongCount(cond_attr, verdict.size(), 1);
    UNIFIED_ASSIGN_OR_RETURN(const bool holds, IsTrue(verdict[0]));
    if (!holds) break;
    if (body == nullptr) {
      UNIFIED_ASSIGN_OR_RETURN(body, c.callee(1, body_attr));
      finisher = dynamic_cast<LoopBody*>(body);
    }
    UNIFIED_ASSIGN_OR_RETURN(const Results next, body->Call(values));
    if (next.size() != values.size()) {
      return WrongCount(body_attr, next.size(), values.size());
    }
    for (size_t i = 0; i < next.size(); ++i) values[i] = &next[i];
    if (finisher == nullptr) continue;
    UNIFIED_ASSIGN_OR_RETURN(
        const bool is_finished,
        finisher->TryToFinishLoop(*cond, absl::MakeSpan(values)));
    if (is_finished) break;
  }
  for (int i = 0; i < c.num_outputs(); ++i) c.set_output(i, *values[i]);
  return absl::OkStatus();
}

absl::Status CallShapes(ShapeContext& c) {
  const AbstractFunction* function = Known(c.attr<FunctionAttr>("f"));
  return function == nullptr ? absl::OkStatus() : InferCall(*function, c);
}

OpBuilder AddIf(OpBuilder op) {
  return op
      .Attrs({"Tcond: type", "Tin: list(type) >= 0", "Tout: list(type) >= 0",
              "then_branch: func", "else_branch: func",
              "output_shapes: list(shape) = []"})
      .Inputs({"cond: Tcond", "input: Tin"})
      .Outputs({"output: Tout"})
      .Shapes(IfShapes)
      .Kernel(RunIf);
}

OpBuilder AddCase(OpBuilder op) {
  return op
      .Attrs({"Tin: list(type) >= 0", "Tout: list(type) >= 0",
              "branches: list(func) >= 1", "output_shapes: list(shape) = []"})
      .Inputs({"branch_index: int32", "input: Tin"})
      .Outputs({"output: Tout"})
      .Shapes(CaseShapes)
      .Kernel(RunCase);
}

OpBuilder AddWhile(OpBuilder op) {
  return op
      .Attrs({"T: list(type) >= 0", "cond: func", "body: func",
              "output_shapes: list(shape) = []",
              "parallel_iterations: int = 10"})
      .Inputs({"input: T"})
      .Outputs({"output: T"})
      .Shapes(WhileShapes)
      .Kernel(RunWhile);
}

// The kernel serves only where the call has not been inlined.
OpBuilder AddCall(OpBuilder op) {
  return op
      .Attrs({"Tin: list(type) >= 0", "Tout: list(type) >= 0", "f: func",
              "config: string = ''", "config_proto: string = ''",
              "executor_type: string = ''"})
      .Inputs({"args: Tin"})
      .Outputs({"output: Tout"})
      .Shapes(CallShapes)
      .Kernel([](KernelContext& c) {
        return RunFunction(c, 0, c.attr<FunctionAttr>("f"), 0);
      });
}

const OpFamily kControlOps([](OpRegistry& ops) {
  AddIf(ops.Add("StatelessIf", "Calls one of two functions."));
  AddIf(ops.Add("If", "Calls one of two functions that may have effects."))
      .Stateful();
  AddCase(ops.Add("StatelessCase",
                  "Calls the function at an index, or else the last one."));
  AddCase(ops.Add("Case", "StatelessCase for functions that may have effects."))
      .Stateful();
  AddWhile(ops.Add("StatelessWhile",
                   "Applies a function to values while a condition holds."));
  AddWhile(
      ops.Add("While", "StatelessWhile for functions that may have effects."))
      .Stateful();
  AddCall(ops.Add("PartitionedCall", "Calls a function."));
  AddCall(
      ops.Add("StatefulPartitionedCall", "Calls a function that has effects."))
      .Stateful();
});

}  // namespace
}  // namespace unified
