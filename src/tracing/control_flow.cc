// Cond, Switch and While: host control flow when eager, one node when traced.

#include "unified_api/control_flow.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "core/describe.h"
#include "core/eager_region.h"
#include "core/op_record.h"
#include "core/shapes.h"
#include "core/status.h"
#include "expr/current_trace.h"
#include "expr/custom_tensors.h"
#include "tracing/functional_ops.h"
#include "tracing/shared_captures.h"
#include "unified_api/cancellation.h"
#include "unified_api/casting.h"
#include "unified_api/raw_op.h"

namespace unified::internal {
namespace {

using Tensors = std::vector<Tensor>;

// The ops would take any tensor with elements as true, so the shape is checked
// in every mode.
Tensor CheckedScalar(Tensor value, DType dtype, SourceLocation location) {
  if (value.dtype() != dtype || !value.shape().IsCompatibleWith({})) {
    Throw(InvalidArgument(dtype == kBool ? "the condition" : "the index",
                          DescribeLocation(location), " must be a scalar of ",
                          dtype, ", but is ", value.dtype(), value.shape()));
  }
  if (value.shape().has_rank()) return value;
  return RawOp("EnsureShape")
      .At(location)
      .Input(std::move(value))
      .Attr("shape", Shape())
      .Run();
}

void CheckDTypes(std::string_view subject, absl::Span<const Spec> given,
                 absl::Span<const Spec> wanted, SourceLocation location) {
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i].dtype == wanted[i].dtype) continue;
    Throw(InvalidArgument(subject, DescribeLocation(location), " gives ",
                          given[i].dtype, " as tensor ", i, ", which must be ",
                          wanted[i].dtype));
  }
}

std::vector<Spec> SpecsOf(const Tensors& tensors) {
  std::vector<Spec> specs;
  specs.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    specs.push_back({tensor.dtype(), tensor.shape()});
  }
  return specs;
}

// What can leave an eager region: a value, or a custom device's tensor, which
// belongs to none.
using Values = std::vector<std::variant<Array, Tensor>>;

const Array& UsableValueOf(const Tensor& tensor) {
  const Array& value = tensor.array();
  OrThrow(EagerRegion::CheckUsable(cast<EagerTensor>(*tensor.handle())));
  return value;
}

template <typename T>
T ItemOf(const Tensor& scalar) {
  return UsableValueOf(OffCustomDevice(scalar)).values<T>()[0];
}

Values ValuesOf(const Tensors& tensors) {
  Values values;
  values.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    if (IsOnCustomDevice(tensor)) {
      values.emplace_back(tensor);
    } else {
      values.emplace_back(UsableValueOf(tensor));
    }
  }
  return values;
}

// Tensors that belong to the innermost eager region.
Tensors TensorsOf(const Values& values, SourceLocation location) {
  Tensors tensors;
  tensors.reserve(values.size());
  for (const auto& value : values) {
    const Array* array = std::get_if<Array>(&value);
    tensors.push_back(array == nullptr ? std::get<Tensor>(value)
                                       : Tensor(EagerRegion::NewTensor(
                                             Array(*array), location)));
  }
  return tensors;
}

// "If" where one of `functions` has effects, and else "StatelessIf".
std::string OpFor(const std::string& op,
                  absl::Span<const FunctionPtr> functions) {
  const bool has_effects =
      std::ranges::any_of(functions, [](const FunctionPtr& function) {
        const OpRecord* record = function->call_record();
        return record == nullptr || record->signature.is_stateful;
      });
  return has_effects ? op : "Stateless" + op;
}

std::vector<FunctionPtr> TraceEach(bool is_if, int num_branches,
                                   FlatBranches branches) {
  std::vector<FunctionPtr> functions;
  for (int index = 0; index < num_branches; ++index) {
    const auto body = [&](const Tensors& /*unused*/) {
      Tensors results;
      branches(index, results);
      return results;
    };
    const std::string name = !is_if       ? Cat("branch_", index)
                             : index == 0 ? "then_branch"
                                          : "else_branch";
    functions.push_back(TraceFlat(name, body, {}, {}).get());
  }
  return functions;
}

// Traces `body` until its results fit the `specs` that it was traced with. Each
// round forgets a size or a rank, so that ends.
FunctionPtr TraceUntilStable(FlatBody body, std::vector<Spec>& specs,
                             SourceLocation location) {
  while (true) {
    FunctionPtr traced = TraceFlat("while_body", body, specs, {}).get();
    CheckDTypes("the loop's body", traced->outputs(), specs, location);
    bool is_stable = true;
    for (size_t i = 0; i < specs.size(); ++i) {
      const Shape& shape = traced->outputs()[i].shape;
      if (shape.Refines(specs[i].shape)) continue;
      specs[i].shape = WidenShapes(specs[i].shape, shape);
      is_stable = false;
    }
    if (is_stable) return traced;
  }
}

// The condition and the body.
std::pair<FunctionPtr, FunctionPtr> TraceBoth(FlatBody condition, FlatBody body,
                                              const Tensors& values,
                                              SourceLocation location) {
  std::vector<Spec> specs = SpecsOf(values);
  FunctionPtr turn = TraceUntilStable(body, specs, location);
  return {TraceFlat("while_cond", condition, specs, {}).get(), std::move(turn)};
}

// What `trace` gives, or nothing if the callables are to run on the host. Under
// a tape they are traced in eager code too if they can be, since the gradient
// of one op rounds differently from that of its turns.
template <typename Trace>
auto TraceIfWanted(const Trace& trace) -> std::optional<decltype(trace())> {
  if (CurrentTrace() != nullptr) return trace();
  if (!IsTaping()) return std::nullopt;
  auto traced = Try(trace);
  if (!traced.ok()) return std::nullopt;
  return *std::move(traced);
}

// Each call has a region of its own. A trace cannot see a tensor that a C++
// variable carries from one call to the next, and would give other results.
Tensors RunLoop(FlatBody condition, FlatBody body, Tensors initial,
                SourceLocation location) {
  const std::vector<Spec> specs = SpecsOf(initial);
  Values values = ValuesOf(std::exchange(initial, {}));
  const auto holds = [&] {
    const EagerRegion region("a loop's condition");
    return ItemOf<bool>(condition(TensorsOf(values, location))[0]);
  };
  while (holds()) {
    // A loop may have no ops.
    OrThrow(CancellationScope::Check());
    const EagerRegion region("a loop's turn");
    const Tensors next = body(TensorsOf(values, location));
    CheckDTypes("the loop's body", SpecsOf(next), specs, location);
    values = ValuesOf(next);
  }
  return TensorsOf(values, location);
}

// A tape must see the very tensors, so there are no regions.
Tensors RunTapedLoop(FlatBody condition, FlatBody body, Tensors values,
                     SourceLocation location) {
  const std::vector<Spec> specs = SpecsOf(values);
  while (ItemOf<bool>(condition(values)[0])) {
    OrThrow(CancellationScope::Check());
    values = body(values);
    CheckDTypes("the loop's body", SpecsOf(values), specs, location);
  }
  return values;
}

}  // namespace

Tensors EmitBranches(bool is_if, const Tensor& selector,
                     absl::Span<const FunctionPtr> functions,
                     SourceLocation location) {
  const SharedCaptures captures(functions);
  std::vector<FunctionAttr> attrs;
  attrs.reserve(functions.size());
  for (const FunctionPtr& function : functions) {
    CheckDTypes("a branch", function->outputs(), functions[0]->outputs(),
                location);
    attrs.push_back(
        {function->name(), OrThrow(captures.AsParameters(function))});
  }
  std::vector<DType> dtypes;
  std::vector<Shape> shapes;
  for (size_t i = 0; i < functions[0]->outputs().size(); ++i) {
    dtypes.push_back(functions[0]->outputs()[i].dtype);
    Shape& shape = shapes.emplace_back(functions[0]->outputs()[i].shape);
    for (const FunctionPtr& function : functions) {
      shape = WidenShapes(shape, function->outputs()[i].shape);
    }
  }
  RawOp op(OpFor(is_if ? "If" : "Case", functions));
  op.At(location)
      .Input(selector)
      .InputList(Tensors(captures.handles().begin(), captures.handles().end()))
      .Attr("Tout", std::move(dtypes))
      .Attr("output_shapes", std::move(shapes));
  if (is_if) {
    op.Attr("then_branch", attrs[0]).Attr("else_branch", attrs[1]);
  } else {
    op.Attr("branches", std::move(attrs));
  }
  return op.RunAll();
}

Tensors EmitLoop(const FunctionPtr& condition, const FunctionPtr& body,
                 Tensors values, SourceLocation location) {
  const size_t count = values.size();
  const SharedCaptures captures({condition, body});
  std::vector<Shape> shapes;
  for (const Spec& spec : body->inputs().first(count))
    shapes.push_back(spec.shape);
  for (const Handle& capture : captures.handles()) {
    values.emplace_back(capture);
    shapes.push_back(capture->shape());
  }
  Tensors results =
      RawOp(OpFor("While", {condition, body}))
          .At(location)
          .InputList(values)
          .Attr("cond", OrThrow(captures.AsParameters(condition)))
          .Attr("body",
                OrThrow(captures.AsParameters(body, /*returns_them=*/true)))
          .Attr("output_shapes", std::move(shapes))
          .RunAll();
  results.resize(count);
  return results;
}

Tensors TraceBranches(bool is_if, const Tensor& selector, int num_branches,
                      FlatBranches branches, SourceLocation location) {
  return EmitBranches(is_if, selector, TraceEach(is_if, num_branches, branches),
                      location);
}

Tensors TraceLoop(FlatBody condition, FlatBody body, Tensors values,
                  SourceLocation location) {
  const auto [holds, turn] = TraceBoth(condition, body, values, location);
  return EmitLoop(holds, turn, std::move(values), location);
}

Tensors BranchFlat(const Operand& selector, DType selector_dtype,
                   int num_branches, FlatBranches branches) {
  const SourceLocation location = selector.location();
  if (num_branches == 0) {
    Throw(InvalidArgument("the Switch", DescribeLocation(location),
                          " has no branch"));
  }
  const Tensor value = CheckedScalar(selector.ToTensor(selector_dtype),
                                     selector_dtype, location);
  const bool is_if = selector_dtype == kBool;
  if (const auto functions = TraceIfWanted(
          [&] { return TraceEach(is_if, num_branches, branches); })) {
    return EmitBranches(is_if, value, *functions, location);
  }
  int index =
      is_if ? static_cast<int>(!ItemOf<bool>(value)) : ItemOf<int32_t>(value);
  if (index < 0 || index >= num_branches) index = num_branches - 1;
  const auto run = [&] {
    Tensors results;
    branches(index, results);
    return results;
  };
  if (IsTaping()) return run();
  const auto run_in_region = [&] {
    const EagerRegion region("a branch");
    return ValuesOf(run());
  };
  return TensorsOf(run_in_region(), location);
}

Tensors WhileFlat(FlatBody condition, FlatBody body, Tensors values,
                  SourceLocation location) {
  const auto holds = [&](const Tensors& state) {
    return Tensors{CheckedScalar(condition(state)[0], kBool, location)};
  };
  if (const auto traced = TraceIfWanted(
          [&] { return TraceBoth(holds, body, values, location); })) {
    return EmitLoop(traced->first, traced->second, std::move(values), location);
  }
  return (IsTaping() ? RunTapedLoop : RunLoop)(holds, body, std::move(values),
                                               location);
}

}  // namespace unified::internal
