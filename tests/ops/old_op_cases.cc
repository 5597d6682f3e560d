// TensorFlow 1's frames, stacks, TensorArrays and reference variables.

#include <string>
#include <vector>

#include "core/op_record.h"
#include "gtest/gtest.h"
#include "ops/old_ops.h"
#include "tests/ops/graph_case.h"
#include "unified_api/variable.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;

template <typename... Numbers>
Tensors Scalars(Numbers... numbers) {
  return {Constant(numbers)...};
}

OP_CASE(Frames, Branch) {
  const Lines lines = {InputLine("x"),
                       InputLine("p", kBool),
                       {"s", "Switch", {"x", "p"}},
                       {"neg", "Neg", {"s:1"}},
                       {"m", "Merge", {"neg", "s"}},
                       {"t", "ControlTrigger", {"^neg"}},
                       {"y", "Identity", {"m", "^t"}}};
  const auto model = GraphModel(lines, {"y", "m:1"});
  Given({Constant(3), Constant(true)}, model).GivesAll(Scalars(-3, 0));
  Given({Constant(3), Constant(false)}, model).GivesAll(Scalars(3, 1));
  Given({Constant(3), Constant(false)}, GraphModel(lines, {"neg"}))
      .Fails({"'neg'", "does not have a value"});
}

OP_CASE(Frames, BranchByIndex) {
  const auto model =
      GraphModel({InputLine("i"),
                  {"s", "_SwitchN", {"i", "i"}, {{"num_outs", 3}}},
                  {"neg", "Neg", {"s:1"}},
                  {"square", "Square", {"s:2"}},
                  {"m", "Merge", {"s", "neg", "square"}}},
                 {"m"});
  Given({Constant(1)}, model).Gives(-1);
  Given({Constant(-5)}, model).Gives(25);
}

OP_CASE(Frames, LoopWithAReferenceAsItsVariable) {
  Lines lines =
      CountingLoop() + Lines{VariableLine("v"),
                             {"init", "Assign", {"v", "zero"}},
                             {"add", "AssignAdd", {"r/body", "i/body"}}};
  AddLoopVariable(lines, "r", "init", "add", "Ref");
  const auto model = GraphModel(lines, {"i/exit", "r/exit"});
  Given({Constant(5)}, model).GivesAll(Scalars(5, 10));
  Given({Constant(0)}, model).GivesAll(Scalars(0, 0));
}

OP_CASE(Stacks, GiveTheNewestFirst) {
  const AttrMap ints = {{"elem_type", kInt32}};
  for (const std::string version : {"", "V2"}) {
    Lines lines = {InputLine("x"),
                   ConstLine("two", Constant(2)),
                   {"s", "Stack" + version, {}, ints},
                   {"a", "StackPush" + version, {"s", "x"}},
                   {"b", "StackPush" + version, {"s", "two", "^a"}},
                   {"c", "StackPop" + version, {"s", "^b"}, ints},
                   {"d", "StackPop" + version, {"s", "^c"}, ints},
                   {"close", "StackClose" + version, {"s", "^d"}},
                   {"y", "Identity", {"d", "^close"}},
                   {"empty", "StackPop" + version, {"s", "^d"}, ints}};
    if (!version.empty()) lines[2].inputs = {"two"};
    Given({Constant(7)}, GraphModel(lines, {"c", "y"})).GivesAll(Scalars(2, 7));
    Given({Constant(7)}, GraphModel(lines, {"empty"})).Fails({"empty"});
  }
}

// An array "a" of two items, with the flow "flow".
Lines ArrayLines(const std::string& version) {
  return {InputLine("x"),
          ConstLine("zero", Constant(0)),
          ConstLine("two", Constant(2)),
          ConstLine("order", Constant({1, 0})),
          ConstLine("lengths", Constant({0, 2}, kInt64)),
          {"a", "TensorArray" + version, {"two"}, {{"dtype", kInt32}}},
          version == "V2" ? ConstLine("flow", Constant(0.0f))
                          : Line{"flow", "Identity", {"a:1"}}};
}

// V2 stays a resource, and V3 becomes a list unless it is closed.
OP_CASE(TensorArrays, HoldItems) {
  const AttrMap ints = {{"dtype", kInt32}};
  for (const std::string v : {"V2", "V3"}) {
    const auto op = [&](const char* verb) {
      return Cat("TensorArray", verb, v);
    };
    const Lines lines =
        ArrayLines(v) +
        Lines{{"write", op("Write"), {"a", "zero", "x", "flow"}},
              {"read", op("Read"), {"a", "zero", "write"}, ints},
              {"again", op("Read"), {"a", "zero", "write", "^read"}, ints},
              {"beyond", op("Read"), {"a", "two", "write"}, ints},
              {"size", op("Size"), {"a", "write"}},
              {"scatter", op("Scatter"), {"a", "order", "x", "flow"}},
              {"first", op("Read"), {"a", "zero", "scatter"}, ints},
              {"gather", op("Gather"), {"a", "order", "scatter"}, ints},
              {"split", op("Split"), {"a", "x", "lengths", "flow"}},
              {"concat", op("Concat"), {"a", "split"}, ints},
              {"close", op("Close"), {"a", "^write"}},
              {"closed", op("Size"), {"a", "write", "^close"}}};
    const Tensor x = Constant({5, 6});
    Given({x}, GraphModel(lines, {"read", "size"})).GivesAll({x, Constant(2)});
    Given({x}, GraphModel(lines, {"first"})).Gives(6);
    Given({x}, GraphModel(lines, {"gather"})).Gives(x);
    Given({x}, GraphModel(lines, {"concat", "concat:1"}))
        .GivesAll({x, Constant({0, 2}, kInt64)});
    Given({x}, GraphModel(lines, {"again"})).Fails({"clear_after_read"});
    Given({x}, GraphModel(lines, {"beyond"})).Fails({"index 2"});
    Given({x}, GraphModel(lines, {"closed"})).Fails({"has been closed"});
  }
}

OP_CASE(TensorArrays, SumGradients) {
  const AttrMap ints = {{"dtype", kInt32}};
  const AttrMap source = {{"source", "gradients"}};
  for (const std::string v : {"V2", "V3"}) {
    const Lines lines =
        ArrayLines(v) +
        Lines{
            {"all", "TensorArrayScatter" + v, {"a", "order", "order", "flow"}},
            {"g", "TensorArrayGrad" + v, {"a", "all"}, source},
            {"same", "TensorArrayGrad" + v, {"a", "all"}, source},
            {"w", "TensorArrayWrite" + v, {"g", "zero", "x", "all"}},
            {"w2", "TensorArrayWrite" + v, {"same", "zero", "two", "w"}},
            {"y", "TensorArrayGather" + v, {"g", "order", "w2"}, ints}};
    Given({Constant(5)}, GraphModel(lines, {"y"})).Gives({0, 7});
  }
  const Lines wider = {
      {"w", "TensorArrayWriteV3", {"a", "zero", "x", "flow"}},
      ConstLine("leading", Constant({3})),
      {"g", "TensorArrayGradWithShape", {"a", "w", "leading"}, source},
      {"y", "TensorArrayReadV3", {"g", "zero", "g:1"}, ints}};
  Given({Constant(5)}, GraphModel(ArrayLines("V3") + wider, {"y"}))
      .Gives({0, 0, 0});
}

OP_CASE(RefVariables, AreMadeAndCounted) {
  const AttrMap scalar = {{"dtype", kInt32}, {"shape", Shape()}};
  const Lines lines = {
      InputLine("x"),
      {"v", "Variable", {}, scalar},
      {"init", "Assign", {"v", "x"}},
      {"count", "CountUpTo", {"init"}, {{"limit", 3}}},
      {"t", "TemporaryVariable", {}, scalar},
      {"fresh", "IsVariableInitialized", {"t"}},
      {"set", "Assign", {"t", "x", "^fresh"}},
      {"sub", "AssignSub", {"set", "init", "^count"}},
      {"last", "DestroyTemporaryVariable", {"sub"}, {{"var_name", ""}}}};
  const auto model = GraphModel(lines, {"count", "v", "fresh", "last"});
  Given({Constant(2)}, model).GivesAll(Scalars(2, 3, false, -1));
  Given({Constant(3)}, model)
      .Fails({"limit of 3"}, absl::StatusCode::kOutOfRange);
  Given({Constant(2)}, [](const Tensor& x) {
    const Variable v(x);
    const Tensor old = RawOp("ResourceCountUpTo")
                           .Input(v.handle())
                           .Attr("limit", 3)
                           .Attr("T", kInt32)
                           .Run();
    return Tensors{old, v};
  }).GivesAll(Scalars(2, 3));
}

// The variables' values after the update `op`, which takes `inputs` for them.
Tensors AfterUpdate(const OpRecord& op, const Tensors& inputs) {
  RawOp call(op.name());
  std::vector<Variable> variables;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const bool is_handle = op.signature.inputs[i].dtype == kResource;
    call.Input(is_handle ? variables.emplace_back(inputs[i]).handle()
                         : inputs[i]);
  }
  call.RunAll();
  return {variables.begin(), variables.end()};
}

// Inputs for an update, whose indices are those of all rows.
Tensors UpdateInputs(const OpRecord& op) {
  Tensors inputs;
  for (const ArgSpec& arg : op.signature.inputs) {
    const std::string& name = arg.name;
    if (arg.dtype == kResource) {
      // They grow fast enough for a centred variance to be positive.
      const auto base = static_cast<double>(size_t{1} << (3 * inputs.size()));
      inputs.push_back(Constant({base + 1, base + 2}, kDouble));
    } else if (name == "grad" || name == "delta" || name == "updates" ||
               name == "value") {
      inputs.push_back(Constant({0.5, -1.0}, kDouble));
    } else if (name == "indices") {
      inputs.push_back(op.name().find("Nd") == name.npos
                           ? Constant({0, 1})
                           : Constant({{0}, {1}}));
    } else if (arg.type_attr == "Index") {
      inputs.push_back(Constant({name == "begin" ? 0 : name == "end" ? 2 : 1}));
    } else {
      inputs.push_back(Constant(name == "lr_power" ? -0.5 : 0.25, kDouble));
    }
  }
  return inputs;
}

OP_CASE(RefVariables, AreUpdatedAsResourcesAre) {
  for (const OpRecord* op : OpRegistry::Global().records()) {
    const OpRecord* twin = TwinOf(*op);
    if (twin == nullptr || !twin->signature.outputs.empty() ||
        op->signature.outputs.empty())
      continue;
    SCOPED_TRACE(op->name());
    Lines lines;
    Line update{"update", op->name()};
    std::vector<std::string> outputs;
    for (const ArgSpec& arg : twin->signature.inputs) {
      const bool is_index = arg.type_attr == "Index" || arg.name == "indices";
      lines.push_back(InputLine(arg.name + "/in", is_index ? kInt32 : kDouble));
      update.inputs.push_back(lines.back().name);
      if (arg.dtype != kResource) continue;
      lines.push_back(VariableLine(arg.name, kDouble));
      lines.push_back(
          {arg.name + "/set", "Assign", {arg.name, arg.name + "/in"}});
      update.inputs.back() = lines.back().name;
      outputs.push_back(outputs.empty() ? "update" : arg.name);
    }
    const Tensors inputs = UpdateInputs(*twin);
    const auto on_resources = [&](const Tensors& x) {
      return AfterUpdate(*twin, x);
    };
    const Tensors wanted = Given(inputs, on_resources).Results();
    Given(inputs, GraphModel(lines + Lines{update}, outputs)).GivesAll(wanted);
    if (!op->name().starts_with("Sparse")) continue;
    const OpRecord& dense =
        *OpRegistry::Global().Find("Resource" + op->name().substr(6));
    Given(inputs, on_resources)
        .GivesAll(AfterUpdate(dense, UpdateInputs(dense)));
  }
}

OP_CASE(Optimizers, OfTheFirstGeneration) {
  const auto check = [](const char* name, const Tensors& inputs,
                        double wanted) {
    const auto step = [&](const Tensors& x) {
      return AfterUpdate(*OpRegistry::Global().Find(name), x)[0];
    };
    Given(inputs, step).Within(1e-6).Gives(wanted);
  };
  check("ResourceApplyAdagrad", Scalars(1.0f, 16.0f, 0.5f, 3.0f),
        1 - 0.5 * 3 / 5);
  check("ResourceApplyProximalGradientDescent",
        Scalars(1.0f, 0.5f, 0.2f, 2.0f, 3.0f), -0.4 / 2);
  check("ResourceApplyProximalAdagrad",
        Scalars(1.0f, 16.0f, 0.5f, 1.0f, 2.0f, 3.0f), 0.6 / 1.2);
  check("ResourceApplyFtrl",
        Scalars(1.0f, 16.0f, 4.0f, 3.0f, 0.5f, 1.0f, 3.0f, -0.5f), -4.0 / 16);
}

}  // namespace
}  // namespace unified
