#include "graph/old/schedule.h"

#include <functional>
#include <map>
#include <queue>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "core/limits.h"
#include "core/status.h"
#include "graph/extract.h"
#include "graph/node_copier.h"
#include "graph/old/rewrites.h"

namespace unified {
namespace {

// Where a tensor is.
struct Place {
  int frame = 0;
  // The loop in `frame` that has ended, if the tensor has yet to Exit it.
  int leaving = 0;
};

// Gives each node its frame. A tensor of an enclosing frame may be used without
// an Enter, as it is once it has been fed or folded.
class FrameFinder {
 public:
  FrameFinder(const Graph& graph, Schedule& schedule)
      : graph_(graph),
        frames_(schedule.frames),
        ends_loop_(schedule.ends_loop),
        places_(graph.size()),
        origins_(graph.size()) {
    frames_.emplace_back();
    ends_loop_.resize(graph.size());
  }

  absl::Status Run() {
    FindConditions();
    for (const auto& node : graph_.nodes()) {
      const absl::Status status = Visit(*node);
      if (!status.ok()) return Annotate(status, "node " + Quoted(node->name()));
    }
    for (const auto& node : graph_.nodes()) {
      if (IsLoopMerge(*node)) UNIFIED_RETURN_IF_ERROR(CheckLoopMerge(*node));
    }
    return absl::OkStatus();
  }

  int FrameOf(const Node& node) const { return places_[node.id()].frame; }

  absl::Status CheckFetch(const Port& port) const {
    const Place place = PlaceOf(port);
    const int frame = place.leaving != 0 ? place.leaving : place.frame;
    if (frame == 0) return absl::OkStatus();
    return InvalidArgument(Quoted(port.name()), " is inside the loop ",
                           Quoted(frames_[frame].name),
                           ", so it cannot be fetched; fetch an Exit");
  }

 private:
  // `port`, or what it is an Identity of.
  Port OriginOf(const Port& port) const {
    const Port& origin = origins_[port.node->id()];
    return origin.node != nullptr ? origin : port;
  }

  void FindConditions() {
    for (const auto& node : graph_.nodes()) {
      const Flow flow = FlowOf(*node);
      if (flow == Flow::kIdentity) {
        origins_[node->id()] = OriginOf(node->inputs()[0]);
      } else if (flow == Flow::kLoopCond) {
        conditions_.insert({node.get()});
      } else if (flow == Flow::kExit) {
        const Port last = OriginOf(node->inputs()[0]);
        if (last.node->record() != nullptr && last.node->op() == "Switch") {
          conditions_.insert(OriginOf(last.node->inputs()[1]));
        }
      }
    }
  }

  Place PlaceOf(const Port& port) const {
    const Place& place = places_[port.node->id()];
    if (!ends_loop_[port.node->id()] || port.index != 0) return place;
    return {frames_[place.frame].parent, place.frame};
  }

  // Moves `place` inwards, so that it includes `source`.
  absl::Status Include(const Place& source, Place& place) const {
    const auto loop = [](const Place& p) {
      return p.leaving != 0 ? p.leaving : p.frame;
    };
    int inner = loop(source);
    const int outer = loop(place);
    if (inner == outer) {
      if (source.leaving != 0) place = source;
      return absl::OkStatus();
    }
    if (frames_[inner].depth < frames_[outer].depth) {
      Place moved = source;
      return Include(place, moved);
    }
    while (frames_[inner].depth > frames_[outer].depth) {
      inner = frames_[inner].parent;
    }
    if (inner != outer) {
      return InvalidArgument("it has inputs from two loops, ",
                             Quoted(frames_[outer].name), " and ",
                             Quoted(frames_[loop(source)].name));
    }
    place = source;
    return absl::OkStatus();
  }

  absl::Status Visit(const Node& node) {
    Place& place = places_[node.id()];
    for (const Port& input : node.inputs()) {
      if (IsBackEdge(*input.node, node)) continue;
      UNIFIED_RETURN_IF_ERROR(CheckEveryTurnHas(input, node));
      UNIFIED_RETURN_IF_ERROR(Include(PlaceOf(input), place));
    }
    for (const Node* control : node.control_inputs()) {
      if (IsBackEdge(*control, node)) continue;
      UNIFIED_RETURN_IF_ERROR(Include(places_[control->id()], place));
    }
    const Flow flow = FlowOf(node);
    if (flow == Flow::kEnter) return Enter(node, place);
    if (flow == Flow::kSwitch && place.frame != 0) return Switch(node, place);
    if (flow != Flow::kExit) return absl::OkStatus();
    if (std::exchange(place.leaving, 0) != 0 || place.frame == 0) {
      return absl::OkStatus();
    }
    return Unimplemented("it leaves the loop ",
                         Quoted(frames_[place.frame].name),
                         ", but not from the false output of a Switch");
  }

  absl::Status CheckEveryTurnHas(const Port& input, const Node& reader) const {
    const Node& source = *OriginOf(input).node;
    const Flow flow = FlowOf(source);
    if (flow == Flow::kEnter &&
        (IsConstantEnter(source) || FlowOf(reader) == Flow::kIdentity ||
         IsLoopMerge(reader))) {
      return absl::OkStatus();
    }
    if (flow != Flow::kEnter && flow != Flow::kNextIteration) {
      return absl::OkStatus();
    }
    return Unimplemented("it reads ", Quoted(source.name()),
                         ", which has a value in only some turns of its loop, "
                         "but it is not the Merge of a loop's variable");
  }

  absl::Status Enter(const Node& node, Place& place) {
    const auto& name = *node.attrs().FindAs<std::string>("frame_name");
    const int depth = frames_[place.frame].depth + 1;
    UNIFIED_RETURN_IF_ERROR(CheckDepth(Limit::kNesting, depth, "loops"));
    const auto [entry, is_new] = children_.try_emplace(
        {place.frame, name}, static_cast<int>(frames_.size()));
    if (is_new) frames_.push_back({name, place.frame, depth});
    place = {entry->second};
    return absl::OkStatus();
  }

  absl::Status Switch(const Node& node, const Place& place) {
    const Port condition = OriginOf(node.inputs()[1]);
    if (place.leaving != 0 || !conditions_.contains(condition)) {
      return absl::OkStatus();
    }
    LoopFrame& frame = frames_[place.frame];
    if (frame.condition.node != nullptr && frame.condition != condition) {
      return Unimplemented(
          "the loop ", Quoted(frame.name), " has two conditions, ",
          Quoted(frame.condition.name()), " and ", Quoted(condition.name()));
    }
    frame.condition = condition;
    ends_loop_[node.id()] = true;
    return absl::OkStatus();
  }

  absl::Status CheckLoopMerge(const Node& merge) const {
    int entries = 0;
    bool fits = merge.inputs().size() == 2 && FrameOf(merge) != 0;
    for (const Port& input : merge.inputs()) {
      if (!IsBackEdge(*input.node, merge)) {
        ++entries;
      } else if (input.node->record() == nullptr) {
        return input.node->extras().opaque_reason;
      } else {
        fits = fits && FrameOf(*input.node) == FrameOf(merge);
      }
    }
    if (fits && entries == 1) return absl::OkStatus();
    return InvalidArgument("node ", Quoted(merge.name()),
                           " must merge one Enter and one NextIteration of the "
                           "same loop");
  }

  const Graph& graph_;
  std::vector<LoopFrame>& frames_;
  std::vector<bool>& ends_loop_;
  std::vector<Place> places_;
  std::vector<Port> origins_;
  absl::flat_hash_set<Port> conditions_;
  std::map<std::pair<int, std::string>, int> children_;
};

// Sorts the members of each frame: its nodes, and its loops as wholes.
class Sorter {
 public:
  Sorter(const Graph& graph, const FrameFinder& finder, Schedule& schedule)
      : num_nodes_(graph.size()),
        schedule_(schedule),
        members_(graph.size() + schedule.frames.size()),
        ready_(schedule.frames.size()) {
    for (int i = 1; i < std::ssize(schedule.frames); ++i) {
      members_[num_nodes_ + i].frame = schedule.frames[i].parent;
    }
    for (const auto& node : graph.nodes()) {
      members_[node->id()].frame = finder.FrameOf(*node);
      const bool updates =
          node->record() != nullptr && IsUpdate(*node->record());
      for (int id = node->id(); id != num_nodes_; id = LoopAround(id)) {
        members_[id].updates |= updates;
        members_[id].position = node->id();
      }
    }
    for (const auto& node : graph.nodes()) {
      for (const Port& input : node->inputs()) AddEdge(input, *node);
      for (Node* control : node->control_inputs()) {
        AddEdge({control, kControlIndex}, *node);
      }
    }
  }

  absl::Status Run() {
    for (int id = 0; id < std::ssize(members_); ++id) {
      if (id != num_nodes_ && members_[id].waits_for == 0) MakeReady(id);
    }
    using Action = Schedule::Action;
    for (int frame = 0; frame != 0 || !ready_[0].empty();) {
      if (ready_[frame].empty()) {
        schedule_.steps.push_back({Action::kEndLoop, frame});
        Release(num_nodes_ + frame);
        frame = schedule_.frames[frame].parent;
        continue;
      }
      const int id = std::get<2>(ready_[frame].top());
      ready_[frame].pop();
      if (id < num_nodes_) {
        schedule_.steps.push_back({Action::kNode, id});
        Release(id);
      } else {
        frame = id - num_nodes_;
        schedule_.steps.push_back({Action::kBeginLoop, frame});
      }
    }
    for (int id = num_nodes_ + 1; id < std::ssize(members_); ++id) {
      if (members_[id].waits_for == 0) continue;
      return InvalidArgument("an input of the loop ",
                             Quoted(schedule_.frames[id - num_nodes_].name),
                             " depends on the loop's own end");
    }
    return absl::OkStatus();
  }

 private:
  // A node by its id, or a frame by its number after those.
  struct Member {
    int frame = 0;
    int position = 0;
    bool updates = false;
    int waits_for = 0;
    absl::InlinedVector<int, 2> followers;
  };
  using Key = std::tuple<bool, int, int>;

  int LoopAround(int id) const { return num_nodes_ + members_[id].frame; }
  int DepthOf(int id) const {
    return schedule_.frames[members_[id].frame].depth;
  }

  void AddEdge(const Port& source, const Node& node) {
    if (IsBackEdge(*source.node, node)) return;
    int from = source.node->id();
    int to = node.id();
    while (members_[from].frame != members_[to].frame) {
      if (DepthOf(from) > DepthOf(to)) {
        from = LoopAround(from);
      } else {
        schedule_.frames[members_[to].frame].sources.push_back(source);
        to = LoopAround(to);
      }
    }
    members_[from].followers.push_back(to);
    ++members_[to].waits_for;
  }

  void MakeReady(int id) {
    const Member& member = members_[id];
    ready_[member.frame].emplace(member.updates, member.position, id);
  }

  void Release(int id) {
    for (const int follower : members_[id].followers) {
      if (--members_[follower].waits_for == 0) MakeReady(follower);
    }
  }

  const int num_nodes_;
  Schedule& schedule_;
  std::vector<Member> members_;
  std::vector<std::priority_queue<Key, std::vector<Key>, std::greater<>>>
      ready_;
};

}  // namespace

absl::StatusOr<Schedule> MakeSchedule(const FunctionBody& body) {
  Schedule schedule;
  FrameFinder finder(body.graph, schedule);
  UNIFIED_RETURN_IF_ERROR(finder.Run());
  for (const auto& result : body.results) {
    UNIFIED_RETURN_IF_ERROR(finder.CheckFetch(result.port));
  }
  UNIFIED_RETURN_IF_ERROR(Sorter(body.graph, finder, schedule).Run());
  return schedule;
}

}  // namespace unified
