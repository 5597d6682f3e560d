// What the templates of <unified_api/autodiff.h> rest on.

#include <utility>
#include <vector>

#include "autodiff/tape.h"
#include "core/status.h"
#include "tracing/shared_captures.h"
#include "unified_api/autodiff.h"
#include "unified_api/control_flow.h"
#include "unified_api/ops/cast.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/identity.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/raw_op.h"
#include "unified_api/scopes.h"
#include "unified_api/tape_context.h"

namespace unified {
namespace internal {
namespace {

using Tensors = std::vector<Tensor>;

void CheckAlike(std::string_view role, const Tensors& given,
                const Tensors& subjects) {
  if (given.size() != subjects.size()) {
    Throw(InvalidArgument("there are ", Count(given.size(), role), " for ",
                          Count(subjects.size(), "tensor")));
  }
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i].dtype() != subjects[i].dtype() ||
        !given[i].shape().IsCompatibleWith(subjects[i].shape())) {
      Throw(InvalidArgument(role, " ", i, " is ", given[i].dtype(),
                            given[i].shape(), ", but must be ",
                            subjects[i].dtype(), subjects[i].shape()));
    }
  }
}

}  // namespace

Recording::Recording(FlatBody body, const Tensors& arguments,
                     const Tensors& handles) {
  TapeContext context(CurrentContext());
  tape_ = context.tape();
  // Other uses of an argument, by a closure or in another place, do not count.
  for (const Tensor& argument : arguments)
    sources_.push_back(Identity(argument));
  const Tensors stand_ins = sources_;
  sources_.insert(sources_.end(), handles.begin(), handles.end());
  for (const Tensor& source : sources_) OrThrow(context.Watch(source.handle()));
  const ContextScope scope(context);
  results_ = body(stand_ins);
}

std::vector<Gradient> Recording::Gradients(const Tensors& seeds) const& {
  return tape_->Gradients(tape_->SeedsFor(results_, seeds),
                          tape_->IdsOf(sources_));
}

std::vector<Gradient> Recording::Gradients() && {
  return tape_->Spend(tape_->SeedsFor(results_, {}), tape_->IdsOf(sources_));
}

// The pullback is linear in its seeds, so its own pullback is the pushforward.
Tensors Recording::Tangents(const Tensors& tangents) const {
  CheckAlike("tangent", tangents, sources_);
  Tensors results;
  Tensors seeds;
  for (const Tensor& result : results_) {
    results.push_back(ZerosLike(result));
    if (tape_->IdOf(result) != 0) seeds.push_back(results.back());
  }
  Tensors directions;
  const auto pull_back = [&](const Tensors& stand_ins) {
    Tensors all = results;
    for (size_t i = 0, next = 0; i < all.size(); ++i) {
      if (tape_->IdOf(results_[i]) != 0) all[i] = stand_ins[next++];
    }
    Tensors present;
    for (size_t i = 0; const Gradient& gradient : Gradients(all)) {
      if (gradient.has_value()) {
        present.push_back(gradient);
        directions.push_back(tangents[i]);
      }
      ++i;
    }
    return present;
  };
  const Recording transposed(pull_back, seeds);
  const std::vector<Gradient> found = transposed.Gradients(directions);
  for (size_t i = 0, next = 0; i < results.size(); ++i) {
    if (tape_->IdOf(results_[i]) != 0 && found[next++].has_value())
      results[i] = found[next - 1];
  }
  return results;
}

Tensor JacobianOf(const Recording& recording, const Tensor& x) {
  const Tensor& y = recording.results()[0];
  const Tensor positions = Range(Size(y));
  const Tensor shape = ShapeOf(y);
  const auto row = [&](const Tensor& position) {
    const Gradient gradient = recording.Gradients(
        {Reshape(Cast(positions == position, y.dtype()), shape)})[0];
    return gradient.has_value() ? gradient.Dense() : ZerosLike(x);
  };
  return Reshape(Map(row, positions), Concat({shape, ShapeOf(x)}));
}

// IdentityN's rule reads the note; see src/ops/control/graph_ops.cc.
Tensors CustomGradientFlat(const Tensors& inputs, const Tensors& results,
                           FlatBody backward) {
  if (results.empty()) return {};
  std::vector<Spec> specs;
  for (const Tensor& result : results)
    specs.push_back({result.dtype(), result.shape()});
  const auto checked = [&](const Tensors& seeds) {
    Tensors gradients = backward(seeds);
    CheckAlike("custom gradient", gradients, inputs);
    return gradients;
  };
  const FunctionPtr traced =
      TraceFlat("custom_gradient", checked, specs, {}).get();
  const SharedCaptures captures({traced});
  Tensors all = results;
  all.insert(all.end(), inputs.begin(), inputs.end());
  for (const Handle& capture : captures.handles()) all.emplace_back(capture);
  Tensors outputs =
      RawOp("IdentityN")
          .InputList(all)
          .Attr(kCustomGradientNote, OrThrow(captures.AsParameters(traced)))
          .Attr(kCustomResultsNote, std::ssize(results))
          .RunAll();
  outputs.resize(results.size());
  return outputs;
}

}  // namespace internal

std::pair<Tensor, VariableGradients> ValueAndGrad(
    absl::FunctionRef<Tensor()> loss, const std::vector<Variable>& variables) {
  std::vector<Tensor> handles;
  for (const Variable& variable : variables) {
    if (!IsFloating(variable.dtype()) && !IsComplex(variable.dtype())) {
      internal::Throw(
          InvalidArgument("there is no gradient with respect to the variable ",
                          Quoted(variable.name()), " of ", variable.dtype()));
    }
    handles.push_back(variable.handle());
  }
  internal::Recording recording(
      [&](const std::vector<Tensor>&) { return std::vector{loss()}; }, {},
      handles);
  std::pair<Tensor, VariableGradients> result(recording.results()[0], {});
  for (Gradient& gradient : std::move(recording).Gradients()) {
    result.second.emplace_back(variables[result.second.size()],
                               std::move(gradient));
  }
  return result;
}

}  // namespace unified
