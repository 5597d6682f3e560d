// The gradient of If and Case. Each branch also gives what its own gradient
// needs, and a dummy for what the others' do.

#include <algorithm>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "autodiff/functions.h"
#include "autodiff/replay.h"
#include "autodiff/taped_body.h"
#include "core/calls.h"
#include "core/status.h"
#include "tracing/functional_ops.h"
#include "unified_api/raw_op.h"
#include "unified_api/scopes.h"
#include "unified_api/tensor_list.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;

struct Branch {
  std::shared_ptr<Tape> tape;
  // Of the finished trace: they serve only for their ids and shapes.
  Tensors results;
  Residuals residuals;
  // Among the entry's inputs.
  int first_residual = 0;
};

class BranchesRule {
 public:
  BranchesRule(std::vector<Branch> branches, int num_arguments, bool is_if,
               SourceLocation location)
      : branches_(
            std::make_shared<const std::vector<Branch>>(std::move(branches))),
        arguments_(num_arguments),
        is_if_(is_if),
        location_(location) {
    std::iota(arguments_.begin(), arguments_.end(), 1);
  }

  void operator()(Backward& b) const {
    Tape::Ids reached;
    for (const Branch& branch : *branches_) {
      std::vector<Tape::Id> targets;
      for (const int i : SeededOutputs(branch, b))
        targets.push_back(branch.tape->IdOf(branch.results[i]));
      reached.merge(branch.tape->Ancestors(targets));
    }
    const std::vector<int> given = InputsToGive(b, arguments_, reached);
    if (given.empty()) return;
    const auto backward = [&](int index, Tensors& results) {
      results = Differentiate((*branches_)[index], b, given);
    };
    const Tensors gradients = internal::TraceBranches(
        is_if_, b.input(0), static_cast<int>(branches_->size()), backward,
        location_);
    for (size_t i = 0; i < given.size(); ++i) b.set(given[i], gradients[i]);
  }

 private:
  static std::vector<int> SeededOutputs(const Branch& branch,
                                        const Backward& b) {
    std::vector<int> seeded;
    for (int i = 0; i < b.num_outputs(); ++i) {
      if (b.output_gradient(i).has_value() &&
          branch.tape->IdOf(branch.results[i]) != 0)
        seeded.push_back(i);
    }
    return seeded;
  }

  Tensors Differentiate(const Branch& branch, const Backward& b,
                        const std::vector<int>& given) const {
    Tensors values;
    for (int i = branch.first_residual;
         const Tensor& original : branch.residuals.inner()) {
      values.push_back(Assuming(original.shape(), b.input(i++)));
    }
    std::vector<Tape::Seed> seeds;
    for (const int i : SeededOutputs(branch, b)) {
      const Tensor& result = branch.results[i];
      seeds.push_back(
          {branch.tape->IdOf(result), Assuming(result.shape(), b.dy(i))});
    }
    std::vector<Tape::Id> sources;
    sources.reserve(given.size());
    for (const int i : given) sources.push_back(b.saved_input(i).id);
    const std::vector<Gradient> gradients = branch.tape->Gradients(
        seeds, sources, branch.residuals.SubstitutesIn(b, values));
    Tensors results;
    for (size_t i = 0; i < given.size(); ++i) {
      results.push_back(
          gradients[i].has_value()
              ? gradients[i].Dense()
              : b.saved_input(given[i]).Zeros(VariableDType(sources[i])));
    }
    return results;
  }

  DType VariableDType(Tape::Id id) const {
    DType dtype = DType::kInvalid;
    for (const Branch& branch : *branches_) {
      if (dtype == DType::kInvalid) dtype = branch.tape->VariableDType(id);
    }
    return dtype;
  }

  std::shared_ptr<const std::vector<Branch>> branches_;
  std::vector<int> arguments_;
  bool is_if_;
  SourceLocation location_;
};

TapedBody Retraced(const FunctionAttr& attr, const Tensors& arguments,
                   const Tape& tape) {
  const GraphFunctionPtr function = Flattened(attr, CurrentContext());
  std::vector<bool> followed;
  for (const Tensor& argument : arguments)
    followed.push_back(tape.IdOf(argument) != 0);
  std::unique_ptr<TapedBody> body;
  TraceOrHideShapes([&](bool hides_shapes) {
    body = std::make_unique<TapedBody>(function->name());
    body->Run(*function, arguments, followed, tape, hides_shapes);
  });
  return std::move(*body);
}

Tensor Dummy(DType dtype) {
  if (dtype == kVariant) return TensorList::Empty(kFloat).handle();
  return RawOp("FakeParam").Attr("dtype", dtype).Attr("shape", Shape()).Run();
}

std::vector<FunctionPtr> WithResiduals(const std::vector<TapedBody>& bodies,
                                       const std::vector<Branch>& branches) {
  std::vector<FunctionPtr> functions;
  for (size_t i = 0; i < bodies.size(); ++i) {
    const ContextScope scope(bodies[i].trace());
    Tensors results = bodies[i].results();
    for (size_t j = 0; j < bodies.size(); ++j) {
      for (const Tensor& residual : branches[j].residuals.inner()) {
        results.push_back(i == j ? residual : Dummy(residual.dtype()));
      }
    }
    functions.push_back(bodies[i].Finalize(results));
  }
  return functions;
}

// Follows output i if a branch does. A variable must be the same in all of
// them, and then is that one.
SavedTensor FollowOutput(size_t i, const std::vector<TapedBody>& bodies,
                         Tape& tape, Tensor& output) {
  SavedTensor saved = SavedTensor::Of(output);
  if (std::ranges::none_of(bodies, [&](const TapedBody& body) {
        return body.tape()->IdOf(body.results()[i]) != 0;
      })) {
    return saved;
  }
  if (output.dtype() != kResource) {
    saved.id = tape.Watch(output);
    return saved;
  }
  output = bodies[0].results()[i];
  for (const TapedBody& body : bodies) {
    if (tape.IdOf(output) == 0 ||
        tape.IdOf(body.results()[i]) != tape.IdOf(output)) {
      internal::Throw(Unimplemented(
          "there is no gradient through a choice between variables"));
    }
  }
  return saved;
}

}  // namespace

Tensors RunBranchesOnTape(Tape& tape, const AbstractOperation& op,
                          absl::Span<const FunctionAttr> functions) {
  const Tensor selector(op.inputs()[0]);
  const Tensors arguments(op.inputs().begin() + 1, op.inputs().end());
  Tape::Entry entry = EntryFor(op, tape);
  entry.inputs[0].value = selector;
  const size_t count = OrThrow(op.NumOutputs());
  std::vector<TapedBody> bodies;
  std::vector<Branch> branches;
  for (const FunctionAttr& function : functions) {
    const TapedBody& body =
        bodies.emplace_back(Retraced(function, arguments, tape));
    if (body.results().size() != count) {
      internal::Throw(InvalidArgument(
          "the function ", Quoted(function.name), " gives ",
          Count(body.results().size(), "tensor"), ", but must give ", count));
    }
    tape.NoteVariablesOf(*body.tape());
    branches.push_back({body.tape(), body.results(),
                        Residuals(body.tape()->SavedTensors(), op, entry)});
  }
  const bool is_if = op.type().ends_with("If");
  Tensors outputs = internal::EmitBranches(
      is_if, selector, WithResiduals(bodies, branches), op.location());
  size_t next = count;
  for (Branch& branch : branches) {
    branch.first_residual = static_cast<int>(entry.inputs.size());
    for (size_t i = 0; i < branch.residuals.inner().size(); ++i)
      KeepAlso(outputs[next++], entry);
  }
  outputs.resize(count);
  for (size_t i = 0; i < count; ++i)
    entry.outputs.push_back(FollowOutput(i, bodies, tape, outputs[i]));
  entry.rule =
      BranchesRule(std::move(branches), static_cast<int>(arguments.size()),
                   is_if, op.location());
  tape.Add(std::move(entry));
  return outputs;
}

}  // namespace unified
