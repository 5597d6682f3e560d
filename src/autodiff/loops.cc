// The gradient of While. The loop also counts its turns, and pushes what each
// one's gradient needs onto lists. A second loop pops them.

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "autodiff/functions.h"
#include "autodiff/replay.h"
#include "autodiff/taped_body.h"
#include "core/calls.h"
#include "core/shapes.h"
#include "core/status.h"
#include "graph/identities.h"
#include "tracing/functional_ops.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/operators.h"
#include "unified_api/scopes.h"
#include "unified_api/tensor_list.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;

// An input that changes from turn to turn.
struct Carried {
  int position;
  // With its id on the body's tape.
  SavedTensor parameter;
  Tape::Id result_id = 0;
  Shape result_shape = {};
};

struct Loop {
  std::shared_ptr<Tape> tape;
  std::vector<Carried> carried;
  // The positions of the other inputs.
  std::vector<int> invariants;
  Residuals residuals;
  // Among the entry's inputs: the number of turns, and then the lists.
  int turns = 0;
  SourceLocation location;
};

TensorList ListOf(const Tensor& handle, const Tensor& item) {
  return TensorList::FromHandle(handle, {item.dtype(), item.shape()});
}

// Its state is the turns left, the gradients of the carried values that matter,
// the sums for the invariants that do, and the lists.
class BackwardLoop {
 public:
  BackwardLoop(const Loop& loop, Backward& b) : loop_(loop), b_(b) {}

  void Run() {
    FindWhatMatters();
    Tensors state = {b_.input(loop_.turns)};
    for (const Carried* carried : carried_)
      state.push_back(b_.dy(carried->position));
    for (const int i : invariants_) {
      const SavedTensor& input = b_.saved_input(i);
      state.push_back(input.Zeros(loop_.tape->VariableDType(input.id)));
    }
    for (int i = loop_.turns + 1; i < b_.num_inputs(); ++i)
      state.push_back(b_.input(i));
    state = internal::TraceLoop(
        [](const Tensors& now) { return Tensors{now[0] > 0}; },
        [&](const Tensors& now) { return Turn(now); }, std::move(state),
        loop_.location);
    size_t next = 1;
    for (const Carried* carried : carried_)
      b_.set(carried->position, state[next++]);
    for (const int i : invariants_) b_.set(i, state[next++]);
  }

 private:
  void FindWhatMatters() {
    Tape::Ids reached;
    size_t before = 0;
    do {
      before = carried_.size();
      carried_.clear();
      std::vector<Tape::Id> targets;
      for (const Carried& carried : loop_.carried) {
        if (b_.output_gradient(carried.position).has_value() ||
            reached.contains(carried.parameter.id)) {
          carried_.push_back(&carried);
          targets.push_back(carried.result_id);
        }
      }
      reached = loop_.tape->Ancestors(targets);
    } while (carried_.size() != before);
    invariants_ = InputsToGive(b_, loop_.invariants, reached);
  }

  Tensors Turn(Tensors state) const {
    state[0] = state[0] - 1;
    Tensors popped;
    for (size_t i = 1 + carried_.size() + invariants_.size();
         const Tensor& item : loop_.residuals.inner()) {
      auto [rest, value] = ListOf(state[i], item).Pop(loop_.location);
      state[i++] = rest.handle();
      popped.push_back(std::move(value));
    }
    const Tape::Substitutes substitutes =
        loop_.residuals.SubstitutesIn(b_, popped);
    std::vector<Tape::Seed> seeds;
    std::vector<Tape::Id> sources;
    for (const Carried* carried : carried_) {
      seeds.push_back({carried->result_id, Assuming(carried->result_shape,
                                                    state[1 + seeds.size()])});
      sources.push_back(carried->parameter.id);
    }
    for (const int i : invariants_) sources.push_back(b_.saved_input(i).id);
    const std::vector<Gradient> gradients =
        loop_.tape->Gradients(seeds, sources, substitutes);
    for (size_t i = 0; i < gradients.size(); ++i) {
      Tensor& value = state[1 + i];
      if (i >= carried_.size()) {
        Gradient sum = value;
        sum.Accumulate(gradients[i]);
        value = sum;
      } else if (gradients[i].has_value()) {
        value = gradients[i];
      } else {
        const SavedTensor parameter =
            Substituted(carried_[i]->parameter, substitutes);
        value = parameter.value.handle() || parameter.dynamic_shape.handle()
                    ? parameter.Zeros()
                    : ZerosLike(value);
      }
    }
    return state;
  }

  const Loop& loop_;
  Backward& b_;
  std::vector<const Carried*> carried_;
  std::vector<int> invariants_;
};

class ForwardLoop {
 public:
  ForwardLoop(Tape& tape, const AbstractOperation& op,
              const FunctionAttr& condition, const FunctionAttr& body)
      : tape_(tape),
        op_(op),
        inputs_(op.inputs().begin(), op.inputs().end()),
        condition_(Flattened(condition, CurrentContext())),
        body_(Flattened(body, CurrentContext())) {
    DTypeList dtypes;
    for (const Tensor& input : inputs_) dtypes.push_back(input.dtype());
    OrThrow(CheckArgumentCount(*body_, inputs_.size()));
    OrThrow(CheckResults(*body_, dtypes));
    const FunctionBody& turn = body_->body();
    const IdentitySources sources(turn.graph);
    for (int i = 0; i < std::ssize(inputs_); ++i) {
      followed_.push_back(tape.IdOf(inputs_[i]) != 0);
      if (sources.Of(turn.results[i].port).node == turn.parameters[i]) {
        invariants_.push_back(i);
      } else if (followed_[i] && dtypes[i] == kResource) {
        internal::Throw(Unimplemented(
            "there is no gradient through a loop that swaps variables"));
      } else {
        carried_.push_back({i, SavedTensor::Of(inputs_[i])});
      }
    }
  }

  Tensors Run() && {
    TraceOrHideShapes(
        [&](bool hides_shapes) { TraceUntilStable(hides_shapes); });
    const Tape& inner = *traced_->tape();
    tape_.NoteVariablesOf(inner);
    Tape::Entry entry = EntryFor(op_, tape_);
    Residuals residuals(NoteParameters(), op_, entry);
    const Tensors state = Emit(residuals.inner());

    Tensors outputs = inputs_;
    for (const Tensor& input : inputs_)
      entry.outputs.push_back(SavedTensor::Of(input));
    for (size_t i = 0; i < carried_.size(); ++i) {
      const int position = carried_[i].position;
      SavedTensor& saved = entry.outputs[position] =
          SavedTensor::Of(outputs[position] = state[i]);
      if (!followed_[position]) continue;
      saved.id = tape_.Watch(state[i]);
      saved.KeepShapeOf(state[i]);
    }
    const int turns = static_cast<int>(entry.inputs.size());
    for (const Tensor& kept : absl::MakeSpan(state).subspan(carried_.size()))
      KeepAlso(kept, entry);
    entry.rule =
        [loop = std::make_shared<const Loop>(
             Loop{traced_->tape(), std::move(carried_), std::move(invariants_),
                  std::move(residuals), turns, op_.location()})](Backward& b) {
          BackwardLoop(*loop, b).Run();
        };
    tape_.Add(std::move(entry));
    return outputs;
  }

 private:
  // Each round follows one more value, or forgets a size or a rank.
  void TraceUntilStable(bool hides_shapes) {
    for (bool is_stable = false; !std::exchange(is_stable, true);) {
      traced_ = std::make_unique<TapedBody>(body_->name());
      arguments_ = inputs_;
      for (const auto& [i, parameter, result_id, result_shape] : carried_) {
        arguments_[i] =
            traced_->AddParameter({parameter.dtype, parameter.shape});
      }
      traced_->Run(*body_, arguments_, followed_, tape_, hides_shapes);
      for (auto& [i, parameter, result_id, result_shape] : carried_) {
        const Tensor& result = traced_->results()[i];
        result_id = traced_->tape()->IdOf(result);
        result_shape = result.shape();
        parameter.id = traced_->tape()->IdOf(arguments_[i]);
        if (result.shape().Refines(parameter.shape) &&
            (followed_[i] || result_id == 0))
          continue;
        parameter.shape = WidenShapes(parameter.shape, result.shape());
        followed_[i] = followed_[i] || result_id != 0;
        is_stable = false;
      }
    }
  }

  // Gives all that the gradient of a turn needs. That includes the shape of a
  // value that its own next value does not depend on: it may need zeros.
  Tensors NoteParameters() {
    const ContextScope scope(traced_->trace());
    Tensors saved = traced_->tape()->SavedTensors();
    // Each search walks the whole tape, and a needless shape does no harm.
    constexpr size_t kMostSearches = 64;
    const bool searches = carried_.size() <= kMostSearches;
    for (auto& [i, parameter, result_id, result_shape] : carried_) {
      if (parameter.id == 0 ||
          (searches &&
           traced_->tape()->Ancestors({result_id}).contains(parameter.id))) {
        continue;
      }
      parameter.KeepShapeOf(arguments_[i]);
      for (const Tensor& kept : {parameter.value, parameter.dynamic_shape}) {
        if (kept.handle()) saved.push_back(kept);
      }
    }
    return saved;
  }

  // Gives the carried values, the number of turns, and a list per residual.
  Tensors Emit(const Tensors& residuals) const {
    Tensors initial;
    Tensors next;
    for (const Carried& carried : carried_) {
      initial.push_back(inputs_[carried.position]);
      next.push_back(traced_->results()[carried.position]);
    }
    initial.push_back(Constant(0));
    for (const Tensor& item : residuals) {
      initial.push_back(
          TensorList::Empty(item.dtype(), item.shape(), op_.location())
              .handle());
    }
    {
      const ContextScope scope(traced_->trace());
      next.push_back(traced_->AddParameter({kInt32, {}, "turns"}) + 1);
      for (const Tensor& item : residuals) {
        next.push_back(ListOf(traced_->AddParameter({kVariant, {}}), item)
                           .Push(item)
                           .handle());
      }
    }
    const FunctionPtr body = traced_->Finalize(next);
    const auto holds = [&](const Tensors& state) {
      Tensors arguments = inputs_;
      for (size_t i = 0; i < carried_.size(); ++i)
        arguments[carried_[i].position] = state[i];
      return Replay(*condition_, arguments);
    };
    const auto specs = body->inputs().first(initial.size());
    const Function condition = internal::TraceFlat(
        condition_->name(), holds, {specs.begin(), specs.end()}, {});
    return internal::EmitLoop(condition.get(), body, std::move(initial),
                              op_.location());
  }

  Tape& tape_;
  const AbstractOperation& op_;
  const Tensors inputs_;
  const GraphFunctionPtr condition_;
  const GraphFunctionPtr body_;
  std::vector<bool> followed_;
  std::vector<Carried> carried_;
  std::vector<int> invariants_;
  std::unique_ptr<TapedBody> traced_;
  Tensors arguments_;
};

}  // namespace

Tensors RunLoopOnTape(Tape& tape, const AbstractOperation& op,
                      const FunctionAttr& condition, const FunctionAttr& body) {
  return ForwardLoop(tape, op, condition, body).Run();
}

}  // namespace unified
