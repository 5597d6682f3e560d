#include "tests/fuzz/op/runner.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "core/dtypes.h"
#include "core/file_access.h"
#include "core/limits.h"
#include "core/object.h"
#include "core/status.h"
#include "devices/cpu/simd.h"
#include "ops/old_ops.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/op/value_dice.h"
#include "unified_api/abstract_operation.h"
#include "unified_api/debugging.h"
#include "unified_api/error.h"
#include "unified_api/file_access.h"
#include "unified_api/gradient.h"
#include "unified_api/raw_op.h"
#include "unified_api/runtime.h"
#include "unified_api/tape_context.h"
#include "unified_api/testing.h"
#include "unified_api/trace.h"

namespace unified::fuzz {
namespace {

using Tensors = std::vector<Tensor>;
using Results = absl::StatusOr<Tensors>;

enum class Way : uint8_t { kEager, kFullShapes, kAsTheScriptSays };

template <typename Predicate>
bool HasOp(const Script& script, const Predicate& holds) {
  return std::ranges::any_of(script.calls,
                             [&](const Call& call) { return holds(*call.op); });
}

bool TouchesFiles(const OpRecord& op) {
  return op.kernel.target<FileKernel>() != nullptr;
}

// A seeded random op, and a table without a name, have a state for each node.
bool HasStatePerNode(const OpRecord& op) {
  return op.signature.is_stateful &&
         (op.signature.FindAttr("seed") != nullptr ||
          op.signature.FindAttr("use_node_name_sharing") != nullptr);
}

// Takes `dtypes`, and gives them back. A loop's condition gives false instead.
FunctionAttr MakeFunction(const FunctionAttr& wanted,
                          const std::vector<DType>& dtypes) {
  std::vector<Spec> specs;
  specs.reserve(dtypes.size());
  for (const DType dtype : dtypes) specs.push_back({dtype});
  const auto body = [&](const Tensors& x) {
    return wanted.name == "cond" ? Tensors{Constant(false)} : x;
  };
  return {"inner",
          internal::TraceFlat("inner", body, std::move(specs), {}).get()};
}

Tensors RunCall(const Call& call, const Tensors& inputs) {
  AttrMap attrs = call.attrs;
  // As a node of a file, it can touch only what is granted.
  NoteLoaded(call.op->name(), attrs);
  const std::unique_ptr<AbstractOperation> op =
      CurrentContext().CreateOperation();
  OrThrow(op->Reset(call.op->name()));
  for (const Tensor& input : inputs) OrThrow(op->AddInput(input.handle()));
  for (auto [name, value] : attrs) {
    for (FunctionAttr& function : value.mutable_functions()) {
      const std::string& list = call.op->signature.inputs.back().type_list_attr;
      function = MakeFunction(function,
                              OpContext(attrs).attr<std::vector<DType>>(list));
    }
    OrThrow(op->SetAttr(name, std::move(value)));
  }
  const HandleList outputs = OrThrow(op->Execute());
  return Tensors(outputs.begin(), outputs.end());
}

// A trace believes the shapes that variables, branches and loops declare, as
// TensorFlow does. If they are false, so is what it infers from them.
bool MayDeclareShapes(const OpRecord& op) {
  return op.takes_functions || IsOldOp(op) ||
         (op.signature.is_stateful &&
          op.signature.FindAttr("shape") != nullptr);
}

bool IsAsDeclared(const Call& call, const Tensors& outputs) {
  if (!MayDeclareShapes(*call.op)) return true;
  if (const Shape* shape = call.attrs.FindAs<Shape>("shape")) {
    return Object::In(outputs[0].array())->contents().shape.Refines(*shape);
  }
  const auto& shapes =
      OpContext(call.attrs).attr<std::vector<Shape>>("output_shapes");
  return shapes.empty() ||
         std::ranges::equal(outputs, shapes, &Shape::Refines, &Tensor::shape);
}

// Gives the outputs that no call takes. In eager code `is_truthful` may be set,
// and is cleared if a declared shape is ever false.
Tensors RunCalls(const Script& script, const Tensors& literals,
                 bool* is_truthful = nullptr) {
  std::vector<Tensors> outputs;
  std::vector<std::pair<size_t, size_t>> taken;
  auto literal = literals.begin();
  for (const Call& call : script.calls) {
    Tensors inputs;
    for (const Argument& argument : call.arguments) {
      if (!argument.is_literal()) {
        const auto [number, output] =
            taken.emplace_back(argument.call, argument.output);
        if (output >= outputs[number].size())
          OrThrow(NotFound("no such output"));
        inputs.push_back(outputs[number][output]);
      } else if (argument.is_broadcast) {
        inputs.push_back(RawOp("BroadcastTo")
                             .Input(*literal++)
                             .Input(FromSpan(argument.dims))
                             .Run());
      } else {
        inputs.push_back(*literal++);
      }
    }
    outputs.push_back(RunCall(call, inputs));
    for (size_t i = 0; is_truthful != nullptr && i < outputs.size(); ++i) {
      *is_truthful &= IsAsDeclared(script.calls[i], outputs[i]);
    }
  }
  Tensors results;
  for (size_t i = 0; i < outputs.size(); ++i) {
    for (size_t j = 0; j < outputs[i].size(); ++j) {
      if (std::ranges::count(taken, std::pair(i, j)) > 0) continue;
      const Tensor& output = outputs[i][j];
      results.push_back(IsRefDType(output.dtype())
                            ? RawOp("Identity").Input(output).Run()
                            : output);
    }
  }
  return results;
}

HandleList Inexact(const Tensors& tensors) {
  HandleList handles;
  for (const Tensor& tensor : tensors) {
    if (IsFloating(tensor.dtype()) || IsComplex(tensor.dtype()))
      handles.push_back(tensor.handle());
  }
  return handles;
}

// The derivatives of that `order` with respect to the literals.
Tensors Derivatives(const Script& script, int order, const Tensors& literals) {
  if (order == 0) return RunCalls(script, literals);
  TapeContext tape(CurrentContext());
  const HandleList sources = Inexact(literals);
  for (const Handle& source : sources) OrThrow(tape.Watch(source));
  Tensors targets;
  {
    const ContextScope scope(tape);
    targets = Derivatives(script, order - 1, literals);
  }
  Tensors results;
  for (const Gradient& gradient :
       OrThrow(tape.Gradients(Inexact(targets), sources))) {
    if (gradient.has_value()) results.push_back(gradient.Dense());
  }
  return results;
}

Shape WhatIsKnown(const Shape& shape, Known known) {
  if (known == Known::kNothing) return Shape::Unknown();
  Dims dims = shape.dims();
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    if (known == Known::kRank ||
        (known == Known::kSomeSizes && (dims[axis] + axis) % 2 == 0)) {
      dims[axis] = kAny;
    }
  }
  return Shape(std::move(dims));
}

Function ExportedAndImported(const Function& function) {
  ImportOptions options;
  for (const Spec& spec : function.inputs())
    options.inputs.push_back(spec.name);
  for (const Spec& spec : function.outputs())
    options.outputs.push_back(spec.name);
  return Function::FromGraphDef(function.ToGraphDef(), options);
}

class Runner {
 public:
  // Throws if a literal cannot be made.
  explicit Runner(const Script& script)
      : script_(script), is_truthful_(!HasOp(script, MayDeclareShapes)) {
    for (const Call& call : script.calls) {
      for (const Argument& argument : call.arguments) {
        if (!argument.is_literal()) continue;
        literals_.emplace_back(Repeated(
            argument.elements, argument.is_broadcast ? Dims() : argument.dims));
        known_.push_back(argument.known);
      }
    }
  }

  bool has_sources() const { return !Inexact(literals_).empty(); }

  // Whether a trace's inferences must hold, going by the eager run.
  bool is_truthful() const { return is_truthful_; }

  // Each run starts without variables, tables or files.
  Results Run(Way way, int order) {
    static const std::vector<SimdTarget> kTargets = SupportedSimdTargets();
    static const LogListener kSilencer([](std::string_view /*text*/) {});
    static const FileAccessGrant kGrant(ScratchFolder(),
                                        FileAccessGrant::kReadWrite);
    const SimdTarget simd =
        kTargets[(script_.options >> Script::kSimdShift) % kTargets.size()];
    Limits limits = FuzzingLimits();
    if (Has(Script::kHugeViews)) limits.tensor_bytes = 0;
    const LimitsScope scope(*OrThrow(ResolveLimits(limits)));
    const Runtime runtime(
        {.threads = Has(Script::kTwoThreads) ? 2 : 1,
         .simd = std::string(SimdTargetName(simd)),
         .optimize = way != Way::kFullShapes || !Has(Script::kUnoptimized),
         .gpu = "off",
         .limits = limits});
    // Otherwise the drawn strings that a function is called with would be paths
    // that it may write to.
    const FedPaths no_paths({});
    Results results = Try([&] {
      if (way != Way::kEager) return RunTraced(way, order);
      if (order > 0) return Derivatives(script_, order, literals_);
      bool is_truthful = true;
      Tensors outputs = RunCalls(script_, literals_, &is_truthful);
      is_truthful_ = is_truthful;
      return outputs;
    });
    if (absl::IsInternal(results.status())) Fail(results.status().ToString());
    if (HasOp(script_, TouchesFiles)) {
      for (const auto& file :
           std::filesystem::directory_iterator(ScratchFolder())) {
        std::filesystem::remove_all(file);
      }
    }
    return results;
  }

  bool Has(Script::Option option) const {
    return (script_.options & option) != 0;
  }

 private:
  Tensors RunTraced(Way way, int order) const {
    std::vector<size_t> positions;
    std::vector<Spec> specs;
    Tensors arguments;
    for (size_t i = 0; i < literals_.size(); ++i) {
      const Known known = way == Way::kFullShapes ? Known::kShape : known_[i];
      if (known == Known::kValue) continue;
      positions.push_back(i);
      arguments.push_back(literals_[i]);
      specs.push_back({literals_[i].dtype(),
                       WhatIsKnown(literals_[i].shape(), known), Cat("x", i)});
    }
    const auto body = [&](const Tensors& parameters) {
      Tensors literals = literals_;
      for (size_t i = 0; i < positions.size(); ++i)
        literals[positions[i]] = parameters[i];
      return Derivatives(script_, order, literals);
    };
    Function function =
        internal::TraceFlat("script", body, std::move(specs), {});
    if (way == Way::kAsTheScriptSays && Has(Script::kExported) &&
        !function.outputs().empty()) {
      function = ExportedAndImported(function);
    }
    Tensors results = function.Call(arguments);
    for (size_t i = 0; is_truthful_ && i < results.size(); ++i) {
      const Spec& inferred = function.outputs()[i];
      if (results[i].dtype() != inferred.dtype ||
          !results[i].shape().Refines(inferred.shape)) {
        Fail(Cat("a result of ", results[i].dtype(), results[i].shape(),
                 " was inferred as ", inferred));
      }
    }
    return results;
  }

  const Script& script_;
  bool is_truthful_;
  Tensors literals_;
  std::vector<Known> known_;
};

// Gradients take shapes as int32, as TensorFlow's do, unless they are known.
bool IsPastALimit(const absl::Status& status) {
  return absl::IsResourceExhausted(status) ||
         absl::IsDeadlineExceeded(status) ||
         absl::StrContains(status.message(), "does not fit in int32");
}

void Compare(const Results& eager, const Results& traced) {
  if (!eager.ok()) return;
  if (!traced.ok()) {
    if (IsPastALimit(traced.status())) return;
    Fail(Cat("only the traced run fails: ", traced.status()));
  }
  if (traced->size() != eager->size()) {
    Fail(Cat(traced->size(), " traced results for ", eager->size(),
             " eager ones"));
  }
  for (size_t i = 0; i < eager->size(); ++i) {
    const absl::Status same = CheckIdentical((*traced)[i], (*eager)[i]);
    if (!same.ok()) Fail(Cat("traced differs from eager: ", same.message()));
  }
}

}  // namespace

const Limits& FuzzingLimits() {
  static const Limits* const kLimits =
      OrThrow(ResolveLimits({.tensor_bytes = 256 << 10,
                             .memory_bytes = 4 << 20,
                             .run_time = std::chrono::milliseconds(200)}));
  return *kLimits;
}

absl::Status TryScript(const Script& script) {
  return Try([&] {
    OrThrow(Runner(script).Run(
        HasOp(script, IsOldOp) ? Way::kFullShapes : Way::kEager, 0));
  });
}

bool CheckScript(const Script& script) {
  const absl::StatusOr<std::shared_ptr<Runner>> made =
      Try([&] { return std::make_shared<Runner>(script); });
  if (!made.ok()) return false;
  Runner& runner = **made;
  const Results eager = runner.Run(Way::kEager, 0);
  const bool must_agree =
      runner.is_truthful() && !HasOp(script, HasStatePerNode);
  bool has_run = eager.ok();
  for (const Way way : {Way::kFullShapes, Way::kAsTheScriptSays}) {
    const Results traced = runner.Run(way, 0);
    if (must_agree) Compare(eager, traced);
    has_run |= traced.ok() && HasOp(script, IsOldOp);
  }
  if (!eager.ok() || !runner.has_sources()) return has_run;
  const int order = runner.Has(Script::kSecondGradient) ? 2 : 1;
  const Results gradients = runner.Run(Way::kEager, order);
  if (runner.Has(Script::kTracedGradient)) {
    const Results traced = runner.Run(Way::kAsTheScriptSays, order);
    if (must_agree) Compare(gradients, traced);
  }
  return true;
}

}  // namespace unified::fuzz
