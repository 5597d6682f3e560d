#include "tests/safety/large_graphs.h"

#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/status.h"
#include "formats/model_export.h"
#include "formats/model_summary.h"
#include "unified_api/autodiff.h"
#include "unified_api/control_flow.h"
#include "unified_api/ops.h"
#include "unified_api/runtime.h"
#include "unified_api/saved_model.h"
#include "unified_api/trace.h"
#include "unified_api/variable.h"

namespace unified {
namespace large {

using Tensors = std::vector<Tensor>;

std::vector<Spec> Scalars(size_t count) { return {count, Spec{kDouble, {}}}; }

// As the outputs of one node.
Tensors Copies(const Tensor& x, int size) {
  return Unstack(BroadcastTo(x, {size}));
}

Function Chain(int size) {
  const auto body = [&](const Tensor& x) {
    Tensor y = x;
    for (int i = 1; i < size; ++i) y += x;
    return y;
  };
  return Trace("chain", body, Scalars(1));
}

Function WideAddN(int size) {
  const auto body = [&](const Tensor& x) { return AddN(Copies(x, size)); };
  return Trace("add_n", body, Scalars(1));
}

Function WideConcat(int size) {
  const auto body = [&](const Tensor& x) {
    return Sum(Concat(Split(BroadcastTo(x, {size}), size)));
  };
  return Trace("concat", body, Scalars(1));
}

Function WidePack(int size) {
  const auto body = [&](const Tensor& x) {
    return Sum(Stack(Copies(x, size)));
  };
  return Trace("pack", body, Scalars(1));
}

Function WideIdentityN(int size) {
  const auto body = [&](const Tensor& x) {
    return Sum(Stack(IdentityN(Copies(x, size))));
  };
  return Trace("identity_n", body, Scalars(1));
}

// Each row adds a part to a sparse gradient.
Function Rows(int size) {
  const auto body = [&](const Tensor& x) {
    const Tensor all = BroadcastTo(x, {size});
    Tensors rows;
    for (int i = 0; i < size; ++i) rows.push_back(all[i]);
    return AddN(rows);
  };
  return Trace("rows", body, Scalars(1));
}

Function Parameters(int size) {
  const auto body = [](const Tensors& all) { return all; };
  return Trace("parameters", body, Scalars(size));
}

// Only a file can give a node many.
Function ControlInputs(int size) {
  const auto times = [&](const Tensor& x) { return x * size; };
  std::string text = Trace("times", times, Scalars(1))
                         .ToGraphDef({.encoding = Encoding::kText});
  std::string waits;
  for (int i = 0; i < size; ++i) {
    text += Cat("node { name: 'n", i, "' op: 'NoOp' }\n");
    waits += Cat("input: '^n", i, "' ");
  }
  return Function::FromGraphDef(Cat(
      text, "node { name: 'last' op: 'Identity' input: 'output' ", waits, "}"));
}

Function LoopValues(int size) {
  const auto turn = [](const Tensor& count, Tensors values) {
    for (Tensor& value : values) value = -value;
    return std::pair(count + 1, std::move(values));
  };
  const auto body = [&](const Tensor& x) {
    return AddN(
        While([](const Tensor& count, const Tensors&) { return count < 2; },
              turn, std::pair(Constant(0), Copies(x, size)))
            .second);
  };
  return Trace("loop", body, Scalars(1));
}

Function Calls(int size) {
  const auto add = [](const Tensor& a, const Tensor& b) { return a + b; };
  const auto body = [&](const Tensor& x) {
    Tensor y = x;
    for (int i = 1; i < size; ++i) {
      y = Trace(Cat("f", i), add, Scalars(2))(y, x);
    }
    return y;
  };
  return Trace("calls", body, Scalars(1));
}

Function Branches(int size) {
  const auto body = [&](const Tensor& x) {
    const Tensor holds = x > 0;
    Tensor y = x;
    for (int i = 1; i < size; ++i) {
      y = Cond(holds, [&] { return y + x; }, [&] { return y; });
    }
    return y;
  };
  return Trace("branches", body, Scalars(1));
}

// Each level calls `first`, and then the next level.
Function Nest(int size, absl::FunctionRef<void()> first) {
  Function inner = Trace("f0", [](const Tensor& x) { return x; }, Scalars(1));
  const auto body = [&](const Tensor& x) {
    first();
    return Tensor(inner(x)) + x;
  };
  for (int i = 1; i < size; ++i) inner = Trace(Cat("f", i), body, Scalars(1));
  return inner;
}

Function NestedCalls(int size) {
  return Nest(size, [] {});
}

Function NestedEffects(int size) {
  const Variable count("count", Constant(0));
  return Nest(size, [&] { count += 1; });
}

// The tracer asks of each call whether a string may be a path.
Function NestedStrings(int size) {
  const std::vector<Spec> inputs = {{kDouble, {}}, {kString, {}}};
  Function inner = Trace(
      "f0", [](const Tensor& x, const Tensor& /*text*/) { return x; }, inputs);
  const auto body = [&](const Tensor& x, const Tensor& text) {
    return Tensor(inner(x, text)) + x;
  };
  for (int i = 1; i < size; ++i) inner = Trace(Cat("f", i), body, inputs);
  const auto outer = [&](const Tensor& x) { return inner(x, Constant("a")); };
  return Trace("outer", outer, Scalars(1));
}

// Each term's shape depends on the term before, and all live to the end.
Function Segments(int size) {
  const auto body = [&](const Tensor& x) {
    Tensors terms = {x};
    while (std::ssize(terms) < size) {
      const Tensor one = Reshape(Cast(terms.back(), kInt32), {1});
      terms.push_back(Sum(Fill(one, x)));
    }
    return AddN(terms);
  };
  return Trace("segments", body, Scalars(1));
}

Tensors OnesFor(const Function& function) {
  return {function.inputs().size(), Constant(1.0, kDouble)};
}

double Total(const Tensors& scalars) {
  double total = 0;
  for (const Tensor& scalar : scalars) total += scalar.item<double>();
  return total;
}

double Run(const Function& function) {
  return Total(function.Call(OnesFor(function)));
}

Tensors GradientsOf(const Function& function, const Tensors& arguments) {
  const auto loss = [&](const Tensors& all) {
    return AddN(Tensors(function.Call(all)));
  };
  Tensors dense;
  for (const Gradient& gradient : Grad(loss)(arguments)) {
    dense.push_back(gradient.Dense());
  }
  return dense;
}

}  // namespace large

absl::Span<const LargeGraph> LargeGraphs() {
  static constexpr auto kGraphs = std::to_array<LargeGraph>({
      {"chain", 1'000'000, 2'500, large::Chain},
      {"add_n", 100'000, 100, large::WideAddN},
      {"concat", 100'000, 100, large::WideConcat},
      {"pack", 100'000, 100, large::WidePack},
      {"identity_n", 100'000, 100, large::WideIdentityN},
      {"rows", 100'000, 100, large::Rows},
      {"parameters", 100'000, 100, large::Parameters},
      {"control_inputs", 100'000, 100, large::ControlInputs},
      {"loop_values", 100'000, 100, large::LoopValues},
      {"calls", 10'000, 100, large::Calls},
      {"nested_calls", 10'000, 1'000, large::NestedCalls},
      {"nested_effects", 10'000, 300, large::NestedEffects},
      {"nested_strings", 10'000, 100, large::NestedStrings},
      {"branches", 10'000, 100, large::Branches},
      {"segments", 10'000, 200, large::Segments},
  });
  return kGraphs;
}

void TakeThroughLife(const LargeGraph& graph, int size,
                     StageObserver observer) {
  {
    const Runtime runtime({.threads = 1});
    const Function traced = graph.make(size);
    observer("trace", {});
    const std::string bytes = traced.ToGraphDef();
    observer("export", {});
    const Function imported = Function::FromGraphDef(bytes);
    observer("import", {});
    observer("run", large::Run(imported));
    const Function gradient = Trace(
        "gradient",
        [&](const large::Tensors& all) {
          return large::GradientsOf(imported, all);
        },
        large::Scalars(imported.inputs().size()));
    observer("gradient", {});
    observer("run it", large::Run(gradient));
    observer("eager tape",
             large::Total(large::GradientsOf(traced, large::OnesFor(traced))));
  }
  observer("destroy", {});
}

void TakeThroughFormats(const LargeGraph& graph, int size,
                        const std::string& folder, StageObserver observer) {
  const Runtime runtime({.threads = 1});
  const Function traced = graph.make(size);
  observer("trace", {});
  const std::string path = folder + "/graph.pbtxt";
  traced.Save(path);
  observer("to text", {});
  Summarize({path});
  observer("inspect", {});
  ExportModel({path}, {.destination = folder + "/graph.dot"});
  observer("draw", {});
  Save(folder + "/model", {{"serve", traced}});
  observer("save", {});
  const Function loaded = Load(folder + "/model").signature();
  observer("load", {});
  std::vector<std::pair<std::string, Tensor>> arguments;
  for (const Spec& input : loaded.inputs()) {
    arguments.emplace_back(input.name, Constant(1.0, kDouble));
  }
  observer("run", large::Total(loaded.CallByName(arguments)));
}

}  // namespace unified
