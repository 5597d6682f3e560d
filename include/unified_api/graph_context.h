// The "graphdef" tracing engine, whose functions are TensorFlow graphs.

#ifndef UNIFIED_API_GRAPH_CONTEXT_H_
#define UNIFIED_API_GRAPH_CONTEXT_H_

#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "unified_api/source_location.h"
#include "unified_api/tracing_context.h"
#include "unified_api/weak_context.h"

namespace unified {

class FunctionRegistry;
class GraphRecorder;
struct NodeExtras;
struct TraceToken;

namespace internal {
class Node;
}  // namespace internal

// An output of a node in a trace.
class GraphTensor final : public TracingTensorHandle {
 public:
  DType dtype() const override { return dtype_; }
  const Shape& shape() const override { return shape_; }
  std::string_view device_name() const override;

  static bool classof(const AbstractTensorHandle* handle) {
    return handle->kind() == Kind::kGraph;
  }

 private:
  friend class GraphRecorder;

  GraphTensor(std::shared_ptr<const TraceToken> trace, internal::Node& node,
              int index);

  std::shared_ptr<const TraceToken> trace_;
  internal::Node* node_;  // Valid only while the trace is open.
  int index_;
  DType dtype_;
  Shape shape_;
  SourceLocation location_;
  std::shared_ptr<const NodeExtras> extras_;
};

// Records a TensorFlow graph, and infers dtypes and shapes as it goes.
class GraphContext final : public TracingContext {
 public:
  // See CreateTracingContext. Fails if `function_name` is empty.
  static absl::StatusOr<std::unique_ptr<GraphContext>> Create(
      std::string_view function_name, AbstractContext* outer = nullptr);
  ~GraphContext() override;

  std::unique_ptr<AbstractOperation> CreateOperation() override;
  absl::Status RegisterFunction(FunctionPtr function) override;
  absl::Status RemoveFunction(std::string_view name) override;
  FunctionPtr FindFunction(std::string_view name) const override;
  Handle random_state() override;
  bool Tracks(const AbstractTensorHandle& tensor) const override;

  absl::StatusOr<Handle> AddParameter(const Spec& spec) override;
  absl::Status PushNameScope(std::string_view name) override;
  void PopNameScope() override;
  absl::StatusOr<FunctionPtr> Finalize(const OutputList& outputs) override;

  static bool classof(const AbstractContext* context) {
    return context->kind() == Kind::kGraph;
  }

 private:
  friend class GraphOperation;

  GraphContext(std::string_view function_name, AbstractContext* outer);

  internal::WeakContext outer_;
  std::unique_ptr<GraphRecorder> recorder_;
  std::unique_ptr<FunctionRegistry> functions_;
  Handle random_state_;
};

// Adds a node to its context's graph each time it is executed.
class GraphOperation final : public TracingOperation {
 public:
  explicit GraphOperation(GraphContext& context)
      : TracingOperation(Kind::kGraph, context),
        recorder_(*context.recorder_) {}

  absl::Status SetOpName(std::string_view name) override;

  static bool classof(const AbstractOperation* operation) {
    return operation->kind() == Kind::kGraph;
  }

 private:
  absl::Status CheckInput(const AbstractTensorHandle& input) const override;
  absl::Status Run(HandleList& outputs) override;
  void OnReset() override { name_.clear(); }

  GraphRecorder& recorder_;
  std::string name_;
};

}  // namespace unified

#endif  // UNIFIED_API_GRAPH_CONTEXT_H_
