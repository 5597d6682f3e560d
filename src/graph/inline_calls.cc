#include <algorithm>
#include <cstddef>
#include <deque>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "core/calls.h"
#include "core/run_time.h"
#include "core/status.h"
#include "graph/body_copier.h"
#include "graph/extent.h"
#include "graph/new_nodes.h"
#include "graph/node_device.h"
#include "graph/passes.h"
#include "graph/recursion.h"
#include "unified_api/casting.h"

namespace unified {
namespace {

// A function whose nodes are being copied.
struct Frame {
  Frame(const FunctionBody& body, Graph& target)
      : body(body), copier(body.graph, target) {}

  const FunctionBody& body;
  BodyCopier copier;
  int next_node = 0;
  // The rest is for a callee: its call, in the frame below.
  const Node* call = nullptr;
  std::string prefix;
  // That of the call, if it names one.
  std::shared_ptr<const DeviceName> device;
  // What the call waited for, and so what the callee's effects must wait for.
  std::vector<Node*> control_inputs;
  std::vector<bool> is_parameter;
  // The copies that must have run for the call to count as done.
  std::vector<Node*> effects;
};

// Keeps its own stack, since calls may nest deeper than the thread's allows.
class Inliner {
 public:
  explicit Inliner(bool even_if_open) : even_if_open_(even_if_open) {}

  absl::StatusOr<FunctionBody> Run(const FunctionBody& body) && {
    frames_.emplace_back(body, result_.graph);
    // The parameters go first, so that no inlined node takes their names.
    for (const Node* parameter : body.parameters)
      frames_.back().copier.Copy(*parameter);
    MarkParameters(frames_.back());

    while (true) {
      Frame& frame = frames_.back();
      if (frame.next_node < frame.body.graph.size()) {
        UNIFIED_RETURN_IF_ERROR(
            Visit(frame, *frame.body.graph.node(frame.next_node++)));
      } else if (frames_.size() > 1) {
        LeaveCall();
      } else {
        frame.copier.FinishAs(body, result_);
        result_.control_results.insert(result_.control_results.end(),
                                       kept_.begin(), kept_.end());
        return std::move(result_);
      }
    }
  }

 private:
  // Full paths would take memory quadratic in the depth.
  static constexpr size_t kLongestPrefix = 200;

  static void MarkParameters(Frame& frame) {
    frame.is_parameter.resize(frame.body.graph.size());
    for (const Node* parameter : frame.body.parameters)
      frame.is_parameter[parameter->id()] = true;
  }

  absl::Status Visit(Frame& frame, const Node& node) {
    if (frame.is_parameter[node.id()]) return absl::OkStatus();
    UNIFIED_RETURN_IF_ERROR(CheckRunTime());
    NodeSpec spec = frame.copier.MapSpec(node);
    spec.name.insert(0, frame.prefix);
    if (frame.device != nullptr) {
      auto extras = std::make_shared<NodeExtras>(node.extras());
      const auto device = DeviceOf(node, frame.device);
      extras->device = device->text;
      extras->needs_device = !device->is_wish;
      spec.extras = std::move(extras);
    }
    if (node.is_stateful() || node.called_function() != nullptr) {
      spec.control_inputs.insert(spec.control_inputs.end(),
                                 frame.control_inputs.begin(),
                                 frame.control_inputs.end());
    }
    const auto* callee =
        dyn_cast_or_null<GraphFunction>(node.called_function());
    if (callee != nullptr && !HasOwnAttrs(*callee) &&
        (callee->is_closed() || (even_if_open_ && !LeadsToCycle(callee)))) {
      return EnterCall(node, std::move(spec), *callee);
    }
    Node* copy = frame.copier.Copy(node, std::move(spec));
    if (node.is_stateful()) frame.effects.push_back(copy);
    return absl::OkStatus();
  }

  absl::Status EnterCall(const Node& call, NodeSpec spec,
                         const GraphFunction& callee) {
    UNIFIED_RETURN_IF_ERROR(
        Annotate(CheckFits(call, callee), "cannot inline a call"));
    Frame& frame = frames_.emplace_back(callee.body(), result_.graph);
    frame.call = &call;
    frame.device = DeviceOf(call, frames_[frames_.size() - 2].device);
    frame.prefix =
        (spec.name.size() > kLongestPrefix ? call.name() : spec.name) + "/";
    frame.control_inputs = std::move(spec.control_inputs);
    // Each effect and each call within waits for all of them, at any depth.
    constexpr size_t kMostAwaited = 8;
    if (frame.control_inputs.size() > kMostAwaited) {
      UNIFIED_ASSIGN_OR_RETURN(
          Node * start,
          AddOp(result_.graph, "NoOp",
                {.name = frame.prefix + "start",
                 .control_inputs = std::move(frame.control_inputs)}));
      frame.control_inputs = {start};
    }
    MarkParameters(frame);
    for (size_t i = 0; i < spec.inputs.size(); ++i) {
      Node* parameter = callee.body().parameters[i];
      Port argument = spec.inputs[i];
      // The call would have checked the shape, so its replacement must.
      if (const Shape& shape = callee.inputs()[i].shape;
          !argument.info().shape.Refines(shape)) {
        UNIFIED_ASSIGN_OR_RETURN(
            Node * check,
            AddOp(result_.graph, "EnsureShape",
                  {.name = frame.prefix + parameter->name(),
                   .inputs = {argument},
                   .attrs = {{"shape", shape}, {"T", callee.inputs()[i].dtype}},
                   .location = spec.location}));
        argument = {check, 0};
        kept_.push_back({check->name(), check});
      }
      frame.copier.Replace({parameter, 0}, argument);
      frame.copier.ReplaceControl(*parameter, argument.node);
    }
    return absl::OkStatus();
  }

  static absl::Status CheckFits(const Node& call, const GraphFunction& callee) {
    UNIFIED_RETURN_IF_ERROR(CheckArgumentCount(callee, call.inputs().size()));
    DTypeList expected;
    for (const TensorInfo& output : call.outputs())
      expected.push_back(output.dtype);
    return CheckResults(callee, expected);
  }

  void LeaveCall() {
    Frame& frame = frames_.back();
    Frame& caller = frames_[frames_.size() - 2];
    frame.copier.Finish();
    auto* call = const_cast<Node*>(frame.call);

    std::vector<Node*> done = std::move(frame.effects);
    for (const auto& result : frame.body.control_results) {
      Node* node = frame.copier.Map(*result.node);
      if (node != nullptr && !node->is_stateful()) done.push_back(node);
    }
    const bool has_effects = !done.empty();
    done.insert(done.end(), frame.control_inputs.begin(),
                frame.control_inputs.end());
    Node* barrier = nullptr;
    if (!done.empty()) {
      barrier = *AddOp(
          result_.graph, "NoOp",
          {.name = frame.prefix + "done", .control_inputs = std::move(done)});
    }
    caller.copier.ReplaceControl(*call, barrier);
    if (has_effects && call->is_stateful()) {
      caller.effects.push_back(barrier);
      if (frames_.size() == 2) kept_.push_back({barrier->name(), barrier});
    }

    for (int i = 0; i < call->num_outputs(); ++i) {
      Port result = frame.copier.Map(frame.body.results[i].port);
      // Whoever uses a result must find the call's effects done.
      if (barrier != nullptr) {
        const absl::StatusOr<Node*> after =
            AddOp(result_.graph, "Identity",
                  {.name = frame.prefix + frame.body.results[i].name,
                   .inputs = {result},
                   .control_inputs = {barrier},
                   .attrs = {{"T", call->outputs()[i].dtype}}});
        if (after.ok()) result = {*after, 0};
      }
      caller.copier.Replace({call, i}, result);
    }
    frames_.pop_back();
  }

  const bool even_if_open_;
  FunctionBody result_;
  std::deque<Frame> frames_;
  // What must run even if no result needs it: the checks of arguments, and the
  // ends of the outermost calls that have effects.
  std::vector<FunctionBody::ControlResult> kept_;
};

}  // namespace

absl::StatusOr<FunctionBody> InlineCalls(const FunctionBody& body,
                                         bool even_if_open) {
  const Extent extent = ExtentOf(body);
  UNIFIED_RETURN_IF_ERROR(CheckExtent(body, extent, extent.inlined));
  return Inliner(even_if_open).Run(body);
}

}  // namespace unified
