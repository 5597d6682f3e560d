// Implements FramesToFunctions.
//
// Each tensor has a region, in which it is alive, and a value. Switch, Enter
// and their kin change only the region, and leave no node behind. Any other
// node goes into a scope of its region, and its inputs are brought there. This
// asks nothing of a graph's structure that TensorFlow's executor does not.

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "core/op_context.h"
#include "core/status.h"
#include "core/variable_state.h"
#include "graph/extract.h"
#include "graph/merge.h"
#include "graph/old/regions.h"
#include "graph/old/rewrites.h"
#include "graph/old/schedule.h"
#include "graph/refresh_shapes.h"

namespace unified {
namespace {

// "a/cond" for "a/cond/Switch".
std::string ScopeOfName(const std::string& name) {
  const size_t slash = name.rfind('/');
  return slash == std::string::npos || slash == 0 ? name
                                                  : name.substr(0, slash);
}

// Whether the node gives the same wherever it runs.
bool IsTimeless(const Node& node) {
  if (node.record() == nullptr) return false;
  return node.op() == "Const" ||
         (node.op() == "VarHandleOp" &&
          *node.attrs().FindAs<std::string>("shared_name") != kAnonymousName);
}

class FrameConverter {
 public:
  FrameConverter(const FunctionBody& source, const Schedule& schedule)
      : source_(source),
        schedule_(schedule),
        scopes_(source.graph.size()),
        regions_(scopes_),
        nodes_(source.graph.size()),
        loops_{{.outside = regions_.whole()}} {
    const auto note_use = [&](const Port& port) {
      if (port.index == 1) nodes_[port.node->id()].second_is_used = true;
    };
    for (const auto& node : source.graph.nodes()) {
      nodes_[node->id()].outputs.resize(node->num_outputs());
      std::ranges::for_each(node->inputs(), note_use);
    }
    for (const auto& result : source.results) note_use(result.port);
    loops_[0].condition = regions_.whole();
  }

  absl::StatusOr<FunctionBody> Run() && {
    Scope& outermost = scopes_.outermost();
    FunctionBody& draft = outermost.body;
    for (const Node* parameter : source_.parameters) {
      SetRegion(*parameter, regions_.whole());
      UNIFIED_RETURN_IF_ERROR(Copy(*parameter, outermost));
      draft.parameters.push_back(
          nodes_[parameter->id()].outputs[0].value.port.node);
    }
    for (const auto& [action, id] : schedule_.steps) {
      UNIFIED_RETURN_IF_ERROR(action == Schedule::Action::kNode
                                  ? Visit(*source_.graph.node(id))
                              : action == Schedule::Action::kBeginLoop
                                  ? BeginLoop(schedule_.frames[id])
                                  : EndLoop(schedule_.frames[id]));
    }
    for (const auto& [name, port] : source_.results) {
      UNIFIED_ASSIGN_OR_RETURN(const ScopedPort value,
                               Alive(port, *regions_.whole()));
      UNIFIED_ASSIGN_OR_RETURN(const Port result,
                               scopes_.Bring(value, outermost));
      draft.results.push_back({name, result});
    }
    scopes_.CloseBranches(outermost);
    for (const auto& [name, node] : source_.control_results) {
      UNIFIED_ASSIGN_OR_RETURN(
          Node * done, AppendOp(draft.graph, "NoOp", {.name = node->name()}));
      draft.control_results.push_back({name, done});
    }
    draft.name = source_.name;
    draft.captures = source_.captures;
    draft.attrs = source_.attrs;
    draft.declared_signature = source_.declared_signature;
    return std::move(scopes_).Finish();
  }

 private:
  struct Tensor {
    Region* region = nullptr;
    ScopedPort value = {};
  };
  struct NodeState {
    // Where it runs, and so where those that wait for it may.
    Region* region = nullptr;
    absl::InlinedVector<Tensor, 2> outputs;
    bool second_is_used = false;
  };
  // The regions are null if the loop is never reached.
  struct Loop {
    Region* outside = nullptr;
    Region* condition = nullptr;
    Region* body = nullptr;
    Construct* construct = nullptr;
    // Positions in the state, with their NextIteration nodes.
    std::vector<std::pair<int, Port>> variables = {};
  };

  const ScopedPort& ValueOf(const Port& port) const {
    return nodes_[port.node->id()].outputs[port.index].value;
  }

  Region* RegionOf(const Port& port) const {
    const NodeState& state = nodes_[port.node->id()];
    Region* region = port.index == kControlIndex
                         ? state.region
                         : state.outputs[port.index].region;
    // On its way to an Exit, a node may still read from the loop that has
    // ended.
    while (region != nullptr && region->base->scope->owner != nullptr &&
           region->base->scope->owner->node != nullptr) {
      region = region->base->parent;
    }
    return region;
  }

  void SetRegion(const Node& node, Region* region) {
    nodes_[node.id()].region = region;
    for (Tensor& output : nodes_[node.id()].outputs) output.region = region;
  }

  absl::StatusOr<ScopedPort> IntConstant(int64_t number) {
    UNIFIED_ASSIGN_OR_RETURN(Array value, IntArray(kInt32, {number}, {}));
    Graph& graph = scopes_.outermost().body.graph;
    return ScopedPort{
        &scopes_.outermost(),
        {graph.AddConst(graph.UniqueName("index"), std::move(value))}};
  }

  absl::StatusOr<ScopedPort> AddOp(Scope& scope, std::string_view op,
                                   std::string name,
                                   absl::Span<const ScopedPort> inputs) {
    NodeSpec spec{.name = std::move(name)};
    for (const ScopedPort& input : inputs) {
      UNIFIED_ASSIGN_OR_RETURN(spec.inputs.emplace_back(),
                               scopes_.Bring(input, scope));
    }
    UNIFIED_ASSIGN_OR_RETURN(Node * node,
                             AppendOp(scope.body.graph, op, std::move(spec)));
    return ScopedPort{&scope, {node}};
  }

  // The value of `port`, which must have one wherever the base `region` runs.
  absl::StatusOr<ScopedPort> Alive(const Port& port, Region& region) {
    UNIFIED_ASSIGN_OR_RETURN(Region * both,
                             regions_.Intersect(&region, RegionOf(port)));
    if (both == &region) return ValueOf(port);
    const std::string message =
        Cat("the tensor ", Quoted(port.name()),
            " does not have a value: it is in a branch that was not taken");
    if (both == nullptr) return InvalidArgument(message);
    UNIFIED_ASSIGN_OR_RETURN(const ScopedPort witness, regions_.Witness(*both));
    UNIFIED_ASSIGN_OR_RETURN(Array text, Array::Allocate(kString, {}));
    text.mutable_values<std::string>()[0] = message;
    Graph& graph = region.scope->body.graph;
    const Port data{
        graph.AddConst(graph.UniqueName("message"), std::move(text))};
    UNIFIED_RETURN_IF_ERROR(AddOp(*region.scope, "Assert",
                                  port.node->name() + "/has_value",
                                  {witness, {region.scope, data}})
                                .status());
    return ValueOf(port);
  }

  absl::Status Visit(const Node& node) {
    NodeState& state = nodes_[node.id()];
    if (state.region != nullptr) return absl::OkStatus();  // A parameter.
    const Loop& loop = loops_.back();
    if (loop.condition == nullptr) return absl::OkStatus();
    const Flow flow = FlowOf(node);
    if (flow == Flow::kMerge) {
      return IsLoopMerge(node) ? AddLoopVariable(node) : Merge(node);
    }
    if (flow == Flow::kTrigger) {
      state.region = loop.condition;
      scopes_.CloseBranches(*loop.condition->scope);
      if (loop.body != nullptr) scopes_.CloseBranches(*loop.body->scope);
      return absl::OkStatus();
    }
    Region* region = loop.condition;
    for (const Port& input : node.inputs()) {
      UNIFIED_ASSIGN_OR_RETURN(region,
                               regions_.Intersect(region, RegionOf(input)));
    }
    for (Node* control : node.control_inputs()) {
      UNIFIED_ASSIGN_OR_RETURN(
          region,
          regions_.Intersect(region, RegionOf({control, kControlIndex})));
    }
    SetRegion(node, region);
    if (region == nullptr) return absl::OkStatus();
    if (flow != Flow::kOther) {
      for (Tensor& output : state.outputs)
        output.value = ValueOf(node.inputs()[0]);
      return flow == Flow::kSwitch ? Switch(node) : absl::OkStatus();
    }
    if (node.record() != nullptr && node.op() == "NoOp")
      return absl::OkStatus();
    UNIFIED_ASSIGN_OR_RETURN(
        Scope * scope,
        regions_.Open(IsTimeless(node) ? *regions_.whole() : *region));
    return Copy(node, *scope);
  }

  absl::Status Copy(const Node& node, Scope& scope) {
    NodeSpec spec = node.spec();
    spec.control_inputs.clear();
    for (Port& input : spec.inputs) {
      UNIFIED_ASSIGN_OR_RETURN(input, scopes_.Bring(ValueOf(input), scope));
    }
    if (node.record() != nullptr && IsUpdate(*node.record())) {
      scopes_.CloseBranches(scope);
    }
    spec.name = scope.body.graph.UniqueName(spec.name);
    // It may name nodes that end up in other functions.
    spec.attrs.Erase(kColocationAttr);
    Node* copy = scope.body.graph.AddChecked(std::move(spec), node.outputs());
    for (int i = 0; Tensor & output : nodes_[node.id()].outputs) {
      output.value = {&scope, {copy, i++}};
    }
    return absl::OkStatus();
  }

  absl::Status Switch(const Node& node) {
    NodeState& state = nodes_[node.id()];
    if (schedule_.ends_loop[node.id()]) {
      state.outputs[0].region = loops_.back().outside;
      UNIFIED_ASSIGN_OR_RETURN(
          state.outputs[1].region,
          regions_.Intersect(state.region, loops_.back().body));
      return absl::OkStatus();
    }
    const std::string name = ScopeOfName(node.inputs()[1].node->name());
    for (int i = 0; i < node.num_outputs(); ++i) {
      UNIFIED_ASSIGN_OR_RETURN(
          state.outputs[i].region,
          regions_.Narrow(state.region,
                          {ValueOf(node.inputs()[1]), i, node.num_outputs()},
                          name));
    }
    return absl::OkStatus();
  }

  // An input of a Merge that may be alive.
  struct Candidate {
    int position;
    Region* region;
    ScopedPort value;
  };

  // Whether the regions are all the ways of one Switch. If so, sorts by those.
  static bool SortAsWays(std::vector<Candidate>& candidates) {
    const Region& first = *candidates[0].region;
    if (first.way.count != std::ssize(candidates)) return false;
    std::vector<Candidate> sorted(candidates.size());
    for (const Candidate& candidate : candidates) {
      const Way& way = candidate.region->way;
      if (candidate.region->parent != first.parent ||
          way.selector.port != first.way.selector.port ||
          way.count != first.way.count || sorted[way.index].region != nullptr) {
        return false;
      }
      sorted[way.index] = candidate;
    }
    candidates = std::move(sorted);
    return true;
  }

  absl::Status Merge(const Node& node) {
    std::vector<Candidate> candidates;
    Region* common = nullptr;
    for (int i = 0; i < std::ssize(node.inputs()); ++i) {
      const Port& input = node.inputs()[i];
      UNIFIED_ASSIGN_OR_RETURN(
          Region * region,
          regions_.Intersect(loops_.back().condition, RegionOf(input)));
      if (region == nullptr) continue;
      candidates.push_back({i, region, ValueOf(input)});
      common =
          common == nullptr ? region : Regions::CommonAncestor(common, region);
    }
    if (common == nullptr) return absl::OkStatus();
    // No input after one that is always alive can be picked.
    const auto sure = std::ranges::find(candidates, common, &Candidate::region);
    if (sure != candidates.end()) candidates.erase(sure + 1, candidates.end());
    SetRegion(node, common);
    UNIFIED_ASSIGN_OR_RETURN(Scope * scope, regions_.Open(*common));
    scopes_.CloseBranches(*scope);
    if (candidates.size() == 1) return Pick(node, *scope, {}, candidates);
    if (SortAsWays(candidates)) {
      return Pick(node, *scope, candidates[0].region->way.selector, candidates);
    }
    return MergeAnyRegions(node, *common, candidates);
  }

  // Finds out at run time which input is alive, if any is.
  absl::Status MergeAnyRegions(const Node& node, Region& common,
                               const std::vector<Candidate>& candidates) {
    const std::string name = node.name() + "/choice";
    std::vector<ScopedPort> witnesses;
    for (const Candidate& candidate : candidates) {
      if (candidate.region->base != common.base) {
        return Unimplemented("node ", Quoted(node.name()),
                             " merges a loop's body with its condition");
      }
      UNIFIED_ASSIGN_OR_RETURN(witnesses.emplace_back(),
                               regions_.Witness(*candidate.region));
    }
    UNIFIED_ASSIGN_OR_RETURN(Scope * scope, regions_.Open(common));
    UNIFIED_ASSIGN_OR_RETURN(const ScopedPort none,
                             IntConstant(std::ssize(candidates)));
    ScopedPort choice = none;
    for (int64_t i = std::ssize(candidates); i-- > 0;) {
      UNIFIED_ASSIGN_OR_RETURN(const ScopedPort index, IntConstant(i));
      UNIFIED_ASSIGN_OR_RETURN(choice, AddOp(*scope, "SelectV2", name,
                                             {witnesses[i], index, choice}));
    }
    if (candidates.back().region != &common) {
      UNIFIED_ASSIGN_OR_RETURN(const ScopedPort any,
                               AddOp(*scope, "Less", name, {choice, none}));
      UNIFIED_ASSIGN_OR_RETURN(Region * alive,
                               regions_.Narrow(&common, {any, 1, 2}, name));
      SetRegion(node, alive);
      UNIFIED_ASSIGN_OR_RETURN(scope, regions_.Open(*alive));
    }
    return Pick(node, *scope, choice, candidates);
  }

  // Gives a Merge the outputs of the candidate at `selector`.
  absl::Status Pick(const Node& node, Scope& scope, const ScopedPort& selector,
                    const std::vector<Candidate>& candidates) {
    NodeState& state = nodes_[node.id()];
    for (int output = 0; output < (state.second_is_used ? 2 : 1); ++output) {
      std::vector<ScopedPort> values;
      for (const Candidate& candidate : candidates) {
        values.push_back(candidate.value);
        if (output == 0) continue;
        UNIFIED_ASSIGN_OR_RETURN(values.back(),
                                 IntConstant(candidate.position));
      }
      state.outputs[output].value = values[0];
      if (values.size() == 1) continue;
      UNIFIED_ASSIGN_OR_RETURN(
          state.outputs[output].value,
          scopes_.Choose(scope, selector, values, node.outputs()[output],
                         ScopeOfName(node.name())));
    }
    return absl::OkStatus();
  }

  absl::Status BeginLoop(const LoopFrame& frame) {
    Region* outside = loops_.back().condition;
    for (const Port& source : frame.sources) {
      UNIFIED_ASSIGN_OR_RETURN(outside,
                               regions_.Intersect(outside, RegionOf(source)));
    }
    Loop& loop = loops_.emplace_back(Loop{outside});
    if (outside == nullptr) return absl::OkStatus();
    if (frame.condition.node == nullptr) {
      return InvalidArgument("the loop ", Quoted(frame.name),
                             " has no Switch on a condition");
    }
    UNIFIED_ASSIGN_OR_RETURN(Scope * scope, regions_.Open(*outside));
    loop.construct =
        &scopes_.OpenLoop(*scope, ScopeOfName(frame.condition.node->name()));
    const std::vector<Scope*>& arms = loop.construct->arms;
    loop.condition = regions_.NewBase(outside, *arms[Construct::kCondition]);
    loop.body = regions_.NewBase(loop.condition, *arms[Construct::kBody]);
    return absl::OkStatus();
  }

  absl::Status AddLoopVariable(const Node& merge) {
    Loop& loop = loops_.back();
    Construct& construct = *loop.construct;
    SetRegion(merge, loop.condition);
    NodeState& state = nodes_[merge.id()];
    const int back = IsBackEdge(*merge.inputs()[0].node, merge) ? 0 : 1;
    const auto add = [&](int output,
                         const ScopedPort& first) -> absl::StatusOr<int> {
      if (first.scope == nullptr) {
        return InvalidArgument("node ", Quoted(merge.name()),
                               " has no value for its loop's first turn");
      }
      UNIFIED_ASSIGN_OR_RETURN(const Port initial,
                               scopes_.Bring(first, *construct.parent));
      const int position =
          scopes_.AddLoopVariable(construct, initial, merge.outputs()[output]);
      state.outputs[output].value = {loop.condition->scope,
                                     construct.in_condition[position]};
      return position;
    };
    UNIFIED_ASSIGN_OR_RETURN(int position,
                             add(0, ValueOf(merge.inputs()[1 - back])));
    loop.variables.emplace_back(position, merge.inputs()[back]);
    if (!state.second_is_used) return absl::OkStatus();
    UNIFIED_ASSIGN_OR_RETURN(const ScopedPort first, IntConstant(1 - back));
    UNIFIED_ASSIGN_OR_RETURN(const ScopedPort later, IntConstant(back));
    UNIFIED_ASSIGN_OR_RETURN(position, add(1, first));
    return SetNext(position, later);
  }

  absl::Status SetNext(int position, const ScopedPort& value) {
    Scope& body = *loops_.back().body->scope;
    UNIFIED_ASSIGN_OR_RETURN(const Port next, scopes_.Bring(value, body));
    body.body.results[position].port = next;
    return absl::OkStatus();
  }

  absl::Status EndLoop(const LoopFrame& frame) {
    const Loop& loop = loops_.back();
    if (loop.outside != nullptr) {
      for (const auto& [position, port] : loop.variables) {
        UNIFIED_ASSIGN_OR_RETURN(const ScopedPort next,
                                 Alive(port, *loop.body));
        UNIFIED_RETURN_IF_ERROR(SetNext(position, next));
      }
      Scope& scope = *loop.condition->scope;
      UNIFIED_ASSIGN_OR_RETURN(const ScopedPort condition,
                               Alive(frame.condition, *loop.condition));
      UNIFIED_ASSIGN_OR_RETURN(const Port verdict,
                               scopes_.BringScalar(condition, scope));
      AddResult(scope.body, verdict);
      scopes_.Close(*loop.construct);
    }
    loops_.pop_back();
    return absl::OkStatus();
  }

  const FunctionBody& source_;
  const Schedule& schedule_;
  Scopes scopes_;
  Regions regions_;
  std::vector<NodeState> nodes_;
  // The loops that have begun and not ended, after one for the whole graph.
  std::vector<Loop> loops_;
};

FunctionBody Reordered(const FunctionBody& source, const Schedule& schedule) {
  FunctionBody body;
  BodyCopier copier(source.graph, body.graph);
  for (const Schedule::Step& step : schedule.steps) {
    copier.Copy(*source.graph.node(step.id));
  }
  copier.FinishAs(source, body);
  return body;
}

}  // namespace

absl::StatusOr<FunctionBody> FramesToFunctions(FunctionBody body) {
  UNIFIED_ASSIGN_OR_RETURN(const Schedule schedule, MakeSchedule(body));
  if (std::ranges::all_of(body.graph.nodes(), [](const NodePtr& node) {
        return FlowOf(*node) == Flow::kOther ||
               FlowOf(*node) == Flow::kIdentity;
      })) {
    return Reordered(body, schedule);
  }
  RefreshShapes(body.graph);
  return FrameConverter(body, schedule).Run();
}

}  // namespace unified
