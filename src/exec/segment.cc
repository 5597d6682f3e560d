#include "exec/segment.h"

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/describe.h"
#include "core/interruption.h"
#include "core/object.h"
#include "core/run_identity.h"
#include "core/run_time.h"
#include "core/status.h"
#include "exec/executor.h"
#include "exec/fold_node.h"
#include "exec/lower_op.h"
#include "exec/plan/profile.h"

namespace unified {
namespace {

// Whether the values that a step is given can make it fail.
bool CanFail(const Step& step) {
  if (const auto* map = std::get_if<MapPrimitive>(&step.primitive)) {
    return MapOpCanFail(map->code[0].op, step.inputs.back().dtype);
  }
  return !std::holds_alternative<CopyPrimitive>(step.primitive) &&
         !std::holds_alternative<ReducePrimitive>(step.primitive) &&
         !std::holds_alternative<GemmPrimitive>(step.primitive);
}

class SegmentPlanner {
 public:
  SegmentPlanner(const PreparedFunction& function, Executor& executor)
      : function_(function), caller_(executor) {}

  absl::StatusOr<Segment> Plan(const Boundary& start, ArrayRefs inputs,
                               absl::Span<const Spec> contents,
                               PackedConstants& packed) && {
    start_.position = start.position;
    for (size_t i = 0; i < inputs.size(); ++i) {
      views_[start.values[i]] = Bind(start.values[i], *inputs[i], contents[i]);
    }
    return PlanNodes(packed);
  }

  absl::StatusOr<Segment> PlanOver(int position, const WaitingValues& waiting,
                                   std::vector<Spec>& contents,
                                   PackedConstants& packed) && {
    start_.position = position;
    waiting_ = &waiting;
    contents_ = &contents;
    UNIFIED_ASSIGN_OR_RETURN(Segment segment, PlanNodes(packed));
    segment.reads = std::move(start_.values);
    return segment;
  }

 private:
  // Enough for arithmetic on shapes, which each plan does anew.
  static constexpr size_t kMostFoldedBytes = 4096;

  absl::StatusOr<Segment> PlanNodes(PackedConstants& packed) {
    const Graph& graph = function_.body().graph;
    int position = start_.position;
    bool is_placed = false;
    for (; position < graph.size() && failure_.ok(); ++position) {
      const Node& node = *graph.node(position);
      if (function_.is_given(node)) continue;
      UNIFIED_RETURN_IF_ERROR(CheckRunTime());
      if (!is_placed) placed_on_ = function_.executor_of(node);
      is_placed = true;
      if (placed_on_ != function_.executor_of(node) || !AddNode(node)) break;
    }

    Boundary end{position};
    const bool is_last = position == graph.size();
    std::vector<View> outputs;
    if (!failure_.ok()) {
      outputs = LiveTemporaries();
    } else if (is_last) {
      for (const auto& result : function_.body().results)
        outputs.push_back(ViewOf(result.port));
    } else {
      end.values = LiveValuesAt(position);
      for (const int id : end.values) outputs.push_back(views_.at(id));
    }
    UNIFIED_RETURN_IF_ERROR(binding_);
    PlanOptions options = {.packed = &packed, .fuse = executor().optimizes()};
    if (Profile::Current() != nullptr) {
      options.node_name = [&](int id) { return graph.node(id)->name(); };
      options.function_name = function_.body().name;
    }
    UNIFIED_ASSIGN_OR_RETURN(
        unified::Plan plan,
        unified::Plan::Compile(std::move(program_), std::move(outputs),
                               executor().device(), options));
    return Segment{std::move(plan),
                   std::move(end),
                   is_last,
                   std::move(failure_),
                   std::move(fallible_nodes_),
                   placed_on_};
  }

  Executor& executor() const {
    return placed_on_ != nullptr ? *placed_on_ : caller_;
  }

  // Makes the value `id` the next input.
  View Bind(int id, const Array& input, const Spec& contents) {
    start_.values.push_back(id);
    View view = program_.AddInput(input.dtype(), input.shape().dims());
    if (IsObjectType(view.dtype)) {
      if (view.dtype == kResource && has_reshaped_variables_) return view;
      program_.storages[view.storage].contents =
          std::make_shared<const Spec>(contents);
      if (view.dtype == kResource) known_variables_.push_back(view.storage);
    } else if (ReadsValueAt(function_, start_, start_.values.size() - 1)) {
      // The plan keeps the value, and its owner may refill it.
      absl::StatusOr<Array> value = input.Clone();
      binding_.Update(value.status());
      if (value.ok()) view = program_.AddConstant(*std::move(value));
    }
    return view;
  }

  bool IsWaiting(int id) const {
    return waiting_ != nullptr && waiting_->contains(id);
  }

  View ViewOf(const Port& port) {
    const int id = function_.IdOf(port);
    const auto [entry, is_new] = views_.try_emplace(id);
    if (is_new && IsWaiting(id)) {
      const Array& input = waiting_->at(id);
      entry->second =
          Bind(id, input, contents_->emplace_back(ContentsOf(input)));
    } else if (is_new) {
      entry->second = program_.AddConstant(function_.value(id).constant);
    }
    return entry->second;
  }

  // Returns false if the node has to wait for the next segment.
  bool AddNode(const Node& node) {
    if (node.record() == nullptr) {
      failure_ = node.extras().opaque_reason;
      return true;
    }
    absl::InlinedVector<OpInput, 3> inputs;
    for (const Port& port : node.inputs()) {
      inputs.push_back({ViewOf(port)});
      if (MustWaitFor(node, inputs.back().view)) return false;
    }
    // Copies, since lowering adds storages and so moves the originals.
    ArrayList constants(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (const Array* constant = program_.ConstantOf(inputs[i].view))
        constants[i] = *constant;
    }
    for (const int input : FlatValueInputs(*node.record(), node.attrs())) {
      if (constants[input].has_value()) {
        inputs[input].value = &constants[input];
      } else if (function_.runs_without_values(node)) {
        inputs[input].inferred = &node.inputs()[input].info();
      } else if (!IsObjectType(inputs[input].view.dtype)) {
        // An object never becomes a constant; lowering refuses its dtype.
        return false;
      }
    }
    if (!Fold(node, constants)) Lower(node, inputs);
    if (!failure_.ok()) return true;
    for (const Port& port : node.inputs()) {
      const int id = function_.IdOf(port);
      if (function_.value(id).last_read == node.id()) views_.erase(id);
    }
    return true;
  }

  bool MustWaitFor(const Node& node, const View& input) const {
    const Storage& storage = program_.storages[input.storage];
    if (storage.num_elements == kAny) return true;
    // Only outputs can depend on a variable's shape.
    return input.dtype == kResource && storage.contents == nullptr &&
           node.num_outputs() > 0 && !node.record()->takes_functions;
  }

  bool Fold(const Node& node, const ArrayList& constants) {
    if (!executor().optimizes()) return false;
    if (!std::ranges::all_of(constants, &Array::has_value)) return false;
    std::vector<const Array*> inputs;
    for (const Array& constant : constants) inputs.push_back(&constant);
    std::optional<ArrayList> outputs =
        TryFold(node, inputs, kMostFoldedBytes, executor());
    if (!outputs) return false;
    for (int i = 0; i < node.num_outputs(); ++i)
      Define(node, i, program_.AddConstant(std::move((*outputs)[i])));
    return true;
  }

  void Lower(const Node& node, absl::Span<const OpInput> inputs) {
    const size_t steps_before = program_.steps.size();
    const bool reshapes_variables =
        MayReshapeVariables(*node.record(), node.attrs(), inputs, program_);
    absl::StatusOr<std::vector<View>> outputs =
        LowerOp(*node.record(), node.attrs(), inputs, node.id(), program_);
    if (!outputs.ok()) {
      failure_ =
          Annotate(outputs.status(), DescribeWithActualShapes(node, inputs));
      return;
    }
    if (std::ranges::any_of(
            absl::MakeSpan(program_.steps).subspan(steps_before), CanFail)) {
      fallible_nodes_.emplace(node.id(),
                              DescribeWithActualShapes(node, inputs));
    }
    if (node.is_stateful() || node.record()->is_custom) {
      NameSite(node, steps_before);
    }
    if (reshapes_variables) {
      has_reshaped_variables_ = true;
      // Any two handles may refer to one variable.
      for (const int storage : std::exchange(known_variables_, {}))
        program_.storages[storage].contents = nullptr;
    }
    for (int i = 0; i < node.num_outputs(); ++i)
      Define(node, i, std::move((*outputs)[i]));
  }

  void NameSite(const Node& node, size_t first_step) {
    for (Step& step : absl::MakeSpan(program_.steps).subspan(first_step)) {
      if (auto* host = std::get_if<HostPrimitive>(&step.primitive)) {
        host->site = function_.body().name + "/" + node.name();
        if (!node.record()->is_custom) continue;
        std::vector<std::string> names;
        for (const Port& input : node.inputs()) names.push_back(input.name());
        host->attrs.Set(kInputNamesNote, std::move(names));
      }
    }
  }

  static std::string DescribeWithActualShapes(
      const Node& node, absl::Span<const OpInput> inputs) {
    std::vector<TensorInfo> infos;
    infos.reserve(inputs.size());
    std::vector<const TensorInfo*> pointers;
    for (const OpInput& input : inputs) {
      pointers.push_back(&infos.emplace_back(
          TensorInfo{input.view.dtype, Shape(input.view.dims)}));
    }
    return DescribeOp(node.op(), pointers, node.name(), node.spec().location);
  }

  void Define(const Node& node, int output, View view) {
    const int id = function_.IdOf(node, output);
    if (function_.value(id).last_read > node.id()) views_[id] = std::move(view);
  }

  // Computing these lets a step that fails before a planning error speak first.
  std::vector<View> LiveTemporaries() const {
    std::vector<View> live;
    for (const auto& [id, view] : views_) {
      const Storage& storage = program_.storages[view.storage];
      if (storage.kind != Storage::Kind::kTemporary) continue;
      const bool is_opaque =
          storage.num_elements == kAny || IsObjectType(storage.dtype);
      live.push_back(is_opaque ? view
                               : View::Dense(view.storage, storage.dtype,
                                             {storage.num_elements}));
    }
    return live;
  }

  // Sorted, so that every way of reaching `position` passes them in one order.
  std::vector<int> LiveValuesAt(int position) const {
    std::vector<int> live;
    for (const auto& [id, view] : views_) {
      const PreparedFunction::Value& value = function_.value(id);
      if (value.last_read >= position && !value.constant.has_value() &&
          !IsWaiting(id)) {
        live.push_back(id);
      }
    }
    std::ranges::sort(live);
    return live;
  }

  const PreparedFunction& function_;
  Executor& caller_;
  Executor* placed_on_ = nullptr;
  // With the inputs that have been bound so far.
  Boundary start_;
  // Both are null if all inputs are bound at the start.
  const WaitingValues* waiting_ = nullptr;
  std::vector<Spec>* contents_ = nullptr;
  absl::Status binding_;
  Program program_;
  // The values that are still to be read.
  absl::flat_hash_map<int, View> views_;
  // The storages of the variables whose contents are known.
  std::vector<int> known_variables_;
  bool has_reshaped_variables_ = false;
  absl::Status failure_;
  absl::flat_hash_map<int, std::string> fallible_nodes_;
};

}  // namespace

Spec ContentsOf(const Array& array) {
  if (!IsObjectType(array.dtype())) return {};
  return static_cast<const Object&>(*array.buffer()).contents();
}

absl::StatusOr<Segment> PlanSegment(const PreparedFunction& function,
                                    const Boundary& start, ArrayRefs inputs,
                                    absl::Span<const Spec> contents,
                                    Executor& executor,
                                    PackedConstants& packed) {
  // The plan is kept, so that a caller with a short deadline makes progress.
  const Uninterrupted planning;
  return SegmentPlanner(function, executor)
      .Plan(start, inputs, contents, packed);
}

absl::StatusOr<Segment> PlanSegmentOver(const PreparedFunction& function,
                                        int position,
                                        const WaitingValues& waiting,
                                        std::vector<Spec>& contents,
                                        Executor& executor,
                                        PackedConstants& packed) {
  const Uninterrupted planning;
  return SegmentPlanner(function, executor)
      .PlanOver(position, waiting, contents, packed);
}

}  // namespace unified
