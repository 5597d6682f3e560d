// A branch or a loop's body, traced again under a tape of its own. Everything
// here throws Error.

#ifndef UNIFIED_API_SRC_AUTODIFF_TAPED_BODY_H_
#define UNIFIED_API_SRC_AUTODIFF_TAPED_BODY_H_

#include <memory>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "autodiff/tape.h"
#include "graph/graph_function.h"
#include "unified_api/tracing_context.h"

namespace unified {

// The trace stays open, so that parameters and results can be added to it.
class TapedBody {
 public:
  // Begins a trace inside the current context.
  explicit TapedBody(std::string_view name);

  TracingContext& trace() const { return *trace_; }
  Tensor AddParameter(const Spec& spec) const;

  // Replays `function`, and follows the `arguments` that are `followed`, under
  // the ids that they have on `outer` if they have any. With `hides_shapes`, it
  // knows of them only what the function declares.
  void Run(const GraphFunction& function, std::vector<Tensor> arguments,
           const std::vector<bool>& followed, const Tape& outer,
           bool hides_shapes);
  const std::vector<Tensor>& results() const { return results_; }
  const std::shared_ptr<Tape>& tape() const { return tape_; }

  FunctionPtr Finalize(const std::vector<Tensor>& results) const;

 private:
  std::unique_ptr<TracingContext> trace_;
  std::shared_ptr<Tape> tape_;
  std::vector<Tensor> results_;
};

// Calls `trace`, and if that fails calls it again with `hides_shapes`. A branch
// that is not taken, or a body that never runs, need not suit the actual
// shapes.
void TraceOrHideShapes(absl::FunctionRef<void(bool hides_shapes)> trace);

// The entry of a control op, without its outputs and rule. Of its inputs it has
// the ids, and the shapes of those that are followed.
Tape::Entry EntryFor(const AbstractOperation& op, const Tape& tape);

// Lets the entry of a control op supply the tensors that its bodies' tapes
// saved.
class Residuals {
 public:
  // Keeps in `entry` those of `saved` that are inputs of `op`. The others, but
  // for constants, were made in the body, which must hand them out.
  Residuals(const std::vector<Tensor>& saved, const AbstractOperation& op,
            Tape::Entry& entry);

  const std::vector<Tensor>& inner() const { return inner_; }

  // `values` has what now stands for each of `inner()`.
  Tape::Substitutes SubstitutesIn(const Backward& b,
                                  const std::vector<Tensor>& values) const;

 private:
  std::vector<Tensor> inner_;
  std::vector<std::pair<const AbstractTensorHandle*, int>> inputs_;
};

// `value` as a tensor of `shape`, which it has if this trace is ever run. What
// else is known of it may hold only if it is not.
Tensor Assuming(const Shape& shape, Tensor value);

// Appends an input to `entry` that only keeps `value`, and returns its
// position.
int KeepAlso(const Tensor& value, Tape::Entry& entry);

// Those of the `candidates` among the inputs that want a gradient
// and are among `reached`. Of those with one id, only the first counts.
std::vector<int> InputsToGive(const Backward& b,
                              absl::Span<const int> candidates,
                              const Tape::Ids& reached);

}  // namespace unified

#endif  // UNIFIED_API_SRC_AUTODIFF_TAPED_BODY_H_
