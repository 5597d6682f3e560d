// The stacks on which TensorFlow 1's loops keep values for their gradients.

#include <cstdint>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "core/memory/memory_charge.h"
#include "core/object.h"
#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "ops/int_inputs.h"
#include "ops/old_ops.h"
#include "ops/variants/variant.h"

namespace unified {
namespace {

class Stack final : public Object {
 public:
  // There is no limit if `capacity` is negative.
  Stack(DType dtype, int64_t capacity)
      : Object(kResource), dtype_(dtype), capacity_(capacity) {}

  absl::Status Push(Array item) {
    const std::lock_guard lock(mutex_);
    UNIFIED_RETURN_IF_ERROR(CheckUse(item.dtype()));
    if (std::ssize(items_) == capacity_) {
      return InvalidArgument("the stack is full: max_size is ", capacity_);
    }
    UNIFIED_RETURN_IF_ERROR(charge_.Add(1, kBytesPerItem, "a stack"));
    items_.push_back(std::move(item));
    return absl::OkStatus();
  }

  absl::StatusOr<Array> Pop(DType dtype) {
    const std::lock_guard lock(mutex_);
    UNIFIED_RETURN_IF_ERROR(CheckUse(dtype));
    if (items_.empty()) return InvalidArgument("the stack is empty");
    Array item = std::move(items_.back());
    items_.pop_back();
    charge_.Remove(kBytesPerItem);
    return item;
  }

  void Close() {
    const std::lock_guard lock(mutex_);
    items_ = std::vector<Array>();
    charge_ = {};
    is_closed_ = true;
  }

  std::string Describe() const override { return Cat("stack of ", dtype_); }

 private:
  // With the room that a vector keeps to grow.
  static constexpr int64_t kBytesPerItem = 2 * sizeof(Array);

  absl::Status CheckUse(DType dtype) const {
    if (is_closed_) return InvalidArgument("the stack has been closed");
    if (dtype == dtype_) return absl::OkStatus();
    return InvalidArgument("the stack holds ", dtype_, ", not ", dtype);
  }

  const DType dtype_;
  const int64_t capacity_;
  std::mutex mutex_;
  std::vector<Array> items_;
  MemoryCharge charge_;
  bool is_closed_ = false;
};

absl::StatusOr<Stack*> InputStack(const KernelContext& c) {
  if (Stack* stack = Object::In<Stack>(c.input(0))) return stack;
  return InvalidArgument("the resource is not a stack");
}

absl::Status RunNew(KernelContext& c) {
  c.set_output(0, MakeRef<Stack>(c.attr<DType>("elem_type"),
                                 c.input(0).values<int32_t>()[0])
                      ->AsArray());
  return absl::OkStatus();
}

absl::Status RunPush(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(Stack * stack, InputStack(c));
  // A cycle of them would never be freed, and a chain only by recursion.
  if (Object::In<Stack>(c.input(1)) != nullptr) {
    return Unimplemented("a stack cannot hold a stack");
  }
  // The gradients of nested loops push the handles of TensorArrays.
  if (c.input(1).dtype() != kResource) {
    UNIFIED_RETURN_IF_ERROR(CheckHoldsNoResource("a stack", c.input(1)));
  }
  UNIFIED_ASSIGN_OR_RETURN(Array item, c.input(1).Snapshot());
  c.set_output(0, item);
  return stack->Push(std::move(item));
}

absl::Status RunPop(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(Stack * stack, InputStack(c));
  UNIFIED_ASSIGN_OR_RETURN(Array item, stack->Pop(c.attr<DType>("elem_type")));
  c.set_output(0, std::move(item));
  return absl::OkStatus();
}

absl::Status RunClose(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(Stack * stack, InputStack(c));
  stack->Close();
  return absl::OkStatus();
}

OpBuilder AddPush(OpBuilder op, std::string_view handle) {
  return op.Attrs({"T: type", "swap_memory: bool = false"})
      .Inputs({handle, "elem: T"})
      .Outputs({"output: T"})
      .Shapes([](ShapeContext& c) {
        c.set_output(0, c.shape(1));
        return absl::OkStatus();
      });
}

OpBuilder AddPop(OpBuilder op, std::string_view handle) {
  return op.Attrs({"elem_type: type"})
      .Inputs({handle})
      .Outputs({"elem: elem_type"});
}

const OpFamily kStackOps([](OpRegistry& ops) {
  constexpr std::string_view kHandle = "handle: resource";
  const OpBuilder::Specs attrs = {"elem_type: type", "stack_name: string = ''"};
  ops.Add("StackV2", "The handle of a new, empty stack.")
      .Attrs(attrs)
      .Inputs({"max_size: int32"})
      .Outputs({kHandle})
      .Stateful()
      .Shapes([](ShapeContext& c) {
        c.set_output(0, {});
        return CheckScalar(c, 0, "max_size");
      })
      .Kernel(RunNew);
  AddPush(ops.Add("StackPushV2", "Puts its input on a stack, and gives it."),
          kHandle)
      .Stateful()
      .Kernel(RunPush);
  AddPop(ops.Add("StackPopV2", "Takes the newest item off a stack."), kHandle)
      .Stateful()
      .Kernel(RunPop);
  ops.Add("StackCloseV2", "Empties a stack for good.")
      .Inputs({kHandle})
      .Stateful()
      .Kernel(RunClose);

  constexpr std::string_view kRef = "handle: Ref(string)";
  const auto add_old = [&](std::string_view twin) {
    return OldOp(ops.Add(twin.substr(0, twin.find("V2")),
                         "Its V2 form, with a reference as the handle."),
                 twin);
  };
  add_old("StackV2").Attrs(attrs).Outputs({kRef}).Stateful();
  AddPush(add_old("StackPushV2"), kRef);
  AddPop(add_old("StackPopV2"), kRef);
  add_old("StackCloseV2").Inputs({kRef});
});

}  // namespace
}  // namespace unified
