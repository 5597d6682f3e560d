#include "autodiff/graph_trace.h"

#include <algorithm>
#include <deque>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "autodiff/tape.h"
#include "core/calls.h"
#include "core/dtypes.h"
#include "core/status.h"
#include "graph/extract.h"
#include "unified_api/graph_context.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/identity.h"
#include "unified_api/raw_op.h"
#include "unified_api/scopes.h"
#include "unified_api/tape_context.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;

Tensor FirstOfIdentityN(const Tensors& tensors) {
  return RawOp("IdentityN").InputList(tensors).RunAll()[0];
}

// Executes `callee`, or else the op of `node`, with the attributes of `node`
// that it takes.
Tensors Execute(AbstractContext& context, const FunctionPtr& callee,
                const Node& node, const Tensors& inputs) {
  const std::unique_ptr<AbstractOperation> op = context.CreateOperation();
  OrThrow(callee ? op->ResetToCall(callee) : op->Reset(node.op()));
  op->set_location(node.spec().location);
  for (const Tensor& input : inputs) OrThrow(op->AddInput(input.handle()));
  for (const auto& [name, value] : node.attrs()) {
    if (op->record()->signature.FindAttr(name) != nullptr)
      OrThrow(op->SetAttr(name, value));
  }
  const HandleList results = OrThrow(op->Execute());
  return {results.begin(), results.end()};
}

// Shows a tape the nodes that depend on a source, with parameters of a trace as
// their inputs and outputs.
class GradientTracer {
 public:
  GradientTracer(const EditableGraph& graph, const GradientRequest& request)
      : graph_(graph),
        request_(request),
        sources_(request.sources.begin(), request.sources.end()),
        gradient_functions_(graph.file().gradients.begin(),
                            graph.file().gradients.end()),
        trace_(OrThrow(GraphContext::Create("gradients"))),
        taping_(*trace_),
        tape_(*taping_.tape()),
        scope_(*trace_) {
    for (const GraphFunctionPtr& function : graph.functions().functions())
      OrThrow(trace_->RegisterFunction(function));
  }

  GradientTrace Run(absl::Span<Node* const> nodes) && {
    for (Node* node : nodes) {
      if (std::ranges::any_of(node->inputs(), [&](const Port& input) {
            return IsFollowed(input);
          })) {
        Record(*node);
      }
      // Only now, or the tape would not follow them back to their node.
      for (int i = 0; i < node->num_outputs(); ++i) {
        if (sources_.contains({node, i}) &&
            IsDifferentiable(DTypeOf({node, i})))
          tape_.Watch(StandIn({node, i}));
      }
    }
    for (const Node* node : nodes) CheckBackEdges(*node);
    const std::vector<Tape::Seed> seeds =
        tape_.SeedsFor(StandIns(request_.targets), StandIns(request_.seeds));
    return Finish(tape_.Spend(seeds, tape_.IdsOf(StandIns(request_.sources))));
  }

 private:
  struct Rerun {
    Node* original;
    Tensor inputs;
    Tensor outputs;
  };

  // Of an unknown op's output, only its readers can tell.
  DType DTypeOf(const Port& port) const {
    if (port.info().dtype != DType::kInvalid)
      return WithoutRef(port.info().dtype);
    for (const auto& [reader, input] : graph_.uses(port)) {
      if (reader->record() == nullptr) continue;
      const auto dtypes =
          ArgTypes(reader->record()->signature.inputs, reader->attrs());
      if (dtypes.ok() && (*dtypes)[input] != DType::kInvalid)
        return WithoutRef((*dtypes)[input]);
    }
    return kFloat;
  }

  Tensor StandIn(const Port& port) {
    if (port.node == nullptr) return {};
    Tensor& tensor = stand_ins_[port];
    if (!tensor.handle()) {
      tensor = Tensor(
          OrThrow(trace_->AddParameter({DTypeOf(port), port.info().shape})));
      parameters_.push_back(port);
    }
    return tensor;
  }

  Tensors StandIns(absl::Span<const Port> ports) {
    Tensors tensors;
    for (const Port& port : ports) tensors.push_back(StandIn(port));
    return tensors;
  }

  // A rule can read the value of an eager tensor, such as an axis.
  Tensor ConstantOrStandIn(const Port& port) {
    if (port.node->record() == nullptr || port.node->op() != "Const" ||
        IsFollowed(port)) {
      return StandIn(port);
    }
    return constants_
        .emplace_back(port, MakeRef<EagerTensor>(
                                *port.node->attrs().FindAs<Array>("value")))
        .second;
  }

  Tensors OutputsOf(Node& node) {
    Tensors outputs;
    for (int i = 0; i < node.num_outputs(); ++i)
      outputs.push_back(StandIn({&node, i}));
    return outputs;
  }

  bool IsFollowed(const Port& port) const {
    const auto found = stand_ins_.find(port);
    return found != stand_ins_.end() && tape_.IdOf(found->second) != 0;
  }

  // Such an edge was not followed yet when its reader had its turn.
  void CheckBackEdges(const Node& node) const {
    for (const Port& input : node.inputs()) {
      if (IsBackEdge(*input.node, node) && IsFollowed(input)) {
        internal::Throw(NotFound("the op ", node.op(), " of node ",
                                 Quoted(node.name()), " has no gradient"));
      }
    }
  }

  FunctionPtr CalleeOf(const Node& node) const {
    return node.record() == nullptr ? graph_.functions().Find(node.op())
                                    : node.extras().callee;
  }

  void Record(Node& node) {
    if (node.num_outputs() == 0) return;
    const OpRecord* record = node.record();
    if (const std::string* gradient = GradientFunctionOf(node)) {
      RecordWithRule(node, [this, &node, gradient](Backward& b) {
        CallGradientFunction(*gradient, node, b);
      });
    } else if (CalleeOf(node) ||
               (record != nullptr && record->takes_functions)) {
      const absl::Status status = Try([&] { RecordRerun(node); });
      if (!status.ok()) RecordFailure(node, status);
    } else if (record == nullptr) {
      const absl::Status& reason = node.extras().opaque_reason;
      RecordFailure(node, reason.ok()
                              ? OpRegistry::Global().UnknownOp(node.op())
                              : reason);
    } else {
      Tensors inputs;
      for (const Port& input : node.inputs())
        inputs.push_back(ConstantOrStandIn(input));
      tape_.Record(*record, node.attrs(), node.spec().location, inputs,
                   OutputsOf(node));
    }
  }

  void RecordWithRule(Node& node, GradientRule rule) {
    OpRecord& record = own_records_.emplace_back();
    record.signature.name = node.op();
    record.gradient = std::move(rule);
    tape_.Record(record, {}, node.spec().location, StandIns(node.inputs()),
                 OutputsOf(node));
  }

  // It counts only if a gradient comes this way.
  void RecordFailure(Node& node, const absl::Status& status) {
    RecordWithRule(node,
                   [error = Annotate(status, "node " + Quoted(node.name()))](
                       Backward&) { internal::Throw(error); });
  }

  // The name of what the library gives as the gradient of a call, or null.
  const std::string* GradientFunctionOf(const Node& node) const {
    const bool is_call_op =
        node.record() != nullptr && IsCallOp(*node.record());
    const std::string& callee =
        is_call_op ? node.attrs().FindAs<FunctionAttr>("f")->name : node.op();
    const auto found = gradient_functions_.find(callee);
    return found == gradient_functions_.end() ? nullptr : &found->second;
  }

  // It takes the call's inputs and the gradients of its outputs.
  void CallGradientFunction(const std::string& name, Node& node, Backward& b) {
    const FunctionPtr function = graph_.functions().Find(name);
    if (!function)
      internal::Throw(NotFound("the graph has no function ", Quoted(name)));
    Tensors arguments = StandIns(node.inputs());
    for (int i = 0; i < node.num_outputs(); ++i) {
      arguments.push_back(b.output_gradient(i).has_value()
                              ? b.dy(i)
                              : ZerosLike(StandIn({&node, i})));
    }
    const Tensors results = Execute(*trace_, function, node, arguments);
    DTypeList expected;
    for (int i = 0; i < b.num_inputs(); ++i) expected.push_back(b.dtype(i));
    if (!std::ranges::equal(results, expected, {}, &Tensor::dtype)) {
      internal::Throw(InvalidArgument("the function ", Quoted(name),
                                      " must give (", Join(expected), ")"));
    }
    for (int i = 0; i < b.num_inputs(); ++i) b.set(i, results[i]);
  }

  void RecordRerun(Node& node) {
    // No constant is built into a function, where a run could not feed it.
    const Tensors inputs = StandIns(node.inputs());
    const Tensor first = FirstOfIdentityN(inputs);
    const Tensors results = Execute(taping_, CalleeOf(node), node, inputs);
    const Tensors outputs = OutputsOf(node);
    if (results.size() != outputs.size()) {
      internal::Throw(InvalidArgument("it gives ",
                                      Count(results.size(), "tensor"), " for ",
                                      Count(outputs.size(), "output")));
    }
    reruns_.push_back({&node, first, FirstOfIdentityN(results)});
    const OpRecord& identity = *OpRegistry::Global().Find("Identity");
    for (size_t i = 0; i < outputs.size(); ++i)
      tape_.Record(identity, {}, {}, {results[i]}, {outputs[i]});
  }

  // What is to be found among the function's nodes goes in as a result.
  GradientTrace Finish(const std::vector<Gradient>& gradients) {
    OutputList results;
    for (const Gradient& gradient : gradients) {
      if (gradient.has_value())
        results.outputs.push_back(Identity(gradient.Dense()).handle());
    }
    for (const auto& [port, constant] : constants_)
      results.outputs.push_back(constant.handle());
    for (const Rerun& rerun : reruns_) {
      results.outputs.push_back(rerun.inputs.handle());
      results.outputs.push_back(rerun.outputs.handle());
    }
    GradientTrace trace{
        OrThrow(AsGraphFunction(OrThrow(trace_->Finalize(results))))};
    const FunctionBody& body = trace.function->body();
    if (!body.captures.empty()) {
      internal::Throw(
          InvalidArgument("a function on the way has captured a tensor from "
                          "outside the graph"));
    }
    auto next = [result = body.results.begin()]() mutable {
      return result++->port.node;
    };
    for (const Gradient& gradient : gradients)
      trace.gradients.push_back(gradient.has_value() ? next() : nullptr);
    for (const auto& [port, constant] : constants_)
      trace.originals.emplace(next(), port);
    for (const Rerun& rerun : reruns_)
      trace.reruns.push_back({rerun.original, next(), next()});
    for (size_t i = 0; i < parameters_.size(); ++i)
      trace.originals.emplace(body.parameters[i], parameters_[i]);
    return trace;
  }

  const EditableGraph& graph_;
  const GradientRequest& request_;
  const absl::flat_hash_set<Port> sources_;
  const std::map<std::string, std::string> gradient_functions_;
  std::deque<OpRecord> own_records_;
  const std::unique_ptr<GraphContext> trace_;
  TapeContext taping_;
  Tape& tape_;
  const ContextScope scope_;
  absl::flat_hash_map<Port, Tensor> stand_ins_;
  // What each parameter of the trace stands for.
  std::vector<Port> parameters_;
  std::vector<std::pair<Port, Tensor>> constants_;
  std::vector<Rerun> reruns_;
};

}  // namespace

GradientTrace TraceGradients(const EditableGraph& graph,
                             const GradientRequest& request,
                             absl::Span<Node* const> nodes) {
  return GradientTracer(graph, request).Run(nodes);
}

}  // namespace unified
