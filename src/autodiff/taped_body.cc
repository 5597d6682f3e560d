#include "autodiff/taped_body.h"

#include <cstdint>
#include <utility>

#include "autodiff/replay.h"
#include "core/object.h"
#include "core/status.h"
#include "unified_api/casting.h"
#include "unified_api/ops/identity.h"
#include "unified_api/raw_op.h"
#include "unified_api/scopes.h"
#include "unified_api/tape_context.h"

namespace unified {
namespace {

// Leaves shape inference nothing but `shape`.
Tensor Hidden(const Tensor& value, const Shape& shape) {
  return RawOp("PlaceholderWithDefault")
      .Input(value)
      .Attr("shape", shape)
      .Run();
}

// A body may be traced several times, and each time so are those inside it.
// The outermost one on the thread sets a bound on that product.
class RetracingBudget {
 public:
  explicit RetracingBudget(const GraphFunction& function) {
    constexpr int64_t kSpareNodes = 8192;
    constexpr int64_t kTracesPerNode = 128;
    if (outermost == nullptr) {
      // Flattened has held the nodes to their limit, so this cannot overflow.
      nodes_left_ =
          kSpareNodes + kTracesPerNode * function.extent().whole.nodes;
      outermost = this;
    } else if ((outermost->nodes_left_ -= function.graph().size() + 1) < 0) {
      internal::Throw(ResourceExhausted(
          "the gradient would trace the function ", Quoted(function.name()),
          " too often: each branch or loop around it fails, or changes "
          "shapes"));
    }
  }
  RetracingBudget(const RetracingBudget&) = delete;
  RetracingBudget& operator=(const RetracingBudget&) = delete;
  ~RetracingBudget() {
    if (outermost == this) outermost = nullptr;
  }

 private:
  static inline constinit thread_local RetracingBudget* outermost = nullptr;

  int64_t nodes_left_ = 0;
};

}  // namespace

TapedBody::TapedBody(std::string_view name)
    : trace_(OrThrow(CreateTracingContext(name, &CurrentContext()))) {}

Tensor TapedBody::AddParameter(const Spec& spec) const {
  return Tensor(OrThrow(trace_->AddParameter(spec)));
}

void TapedBody::Run(const GraphFunction& function,
                    std::vector<Tensor> arguments,
                    const std::vector<bool>& followed, const Tape& outer,
                    bool hides_shapes) {
  RetracingBudget budget(function);
  TapeContext context(*trace_);
  tape_ = context.tape();
  const ContextScope scope(context);
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (followed[i]) tape_->Watch(arguments[i], outer.IdOf(arguments[i]));
    if (hides_shapes && i < function.inputs().size() &&
        !IsObjectType(arguments[i].dtype())) {
      arguments[i] = Hidden(arguments[i], function.inputs()[i].shape);
    }
  }
  results_ = Replay(function, arguments);
  tape_->KeepOnlyFor(tape_->IdsOf(results_));
}

FunctionPtr TapedBody::Finalize(const std::vector<Tensor>& results) const {
  OutputList outputs;
  for (const Tensor& result : results)
    outputs.outputs.push_back(result.handle());
  return OrThrow(trace_->Finalize(outputs));
}

void TraceOrHideShapes(absl::FunctionRef<void(bool hides_shapes)> trace) {
  if (!Try([&] { trace(false); }).ok()) trace(true);
}

Tape::Entry EntryFor(const AbstractOperation& op, const Tape& tape) {
  Tape::Entry entry{
      .record = op.record(), .location = op.location(), .device = op.device()};
  for (const Handle& handle : op.inputs()) {
    const Tensor input(handle);
    SavedTensor& saved = entry.inputs.emplace_back(SavedTensor::Of(input));
    saved.id = tape.IdOf(input);
    if (saved.id != 0) saved.KeepShapeOf(input);
  }
  return entry;
}

Residuals::Residuals(const std::vector<Tensor>& saved,
                     const AbstractOperation& op, Tape::Entry& entry) {
  absl::flat_hash_map<const AbstractTensorHandle*, int> positions;
  for (int i = 0; const Handle& input : op.inputs())
    positions.emplace(input.get(), i++);
  for (const Tensor& tensor : saved) {
    if (const auto found = positions.find(tensor.handle().get());
        found != positions.end()) {
      entry.inputs[found->second].value = tensor;
      inputs_.emplace_back(*found);
    } else if (!isa<EagerTensor>(*tensor.handle())) {
      inner_.push_back(tensor);
    }
  }
}

Tape::Substitutes Residuals::SubstitutesIn(
    const Backward& b, const std::vector<Tensor>& values) const {
  Tape::Substitutes substitutes;
  for (const auto& [handle, position] : inputs_)
    substitutes.emplace(handle, b.input(position));
  for (size_t i = 0; i < inner_.size(); ++i)
    substitutes.emplace(inner_[i].handle().get(), values[i]);
  return substitutes;
}

Tensor Assuming(const Shape& shape, Tensor value) {
  if (IsObjectType(value.dtype())) return value;
  if (!shape.Refines(value.shape()) ||
      (IsInteger(value.dtype()) && isa<EagerTensor>(*value.handle()))) {
    value = Hidden(value, Shape::Unknown());
  }
  return value.shape().Refines(shape) ? value : EnsureShape(value, shape);
}

int KeepAlso(const Tensor& value, Tape::Entry& entry) {
  entry.inputs.emplace_back(SavedTensor::Of(value)).value = value;
  return static_cast<int>(entry.inputs.size()) - 1;
}

std::vector<int> InputsToGive(const Backward& b,
                              absl::Span<const int> candidates,
                              const Tape::Ids& reached) {
  std::vector<int> positions;
  Tape::Ids seen;
  for (const int i : candidates) {
    const Tape::Id id = b.saved_input(i).id;
    if (b.wants(i) && reached.contains(id) && seen.insert(id).second)
      positions.push_back(i);
  }
  return positions;
}

}  // namespace unified
