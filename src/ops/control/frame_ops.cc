// The ops from which TensorFlow 1 builds branches and loops.

#include <string_view>
#include <utility>

#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/shapes.h"
#include "core/status.h"
#include "ops/int_inputs.h"
#include "ops/old_ops.h"

namespace unified {
namespace {

absl::Status PassesOn(ShapeContext& c) {
  for (int i = 0; i < c.num_outputs(); ++i) {
    const DType dtype = c.output(i).dtype;
    c.output(i) = c.input(0);
    c.output(i).dtype = dtype;
  }
  return absl::OkStatus();
}

absl::Status SwitchShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 1, "the selector"));
  return PassesOn(c);
}

absl::Status MergeOpShapes(ShapeContext& c) {
  Shape shape = c.shape(0);
  for (int i = 1; i < c.num_inputs(); ++i) {
    shape = WidenShapes(shape, c.shape(i));
  }
  c.set_output(0, std::move(shape));
  c.set_output(1, {});
  return absl::OkStatus();
}

// The names of the ops for plain tensors, or of those for references.
struct Names {
  std::string_view type, choose, merge, enter, exit, next;
};

// `twins` has empty names for the ops that have none.
void AddFrameOps(OpRegistry& ops, const Names& names, const Names& twins) {
  const auto arg = [&](std::string_view name) { return Cat(name, names.type); };
  OldOp(ops.Add(names.choose, "Passes its input to one of two branches."),
        twins.choose)
      .Attrs({"T: type"})
      .Inputs({arg("data: "), "pred: bool"})
      .Outputs({arg("output_false: "), arg("output_true: ")})
      .Shapes(SwitchShapes);
  OldOp(ops.Add(names.merge, "The input that has a value, and its position."),
        twins.merge)
      .Attrs({"T: type", "N: int >= 1"})
      .Inputs({arg("inputs: N * ")})
      .Outputs({arg("output: "), "value_index: int32"})
      .Shapes(MergeOpShapes);
  const auto add_gate = [&](OpBuilder op, std::string_view twin) {
    return OldOp(op, twin)
        .Attrs({"T: type"})
        .Inputs({arg("data: ")})
        .Outputs({arg("output: ")})
        .Shapes(PassesOn);
  };
  add_gate(ops.Add(names.enter, "Passes its input into a loop."), twins.enter)
      .Attrs({"frame_name: string", "is_constant: bool = false",
              "parallel_iterations: int = 10"});
  add_gate(ops.Add(names.exit, "Passes its input out of a loop."), twins.exit);
  add_gate(ops.Add(names.next, "Passes its input to a loop's next turn."),
           twins.next);
}

const OpFamily kFrameOps([](OpRegistry& ops) {
  const Names plain{"T", "Switch", "Merge", "Enter", "Exit", "NextIteration"};
  AddFrameOps(ops, plain, {});
  AddFrameOps(ops,
              {"Ref(T)", "RefSwitch", "RefMerge", "RefEnter", "RefExit",
               "RefNextIteration"},
              plain);
  OldOp(ops.Add("RefIdentity", "The reference that it is given."), "Identity")
      .Attrs({"T: type"})
      .Inputs({"input: Ref(T)"})
      .Outputs({"output: Ref(T)"})
      .Shapes(PassesOn);
  OldOp(ops.Add("_SwitchN",
                "Passes its input to the branch at an index, or the last."))
      .Attrs({"num_outs: int >= 1", "T: type"})
      .Inputs({"data: T", "output_index: int32"})
      .Outputs({"outputs: num_outs * T"})
      .Shapes(SwitchShapes);
  OldOp(ops.Add("LoopCond", "Marks the condition of a loop."))
      .Inputs({"input: bool"})
      .Outputs({"output: bool"})
      .Shapes([](ShapeContext& c) {
        c.set_output(0, {});
        return CheckScalar(c, 0, "the condition");
      });
  OldOp(ops.Add("ControlTrigger",
                "A NoOp that also runs after a branch that was not taken."));
});

}  // namespace
}  // namespace unified
