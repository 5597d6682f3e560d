// One use of an op or a function: a type, inputs and attributes.

#ifndef UNIFIED_API_ABSTRACT_OPERATION_H_
#define UNIFIED_API_ABSTRACT_OPERATION_H_

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "unified_api/abstract_function.h"
#include "unified_api/abstract_tensor_handle.h"
#include "unified_api/attr.h"
#include "unified_api/source_location.h"
#include "unified_api/weak_context.h"

namespace unified {

class AbstractContext;
struct DeviceName;
struct OpRecord;

// Built up step by step and then executed, as often as wanted:
//
//   auto op = context.CreateOperation();
//   op->Reset("MatMul");
//   op->AddInput(a);
//   op->AddInput(b);
//   op->SetAttr("transpose_b", true);
//   absl::StatusOr<HandleList> product = op->Execute();
//
// Op and attribute names are TensorFlow's. Attributes that have a default, and
// those that follow from the inputs (`T`, `N`), need not be set. A call that
// fails leaves the operation as it was. One thread at a time may use it. Once
// its context is gone, building or executing it is FailedPrecondition.
class AbstractOperation {
 public:
  enum class Kind : uint8_t {
    kEager,
    kGraph,
    // Belongs to a tracing engine from outside this library.
    kOtherTracing,
    kTape,
  };

  AbstractOperation(const AbstractOperation&) = delete;
  AbstractOperation& operator=(const AbstractOperation&) = delete;
  virtual ~AbstractOperation() = default;

  Kind kind() const { return kind_; }
  // Whether its context is still there.
  bool has_context() const { return context_.get() != nullptr; }
  // Only while it has one.
  AbstractContext& context() const { return *context_.get(); }

  // The operation to which this one passes itself on, or null.
  virtual AbstractOperation* wrapped() const { return nullptr; }

  // Starts afresh as the op or the registered function named `type`. An unknown
  // name is NotFound, and the message suggests the nearest one.
  absl::Status Reset(std::string_view type);
  // Starts afresh as a call of `function`, which need not be registered.
  absl::Status ResetToCall(FunctionPtr function);

  // Append the next input, or the next input that is a list. Where the lengths
  // of the lists are not in doubt, their items may be added one by one.
  absl::Status AddInput(Handle input);
  absl::Status AddInputList(absl::Span<const Handle> inputs);
  // Drops the inputs, and keeps the type and the attributes.
  void ClearInputs() {
    inputs_.clear();
    input_groups_.clear();
  }

  // Fails if the op has no attribute of this name and kind. Names that begin
  // with an underscore are notes, which every op takes.
  absl::Status SetAttr(std::string_view name, AttrValue value);

  // Asks for a device, by a name from "GPU:0" to
  // "/job:localhost/replica:0/task:0/device:GPU:0"; "*" stands for any value.
  // An empty name leaves it to the context, as does starting afresh. Whether
  // there is such a device shows when the op runs.
  absl::Status SetDeviceName(std::string_view name);

  // The place that errors of this op will name.
  void set_location(SourceLocation location) { location_ = location; }

  // Runs or records the op, and returns all its outputs.
  absl::StatusOr<HandleList> Execute();
  // The same, into exactly as many slots as there are outputs. With another
  // number of slots, nothing runs.
  absl::Status Execute(absl::Span<Handle> outputs);

  // Empty until the operation has a type.
  std::string_view type() const;
  // The function that it calls as its type, or null.
  const FunctionPtr& callee() const { return callee_; }
  // The inputs added so far, with lists flattened.
  const HandleList& inputs() const { return inputs_; }
  // The attributes set so far.
  const AttrMap& attrs() const { return attrs_; }
  SourceLocation location() const { return location_; }
  // The device asked for, in its long form; empty if there is none.
  std::string_view device_name() const;

  // All attributes: those set, those inferred, and the defaults.
  absl::StatusOr<AttrMap> CompletedAttrs() const;
  // How many outputs Execute would give, with lists flattened.
  absl::StatusOr<int> NumOutputs() const;

  // The library's own description of the type; null until there is one.
  const OpRecord* record() const { return record_; }
  // For each call of AddInputList its length, and -1 for each of AddInput.
  absl::Span<const int> input_groups() const { return input_groups_; }
  // The library's own form of the device's name; null if there is none.
  const std::shared_ptr<const DeviceName>& device() const { return device_; }
  void set_device(std::shared_ptr<const DeviceName> device) {
    device_ = std::move(device);
  }

 protected:
  AbstractOperation(Kind kind, AbstractContext& context);

  // Says why the context cannot take `input`, which is not null.
  virtual absl::Status CheckInput(const AbstractTensorHandle& input) const = 0;
  // Does the work of Execute; the operation has a type.
  virtual absl::Status Run(HandleList& outputs) = 0;
  // Called when the operation starts afresh.
  virtual void OnReset() {}

 private:
  void StartAs(const OpRecord* record, FunctionPtr callee);
  absl::Status CheckReady() const;
  absl::Status CheckUsable(const Handle& input) const;

  Kind kind_;
  internal::WeakContext context_;
  const OpRecord* record_ = nullptr;
  FunctionPtr callee_;
  HandleList inputs_;
  absl::InlinedVector<int, 6> input_groups_;
  AttrMap attrs_;
  SourceLocation location_;
  std::shared_ptr<const DeviceName> device_;
};

}  // namespace unified

#endif  // UNIFIED_API_ABSTRACT_OPERATION_H_
