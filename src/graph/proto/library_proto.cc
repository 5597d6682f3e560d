#include "graph/proto/library_proto.h"

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "core/op_record.h"
#include "core/status.h"
#include "graph/proto/constants_size.h"
#include "graph/proto/function_proto.h"
#include "graph/proto/message.h"
#include "graph/recursion.h"

namespace unified {
namespace {

// Calls `finish` on `root` and all that it reaches, children first, without
// recursion. `enter` gives an item's children, or false if it was met before.
template <typename Item, typename Enter, typename Finish>
absl::Status VisitChildrenFirst(Item root, const Enter& enter,
                                const Finish& finish) {
  std::vector<std::pair<Item, bool>> stack = {{root, false}};
  while (!stack.empty()) {
    const auto [item, entered] = stack.back();
    stack.pop_back();
    if (entered) {
      UNIFIED_RETURN_IF_ERROR(finish(item));
      continue;
    }
    std::vector<Item> children;
    UNIFIED_ASSIGN_OR_RETURN(const bool is_new, enter(item, children));
    if (is_new) stack.emplace_back(item, true);
    for (auto child = children.rbegin(); child != children.rend(); ++child) {
      stack.emplace_back(*child, false);
    }
  }
  return absl::OkStatus();
}

void AppendNames(const AttrEntries& attrs, std::vector<std::string>& names) {
  const auto append = [&](const proto::NameAttrList& function) {
    names.push_back(function.name());
    AppendNames(function.attr(), names);
  };
  for (const proto::AttrEntry& entry : attrs) {
    if (entry.value().has_func()) append(entry.value().func());
    for (const auto& function : entry.value().list().func()) append(function);
  }
}

// What some nodes call.
struct Callees {
  absl::Status Add(const FunctionPtr& function, std::string_view name) {
    if (function == nullptr) {
      by_name.push_back(name);
      return absl::OkStatus();
    }
    UNIFIED_ASSIGN_OR_RETURN(const auto callee, AsGraphFunction(function));
    owned.push_back(callee.get());
    return absl::OkStatus();
  }

  absl::Status Add(const AttrMap& attrs) {
    for (const auto& [name, value] : attrs) {
      for (const FunctionAttr& attr : value.functions()) {
        UNIFIED_RETURN_IF_ERROR(Add(attr.function, attr.name));
        if (attr.attrs) UNIFIED_RETURN_IF_ERROR(Add(*attr.attrs));
      }
    }
    return absl::OkStatus();
  }

  absl::Status Add(const Graph& graph) {
    for (const auto& node : graph.nodes()) {
      if (node->extras().callee != nullptr || node->record() == nullptr) {
        UNIFIED_RETURN_IF_ERROR(Add(node->extras().callee, node->op()));
      }
      UNIFIED_RETURN_IF_ERROR(Add(node->attrs()));
    }
    return absl::OkStatus();
  }

  std::vector<const GraphFunction*> owned;
  std::vector<std::string_view> by_name;
};

// A name for each class. Every function keeps its own, unless an op or one that
// chose earlier has it. The head of a cycle has no choice.
absl::StatusOr<std::vector<std::string>> ChooseNames(
    const FunctionClasses& classes, absl::Span<const GraphFunctionPtr> first) {
  const auto& functions = classes.representatives();
  std::vector<std::string> names(functions.size());
  absl::flat_hash_set<std::string> taken;
  const auto claim = [&](int i, const std::string& name) {
    if (names[i].empty() && OpRegistry::Global().Find(name) == nullptr &&
        taken.insert(name).second) {
      names[i] = name;
    }
  };
  const int size = static_cast<int>(names.size());
  for (int i = 0; i < size; ++i) {
    const std::string& name = functions[i]->name();
    if (FindCycleHead(*functions[i], name).get() != functions[i]) continue;
    claim(i, name);
    if (!names[i].empty()) continue;
    return InvalidArgument("function ", Quoted(name), " calls itself by its ",
                           "name, which an op or another such function has");
  }
  for (const auto& function : first) {
    claim(classes.ClassOf(*function), function->name());
  }
  for (int i = 0; i < size; ++i) claim(i, functions[i]->name());
  absl::flat_hash_map<std::string_view, int> suffixes;
  for (int i = 0; i < size; ++i) {
    const std::string& name = functions[i]->name();
    while (names[i].empty()) claim(i, Cat(name, '_', ++suffixes[name]));
  }
  return names;
}

}  // namespace

absl::StatusOr<std::vector<GraphFunctionPtr>> LibraryFromProto(
    FunctionDefs messages, const FunctionLookup& lookup) {
  absl::flat_hash_map<std::string, int> positions;
  for (int i = 0; i < messages.size(); ++i) {
    positions.try_emplace(messages[i].signature().name(), i);
  }
  std::vector<GraphFunctionPtr> functions(messages.size());
  CyclicLibrary cyclic;
  std::vector<bool> leads_to_cycle(messages.size());
  int reading = 0;
  const FunctionLookup find = [&](std::string_view name) {
    const auto found = positions.find(std::string(name));
    if (found == positions.end()) return lookup ? lookup(name) : nullptr;
    // Only a caller of this function is still to be read.
    const bool is_head = functions[found->second] == nullptr;
    if (is_head) cyclic.heads.try_emplace(found->first);
    if (is_head || leads_to_cycle[found->second])
      leads_to_cycle[reading] = true;
    return functions[found->second];
  };
  std::vector<bool> entered(messages.size());
  const auto enter = [&](int i,
                         std::vector<int>& callees) -> absl::StatusOr<bool> {
    if (entered[i]) return false;
    entered[i] = true;
    std::vector<std::string> names;
    for (const proto::NodeDef& node : messages[i].node_def()) {
      names.push_back(node.op());
      AppendNames(node.attr(), names);
    }
    for (const std::string& name : names) {
      const auto found = positions.find(name);
      if (found != positions.end()) callees.push_back(found->second);
    }
    return true;
  };
  const auto finish = [&](int i) -> absl::Status {
    reading = i;
    UNIFIED_ASSIGN_OR_RETURN(functions[i],
                             FunctionFromProto(std::move(messages[i]), find));
    if (leads_to_cycle[i]) cyclic.members.push_back(functions[i]);
    return absl::OkStatus();
  };
  std::vector<GraphFunctionPtr> distinct;
  FunctionClasses classes;
  for (int i = 0; i < messages.size(); ++i) {
    UNIFIED_RETURN_IF_ERROR(VisitChildrenFirst(i, enter, finish));
    const GraphFunctionPtr& first = functions[positions[functions[i]->name()]];
    if (first == functions[i]) {
      distinct.push_back(first);
    } else if (!classes.AreSame(*first, *functions[i])) {
      return InvalidArgument("the library has different functions named ",
                             Quoted(first->name()));
    }
  }
  for (auto& [name, head] : cyclic.heads) head = functions[positions[name]];
  CyclicLibrary::Tie(std::move(cyclic), distinct);
  return distinct;
}

FunctionLookup LookupIn(absl::Span<const GraphFunctionPtr> functions,
                        FunctionLookup fallback) {
  absl::flat_hash_map<std::string_view, GraphFunctionPtr> by_name;
  for (const auto& function : functions) {
    by_name.try_emplace(function->name(), function);
  }
  return [by_name = std::move(by_name),
          fallback = std::move(fallback)](std::string_view name) {
    const auto found = by_name.find(name);
    if (found != by_name.end()) return found->second;
    return fallback ? fallback(name) : nullptr;
  };
}

absl::Status FunctionClasses::Add(const GraphFunction& function) {
  // Owned callees form no cycle, and the heads of cycles wait for their turn.
  std::vector<const GraphFunction*> roots = {&function};
  const auto enter =
      [&](const GraphFunction* caller,
          std::vector<const GraphFunction*>& owned) -> absl::StatusOr<bool> {
    if (class_of_.contains(caller)) return false;
    Callees callees;
    UNIFIED_RETURN_IF_ERROR(callees.Add(caller->graph()));
    UNIFIED_RETURN_IF_ERROR(callees.Add(caller->body().attrs));
    for (const std::string_view name : callees.by_name) {
      if (const GraphFunctionPtr head = FindCycleHead(*caller, name)) {
        roots.push_back(head.get());
      }
    }
    owned = std::move(callees.owned);
    return true;
  };
  const auto finish = [&](const GraphFunction* f) { return Classify(*f); };
  while (!roots.empty()) {
    const GraphFunction* root = roots.back();
    roots.pop_back();
    UNIFIED_RETURN_IF_ERROR(VisitChildrenFirst(root, enter, finish));
  }
  return absl::OkStatus();
}

absl::Status FunctionClasses::AddCalleesOf(const Graph& graph) {
  Callees callees;
  UNIFIED_RETURN_IF_ERROR(callees.Add(graph));
  for (const GraphFunction* callee : callees.owned) {
    UNIFIED_RETURN_IF_ERROR(Add(*callee));
  }
  return absl::OkStatus();
}

bool FunctionClasses::AreSame(const GraphFunction& a, const GraphFunction& b) {
  if (&a == &b) return true;
  return a.name() == b.name() && a.graph().size() == b.graph().size() &&
         std::ranges::equal(a.captures(), b.captures(), {}, &Handle::get,
                            &Handle::get) &&
         Add(a).ok() && Add(b).ok() && ClassOf(a) == ClassOf(b);
}

absl::Status FunctionClasses::Classify(const GraphFunction& function) {
  const int new_class = static_cast<int>(representatives_.size());
  int found = new_class;
  const auto [entry, is_first] =
      by_name_.try_emplace(function.name(), &function);
  if (!is_first) {
    if (const GraphFunction* first = std::exchange(entry->second, nullptr)) {
      UNIFIED_RETURN_IF_ERROR(
          ClassByDefinition(*first, ClassOf(*first)).status());
    }
    UNIFIED_ASSIGN_OR_RETURN(found, ClassByDefinition(function, new_class));
  }
  class_of_[&function] = found;
  if (found == new_class) representatives_.push_back(&function);
  return absl::OkStatus();
}

absl::StatusOr<int> FunctionClasses::ClassByDefinition(
    const GraphFunction& function, int new_class) {
  proto::FunctionDef message;
  UNIFIED_RETURN_IF_ERROR(FunctionToProto(
      function.body(), message, [&](const AbstractFunction& callee) {
        return '\0' + std::to_string(ClassOf(callee));  // Like no real name.
      }));
  UNIFIED_ASSIGN_OR_RETURN(std::string bytes, SerializeMessage(message));
  return by_definition_.try_emplace(std::move(bytes), new_class).first->second;
}

absl::StatusOr<FunctionNamer> LibraryToProto(
    absl::Span<const GraphFunctionPtr> functions, const Graph& graph,
    FunctionDefs& messages) {
  const auto classes = std::make_shared<FunctionClasses>();
  for (const GraphFunctionPtr& function : functions) {
    UNIFIED_RETURN_IF_ERROR(classes->Add(*function));
  }
  UNIFIED_RETURN_IF_ERROR(classes->AddCalleesOf(graph));
  ConstantsSize constants;
  constants.Add(graph);
  for (const GraphFunction* function : classes->representatives()) {
    constants.Add(function->graph());
  }
  UNIFIED_RETURN_IF_ERROR(constants.Check("GraphDef"));
  UNIFIED_ASSIGN_OR_RETURN(std::vector<std::string> names,
                           ChooseNames(*classes, functions));
  FunctionNamer namer =
      [classes, names = std::move(names)](const AbstractFunction& function) {
        return names[classes->ClassOf(function)];
      };
  for (const GraphFunction* function : classes->representatives()) {
    proto::FunctionDef& message = *messages.Add();
    UNIFIED_RETURN_IF_ERROR(FunctionToProto(function->body(), message, namer));
    message.mutable_signature()->set_name(namer(*function));
  }
  return namer;
}

}  // namespace unified
