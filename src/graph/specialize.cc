// Implements Specialize of function_def.h, and its kin of recursion.h.

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "core/attr_nesting.h"
#include "core/calls.h"
#include "core/limits.h"
#include "core/op_record.h"
#include "core/run_time.h"
#include "core/status.h"
#include "graph/function_def.h"
#include "graph/node_linker.h"
#include "graph/old/upgrade.h"
#include "graph/recursion.h"

namespace unified {
namespace {

// The values of the function's own attributes, with the defaults filled in.
absl::StatusOr<AttrMap> OwnAttrs(const FunctionBody& function,
                                 const AttrMap& given) {
  AttrMap values;
  if (!function.declared_signature) return values;
  for (const AttrSpec& spec : function.declared_signature->attrs) {
    const AttrValue* value = given.Find(spec.name);
    if (value == nullptr && spec.default_value) value = &*spec.default_value;
    if (value == nullptr) {
      return InvalidArgument("the attribute ", Quoted(spec.name),
                             " must be set");
    }
    UNIFIED_RETURN_IF_ERROR(CheckAttr(spec, *value));
    values.Set(spec.name, *value);
  }
  return values;
}

OutputName NameOf(const Port& port) {
  const std::vector<std::string>& labels = port.node->extras().output_labels;
  if (port.index >= std::ssize(labels)) return {port.node->name(), port.index};
  return {port.node->name(), labels[port.index]};
}

// Copies one function, given its nodes with their attributes settled.
class BodyRebuilder {
 public:
  BodyRebuilder(const GraphFunction& source, const AttrMap& values)
      : source_(source.body()),
        has_own_attrs_(HasOwnAttrs(source)),
        values_(values),
        body_{.name = source_.name,
              .captures = source_.captures,
              .attrs = source_.attrs},
        linker_(body_.graph) {}

  absl::StatusOr<GraphFunctionPtr> Copy(std::vector<NodeDraft> drafts) && {
    for (size_t i = 0; i < source_.parameters.size(); ++i) {
      UNIFIED_RETURN_IF_ERROR(CopyParameter(i));
    }
    UNIFIED_RETURN_IF_ERROR(linker_.AddNodes(std::move(drafts)).status());
    for (size_t i = 0; i < source_.results.size(); ++i) {
      UNIFIED_RETURN_IF_ERROR(CopyResult(i));
    }
    for (const auto& [name, node] : source_.control_results) {
      // A list of parameters has no node of its name, and no effect.
      if (Node* copy = body_.graph.Find(node->name())) {
        body_.control_results.push_back({name, copy});
      }
    }
    linker_.Finish();
    if (!has_own_attrs_) {
      body_.declared_signature = source_.declared_signature;
      body_.other_fields = source_.other_fields;
    }
    UNIFIED_ASSIGN_OR_RETURN(FunctionBody upgraded,
                             UpgradeOldForms(std::move(body_)));
    return std::make_shared<const GraphFunction>(std::move(upgraded));
  }

 private:
  absl::Status AddParameter(const Node& like, DType dtype, std::string name) {
    UNIFIED_ASSIGN_OR_RETURN(
        body_.parameters.emplace_back(),
        linker_.AddParameter({dtype, like.outputs()[0].shape, std::move(name)},
                             like.attrs()));
    return absl::OkStatus();
  }

  absl::Status CopyParameter(size_t position) {
    const Node& node = *source_.parameters[position];
    if (!has_own_attrs_) {
      return AddParameter(node, node.outputs()[0].dtype, node.name());
    }
    const ArgSpec& arg = source_.declared_signature->inputs[position];
    UNIFIED_ASSIGN_OR_RETURN(const DTypeList dtypes,
                             ArgTypes({&arg, 1}, values_));
    if (!arg.is_list()) return AddParameter(node, dtypes[0], node.name());
    std::vector<Node*> items;
    for (const DType dtype : dtypes) {
      std::string name = Cat(node.name(), '_', items.size());
      while (source_.graph.Find(name) || body_.graph.Find(name)) name += '_';
      UNIFIED_RETURN_IF_ERROR(AddParameter(node, dtype, std::move(name)));
      items.push_back(body_.parameters.back());
    }
    linker_.NameList(node.name(), std::move(items));
    return absl::OkStatus();
  }

  absl::Status CopyResult(size_t position) {
    const auto& [name, port] = source_.results[position];
    DTypeList dtypes = {port.info().dtype};
    bool is_list = false;
    if (has_own_attrs_) {
      const ArgSpec& arg = source_.declared_signature->outputs[position];
      UNIFIED_ASSIGN_OR_RETURN(dtypes, ArgTypes({&arg, 1}, values_));
      is_list = arg.is_list();
    }
    Ports ports;
    UNIFIED_RETURN_IF_ERROR(linker_.Resolve(NameOf(port), ports));
    if (ports.size() != dtypes.size()) {
      return InvalidArgument("result ", Quoted(name), " is declared as ",
                             Count(dtypes.size(), "tensor"), ", but has ",
                             ports.size());
    }
    for (size_t i = 0; i < ports.size(); ++i) {
      UNIFIED_RETURN_IF_ERROR(DeclareResult(name, ports[i], dtypes[i]));
      body_.results.push_back({is_list ? Cat(name, '_', i) : name, ports[i]});
    }
    return absl::OkStatus();
  }

  const FunctionBody& source_;
  const bool has_own_attrs_;
  const AttrMap& values_;
  FunctionBody body_;
  NodeLinker linker_;
};

// Keeps its own stack. A function whose callees are not yet copied is put off,
// and drafted again once they are.
class Specializer {
 public:
  Specializer(const FunctionLookup& lookup, bool to_run)
      : lookup_(lookup), to_run_(to_run) {}

  absl::StatusOr<GraphFunctionPtr> Run(const GraphFunctionPtr& function,
                                       const AttrMap& attrs) {
    UNIFIED_ASSIGN_OR_RETURN(Task* const root, TaskFor(function, attrs));
    stack_ = {root};
    while (!stack_.empty()) {
      current_ = stack_.back();
      if (current_->copy != nullptr) {
        stack_.pop_back();
      } else {
        UNIFIED_RETURN_IF_ERROR(CheckRunTime());
        UNIFIED_RETURN_IF_ERROR(TryToCopy(*current_));
      }
    }
    return root->copy;
  }

 private:
  // One function with values for its attributes.
  struct Task {
    GraphFunctionPtr function;
    AttrMap values;
    int64_t depth = 0;
    // With no copy yet, that makes it a caller of the current task.
    bool has_begun = false;
    GraphFunctionPtr copy = nullptr;
    std::shared_ptr<RecursiveCallee> stand_in = nullptr;
  };

  static absl::Status InFunction(const GraphFunction& function,
                                 const absl::Status& status) {
    return Annotate(status, "function " + Quoted(function.name()));
  }

  absl::StatusOr<Task*> TaskFor(const GraphFunctionPtr& function,
                                const AttrMap& attrs) {
    absl::StatusOr<AttrMap> values = OwnAttrs(function->body(), attrs);
    if (!values.ok()) return InFunction(*function, values.status());
    size_t hash = 0;
    for (const auto& [name, value] : *values) {
      hash = absl::HashOf(hash, Cat(value));
    }
    std::vector<Task*>& alike = known_[{function.get(), hash}];
    for (Task* task : alike) {
      if (task->values == *values) return task;
    }
    Task task = {function, *std::move(values),
                 current_ == nullptr ? 0 : current_->depth + 1};
    UNIFIED_RETURN_IF_ERROR(InFunction(*function, CheckRoomForTask(task)));
    return alike.emplace_back(&tasks_.emplace_back(std::move(task)));
  }

  // Attributes can make each copy ask for two new ones, or for one without end.
  absl::Status CheckRoomForTask(const Task& task) {
    constexpr int64_t kCopiesPerNode = 16;
    if (task.depth > LimitsScope::InForce().call_depth) {
      return PastLimit(Limit::kCallDepth,
                       Cat("calls are nested ", task.depth, " deep"));
    }
    const int64_t size = task.function->graph().size();
    if (originals_.insert(task.function.get()).second) {
      most_copies_ += kCopiesPerNode * (size + 1);
    }
    if (std::ssize(tasks_) >= most_copies_) {
      return ResourceExhausted("the attributes of the calls ask for more than ",
                               most_copies_, " copies of functions");
    }
    num_nodes_ += size;
    if (HasOwnAttrs(*task.function)) {
      // Each item of a list becomes a parameter.
      UNIFIED_ASSIGN_OR_RETURN(
          const DTypeList parameters,
          ArgTypes(task.function->body().declared_signature->inputs,
                   task.values));
      num_nodes_ += std::ssize(parameters);
    }
    return CheckNodeCount(num_nodes_, "the library to run");
  }

  absl::Status TryToCopy(Task& task) {
    task.has_begun = true;
    const size_t height = stack_.size();
    UNIFIED_ASSIGN_OR_RETURN(std::vector<NodeDraft> drafts,
                             Drafts(task.function->body(), task.values));
    if (stack_.size() > height) return absl::OkStatus();
    absl::StatusOr<GraphFunctionPtr> copy =
        BodyRebuilder(*task.function, task.values).Copy(std::move(drafts));
    if (!copy.ok()) return InFunction(*task.function, copy.status());
    task.copy = *std::move(copy);
    if (task.stand_in != nullptr) task.stand_in->set_target(task.copy);
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<NodeDraft>> Drafts(const FunctionBody& body,
                                                const AttrMap& values) {
    std::vector<bool> is_parameter(body.graph.size());
    for (const Node* node : body.parameters) is_parameter[node->id()] = true;
    std::vector<NodeDraft> drafts;
    for (const auto& node : body.graph.nodes()) {
      if (is_parameter[node->id()]) continue;
      UNIFIED_ASSIGN_OR_RETURN(drafts.emplace_back(), Draft(*node, values));
    }
    return drafts;
  }

  absl::StatusOr<NodeDraft> Draft(const Node& node, const AttrMap& values) {
    const NodeExtras& extras = node.extras();
    NodeDraft draft{.name = node.name(),
                    .op = node.op(),
                    .extras = {.callee = extras.callee,
                               .device = extras.device,
                               .needs_device = extras.needs_device,
                               .other_fields = extras.other_fields},
                    .location = node.spec().location};
    for (const Port& input : node.inputs()) {
      draft.inputs.push_back(NameOf(input));
    }
    for (const Node* input : node.control_inputs()) {
      draft.control_inputs.push_back(input->name());
    }
    const size_t height = stack_.size();
    UNIFIED_ASSIGN_OR_RETURN(draft.attrs, Settle(node.attrs(), values));
    if (stack_.size() == height &&
        (extras.callee || OpRegistry::Global().Find(draft.op) == nullptr)) {
      UNIFIED_RETURN_IF_ERROR(
          Close(draft.op, draft.attrs, draft.extras.callee));
    }
    return draft;
  }

  // `attrs` with `values` put in for placeholders, and with functions closed.
  absl::StatusOr<AttrMap> Settle(const AttrMap& attrs, const AttrMap& values) {
    AttrMap settled;
    for (auto [name, value] : attrs) {
      if (const auto* placeholder = value.get_if<AttrPlaceholder>()) {
        const AttrValue* actual = values.Find(placeholder->name);
        if (actual == nullptr) {
          return InvalidArgument(
              "function ", Quoted(current_->function->name()),
              " uses the attribute ", Quoted(placeholder->name),
              ", which it does not declare");
        }
        value = *actual;
      }
      UNIFIED_RETURN_IF_ERROR(CheckAttrNesting(value));
      for (FunctionAttr& attr : value.mutable_functions()) {
        const size_t height = stack_.size();
        AttrMap inner;
        if (attr.attrs) {
          UNIFIED_ASSIGN_OR_RETURN(inner, Settle(*attr.attrs, values));
          attr.attrs = std::make_shared<AttrMap>(inner);
        }
        if (stack_.size() > height) continue;
        UNIFIED_RETURN_IF_ERROR(Close(attr.name, inner, attr.function));
      }
      settled.Set(name, std::move(value));
    }
    return settled;
  }

  GraphFunctionPtr Find(const std::string& name) const {
    if (!lookup_) return nullptr;
    const GraphFunctionPtr head = FindCycleHead(*current_->function, name);
    return head != nullptr ? head : lookup_(name);
  }

  // Binds `function` if it is null and can be found, and then replaces it by
  // its copy. If that is yet to be made, it goes on the stack instead.
  absl::Status Close(const std::string& name, const AttrMap& attrs,
                     FunctionPtr& function) {
    if (function == nullptr) function = Find(name);
    const absl::StatusOr<GraphFunctionPtr> callee = AsGraphFunction(function);
    if (!callee.ok() || (*callee)->is_closed()) return absl::OkStatus();
    // A copy would lose the functions that it goes on knowing by name.
    if (!lookup_ && LeadsToCycle(function.get())) return absl::OkStatus();
    UNIFIED_ASSIGN_OR_RETURN(Task* const task, TaskFor(*callee, attrs));
    if (task->copy != nullptr) {
      function = task->copy;
    } else if (!task->has_begun) {
      stack_.push_back(task);
    } else if (!to_run_) {
      return CallsItself(*task->function);
    } else {
      if (task->stand_in == nullptr) {
        UNIFIED_ASSIGN_OR_RETURN(
            task->stand_in,
            RecursiveCallee::Create(*task->function, task->values));
      }
      function = task->stand_in;
    }
    return absl::OkStatus();
  }

  const FunctionLookup& lookup_;
  const bool to_run_;
  std::deque<Task> tasks_;
  // By the function and a hash of the values.
  absl::flat_hash_map<std::pair<const GraphFunction*, size_t>,
                      std::vector<Task*>>
      known_;
  absl::flat_hash_set<const GraphFunction*> originals_;
  std::vector<Task*> stack_;
  Task* current_ = nullptr;
  int64_t most_copies_ = 1024;
  int64_t num_nodes_ = 0;
};

}  // namespace

absl::StatusOr<GraphFunctionPtr> Specialize(const GraphFunction& function,
                                            const AttrMap& attrs,
                                            const FunctionLookup& lookup) {
  const GraphFunctionPtr unowned(GraphFunctionPtr(), &function);
  return SpecializeWithCycles(unowned, attrs, lookup, /*to_run=*/false);
}

absl::StatusOr<GraphFunctionPtr> SpecializeWithCycles(
    const GraphFunctionPtr& function, const AttrMap& attrs,
    const FunctionLookup& lookup, bool to_run) {
  return Specializer(lookup, to_run).Run(function, attrs);
}

}  // namespace unified
