// Everything the library knows about an op, and the registry of all ops.

#ifndef UNIFIED_API_SRC_CORE_OP_RECORD_H_
#define UNIFIED_API_SRC_CORE_OP_RECORD_H_

#include <functional>
#include <initializer_list>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/op_signature.h"

namespace unified {

// Public headers mention it, and its name is one that users give their own.
namespace internal {
class Backward;
}  // namespace internal
using internal::Backward;

class KernelContext;
class Lowering;
class ShapeContext;

// Checks the inputs and gives the output shapes. It is the op's only validator,
// and serves both tracing (partial shapes) and execution (full ones).
using ShapeRule = std::function<absl::Status(ShapeContext&)>;
// Expresses the op in primitives, for inputs that the shape rule has accepted.
using LoweringRule = std::function<absl::Status(Lowering&)>;
// Computes the op on the host as one step, where no primitive serves.
using HostKernel = std::function<absl::Status(KernelContext&)>;

// Says something of an op from its attributes and what is known of its inputs.
using OpPredicate = std::function<bool(const ShapeContext&)>;

// Gives the gradients of an op's inputs from those of its outputs, as an
// expression in the current context. It throws Error; see expr/backward.h.
using GradientRule = std::function<void(Backward&)>;

// What a gradient rule reads of the op. Inputs that cannot have a gradient,
// such as axes and indices, are always kept.
struct GradientNeeds {
  struct Tensor {
    bool is_output;
    // Its position in the signature.
    int arg;
    // The input whose gradient alone needs it, or -1.
    int for_arg;
  };

  std::vector<Tensor> tensors = {};
  bool input_shapes = false;
};

struct OpRecord {
  const std::string& name() const { return signature.name; }

  OpSignature signature;
  // One sentence for users.
  std::string_view summary = {};
  ShapeRule shape_rule = {};
  // An op that can run has one of these. If it has both, the kernel serves for
  // inputs that are resources or variants.
  LoweringRule lowering = {};
  HostKernel kernel = {};
  // The positions in `signature.inputs` whose values, not only whose shapes,
  // decide the lowering or the output shapes: axes, sizes, permutations.
  std::vector<int> value_inputs = {};

  // Optional. Whether what a graph knows of the value inputs leaves only
  // offsets open, which the lowering can read at run time. One plan then serves
  // for all.
  OpPredicate runs_without_values = {};

  // Optional. Whether it may give a variable among its inputs another shape.
  OpPredicate reshapes_variables = {};

  // An op that has a rule, and so a gradient, is differentiable. An op that
  // `stops_gradient` counts as constant. Any other is an error to go through.
  GradientRule gradient = {};
  GradientNeeds gradient_needs = {};
  bool stops_gradient = false;
  // Whether a tape takes the only output for the only input. It is for ops that
  // come and go with what is known of the shapes: a sum of their own would
  // regroup that of their input.
  bool is_alias_on_tapes = false;

  // Whether an attribute is a function, or a list of them.
  bool takes_functions = false;
  // Whether a user registered it.
  bool is_custom = false;
};

// The flattened inputs whose values `record` reads under the complete `attrs`.
absl::InlinedVector<int, 4> FlatValueInputs(const OpRecord& record,
                                            const AttrMap& attrs);

// Fills in a record; see op_signature.h for the notation. A mistake in it is a
// fault of the library, which OpRegistry::status() reports.
class OpBuilder {
 public:
  using Specs = std::initializer_list<std::string_view>;

  OpBuilder(OpRecord& record, absl::Status& status)
      : record_(record), status_(status) {}

  // Attributes come first, since the arguments refer to them.
  OpBuilder& Attrs(Specs specs);
  OpBuilder& Inputs(Specs specs);
  OpBuilder& Outputs(Specs specs);
  // Names the inputs that go into OpRecord::value_inputs.
  OpBuilder& ReadsValuesOf(Specs input_names);
  OpBuilder& RunsWithoutValues(OpPredicate predicate);
  OpBuilder& ReshapesVariables(OpPredicate predicate);
  OpBuilder& Stateful();
  OpBuilder& Shapes(ShapeRule rule);
  OpBuilder& Lower(LoweringRule rule);
  OpBuilder& Kernel(HostKernel kernel);
  // `needs` names the inputs and outputs that `rule` reads: "y", or "y for x"
  // if only the gradient of input x does. "shapes" stands for those of the
  // inputs.
  OpBuilder& Gradient(Specs needs, GradientRule rule);
  OpBuilder& StopsGradient();
  OpBuilder& AliasOnTapes();

 private:
  void AddArgs(Specs specs, std::vector<ArgSpec>& args);
  void Fail(const absl::Status& status);

  OpRecord& record_;
  absl::Status& status_;
};

// The records of all ops. It is filled on first use, and users may add to it.
// Thread-safe.
class OpRegistry {
 public:
  static const OpRegistry& Global();

  // Adds an op; for the functions of OpFamily. `summary` must be a literal.
  OpBuilder Add(std::string_view name, std::string_view summary);

  // Adds a user's op to the global registry for good. Fails if its name is
  // taken.
  static absl::Status Extend(OpRecord record);

  // Null if there is no such op. Records live as long as the process.
  const OpRecord* Find(std::string_view name) const;
  // The NotFound status for a name that Find does not know, with the nearest.
  absl::Status UnknownOp(std::string_view name) const;
  // In the order of their names.
  absl::Span<const OpRecord* const> records() const;
  // The first mistake in a registration, if there was one.
  const absl::Status& status() const;

 private:
  struct Table;

  OpRegistry();

  Table* table_;
};

// Defined at namespace scope, to have ops registered:
//
//   const OpFamily kSigns([](OpRegistry& ops) { ops.Add("Neg", ...)...; });
//
// Its name must be unique in its folder. Loading the library only links these
// up; the functions run on first use.
class OpFamily {
 public:
  using Registration = void (*)(OpRegistry&);

  explicit OpFamily(Registration registration) noexcept;

 private:
  friend class OpRegistry;

  Registration registration_;
  const OpFamily* next_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_OP_RECORD_H_
