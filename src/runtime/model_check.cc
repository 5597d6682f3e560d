#include "runtime/model_check.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <memory>
#include <set>
#include <utility>

#include "autodiff/replay.h"
#include "core/dtypes.h"
#include "core/file_access.h"
#include "core/status.h"
#include "graph/body_copier.h"
#include "runtime/captured_variables.h"
#include "unified_api/casting.h"
#include "unified_api/scopes.h"
#include "unified_api/testing.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;

bool HasNan(const Tensor& tensor) {
  bool found = false;
  VisitDType(tensor.dtype(), [&]<typename T>(std::type_identity<T>) {
    if constexpr (IsFloating(kDTypeOf<T>) || IsComplex(kDTypeOf<T>)) {
      found = std::ranges::any_of(tensor.array().values<T>(), [](const T& x) {
        if constexpr (IsComplex(kDTypeOf<T>)) {
          return std::isnan(x.real()) || std::isnan(x.imag());
        } else {
          return std::isnan(static_cast<float>(x));
        }
      });
    }
  });
  return found;
}

// Whether a second run may differ although the variables are put back: it draws
// random numbers with a state of its own, or uses tables or files.
bool HasHiddenState(const GraphFunction& function) {
  std::vector<const GraphFunction*> pending = {&function};
  std::set<const GraphFunction*> seen;
  while (!pending.empty()) {
    const Graph& graph = pending.back()->graph();
    pending.pop_back();
    for (const auto& node : graph.nodes()) {
      const std::string& op = node->op();
      if (node->is_stateful() &&
          (node->attrs().Find("seed") != nullptr ||
           node->attrs().Find(kLoadedFromAttr) != nullptr ||
           op.starts_with("Mutable") || op.starts_with("LookupTableInsert") ||
           op.starts_with("LookupTableRemove"))) {
        return true;
      }
      const auto visit = [&](const AbstractFunction* held) {
        const auto* inner = dyn_cast_or_null<GraphFunction>(held);
        if (inner != nullptr && seen.insert(inner).second)
          pending.push_back(inner);
      };
      visit(node->extras().callee.get());
      for (const auto& [name, value] : node->attrs()) {
        for (const FunctionAttr& attr : value.functions())
          visit(attr.function.get());
      }
    }
  }
  return false;
}

// What every node of a flattened function gives when run by itself.
class Recording {
 public:
  Recording(GraphFunctionPtr flat, Tensors arguments, AbstractContext& context)
      : flat_(std::move(flat)),
        body_(flat_->body()),
        values_(body_.graph.size()),
        is_parameter_(body_.graph.size()) {
    HandleList handles;
    for (const Tensor& argument : arguments)
      handles.push_back(argument.handle());
    const FedPaths fed(handles);
    for (const Handle& capture : body_.captures)
      arguments.emplace_back(capture);
    for (size_t i = 0; i < arguments.size(); ++i) {
      values_[body_.parameters[i]->id()] = {arguments[i]};
      is_parameter_[body_.parameters[i]->id()] = true;
    }
    const ContextScope scope(context);
    int next = 0;
    const absl::Status status = Try([&] {
      Replay(*flat_, arguments,
             [&](const Node& node, const HandleList& outputs) {
               for (const Handle& output : outputs)
                 values_[node.id()].emplace_back(output);
               next = node.id() + 1;
             });
    });
    if (status.ok()) return;
    while (next < size() && is_parameter_[next]) ++next;
    throw Error(
        next == size()
            ? status
            : Annotate(status,
                       Cat("node ", Quoted(body_.graph.node(next)->name()))));
  }

  int size() const { return body_.graph.size(); }
  const Tensor& at(const Port& port) const {
    return values_[port.node->id()][port.index];
  }

  // Constants and arguments may hold NaN on purpose, to mark what is missing.
  // So they count only if no op makes one, and a result has one.
  std::string FirstNan() const {
    const bool reaches_results = std::ranges::any_of(
        body_.results,
        [&](const auto& result) { return HasNan(at(result.port)); });
    std::string given;
    for (const auto& node : body_.graph.nodes()) {
      if (std::ranges::none_of(values_[node->id()], HasNan) ||
          std::ranges::any_of(node->inputs(),
                              [&](const Port& in) { return HasNan(at(in)); })) {
        continue;
      }
      const bool is_input = is_parameter_[node->id()];
      if (!is_input && node->op() != "Const") {
        return Cat(Describe(*node), " makes the first NaN",
                   reaches_results ? "" : ", though no output has one",
                   ListInputs(*node));
      }
      if (given.empty() && reaches_results) {
        given = Cat(is_input ? "the input " : "the constant ",
                    Quoted(node->name()), " holds the first NaN");
      }
    }
    return given;
  }

  absl::Status CheckResults(const Tensors& results) const {
    for (size_t i = 0; i < results.size(); ++i) {
      UNIFIED_RETURN_IF_ERROR(
          Annotate(CheckIdentical(results[i], at(body_.results[i].port)),
                   Cat("output ", Quoted(body_.results[i].name))));
    }
    return absl::OkStatus();
  }

  // Plans ever longer beginnings of the graph. To fetch every value instead
  // would keep the planner from fusing any.
  std::string FirstDifference() const {
    int agreeing = 0;
    int differing = size();
    absl::Status fault = CheckFirst(differing);
    if (fault.ok()) return "";
    while (differing - agreeing > 1) {
      const int middle = (agreeing + differing) / 2;
      if (absl::Status status = CheckFirst(middle); status.ok()) {
        agreeing = middle;
      } else {
        differing = middle;
        fault = std::move(status);
      }
    }
    return Cat(Describe(*body_.graph.node(agreeing)),
               " is the first to differ in the plan: ", fault.message());
  }

 private:
  static std::string Describe(const Node& node) {
    return Cat("node ", Quoted(node.name()), " (", node.op(), ")");
  }

  std::string ListInputs(const Node& node) const {
    constexpr size_t kMostShown = 4;
    std::string text;
    for (const Port& input :
         absl::MakeSpan(node.inputs()).subspan(0, kMostShown)) {
      text += Cat("\n  input ", Quoted(input.name()), ": ", at(input).array());
    }
    return text;
  }

  // Runs the first `count` nodes as a plan, with the recorded values in place
  // of the stateful ones, and compares all that the rest of the function reads.
  absl::Status CheckFirst(int count) const {
    FunctionBody part = {.name = body_.name};
    BodyCopier copier(body_.graph, part.graph);
    Tensors arguments;
    Tensors wanted;
    std::set<std::pair<int, int>> fetched;
    const auto fetch = [&](const Port& port) {
      if (port.node->id() >= count ||
          !fetched.emplace(port.node->id(), port.index).second)
        return;
      part.results.push_back({Cat("result_", wanted.size()), copier.Map(port)});
      wanted.push_back(at(port));
    };
    for (const auto& node : body_.graph.nodes()) {
      if (node->id() >= count) {
        std::ranges::for_each(node->inputs(), fetch);
      } else if (node->is_stateful() || is_parameter_[node->id()]) {
        copier.ReplaceControl(*node, nullptr);
        for (int i = 0; const Tensor& value : values_[node->id()]) {
          part.parameters.push_back(OrThrow(part.graph.AddPlaceholder(
              part.graph.UniqueName("given"), value.dtype(), value.shape())));
          arguments.push_back(value);
          copier.Replace({node.get(), i++}, {part.parameters.back()});
        }
      } else {
        copier.Copy(*node);
      }
    }
    for (const auto& result : body_.results) fetch(result.port);
    const Function plan(std::make_shared<const GraphFunction>(std::move(part)));
    return Try([&] {
      for (size_t i = 0; const Tensor& result : plan.Call(arguments, {})) {
        OrThrow(CheckIdentical(result, wanted[i++]));
      }
    });
  }

  GraphFunctionPtr flat_;
  const FunctionBody& body_;
  // By a node's id.
  std::vector<Tensors> values_;
  std::vector<bool> is_parameter_;
};

}  // namespace

CheckReport CheckFunction(const Function& function, const Tensors& arguments,
                          AbstractContext& reference) {
  const GraphFunctionPtr flat =
      Flattened({.function = function.get()}, CurrentContext());
  // The planner's error lists all the ops that are missing.
  if (std::ranges::any_of(flat->graph().nodes(), [](const auto& node) {
        return node->record() == nullptr;
      })) {
    function.Call(arguments, {});
  }
  const CapturedVariables variables(function);
  const std::vector<Array> before = variables.Values();
  const Recording recording(flat, arguments, reference);
  const std::vector<Array> after = variables.Values();
  CheckReport report = {
      .nodes =
          recording.size() - static_cast<int>(flat->body().parameters.size()),
      .nan = recording.FirstNan()};

  variables.Set(before);
  const absl::Status status = Try([&] {
    OrThrow(recording.CheckResults(function.Call(arguments, {})));
    OrThrow(variables.CheckHold(after));
  });
  if (status.ok()) return report;
  report.difference = recording.FirstDifference();
  if (!report.difference.empty()) return report;
  report.reused_effects = HasHiddenState(*flat);
  if (!report.reused_effects) {
    report.difference = Cat("the plan differs, in or after a stateful node: ",
                            status.message());
  }
  return report;
}

}  // namespace unified
