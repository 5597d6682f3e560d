// What shape rules, lowerings and host kernels have in common: the attributes.

#ifndef UNIFIED_API_SRC_CORE_OP_CONTEXT_H_
#define UNIFIED_API_SRC_CORE_OP_CONTEXT_H_

#include <memory>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "core/kernel_host.h"
#include "unified_api/array.h"
#include "unified_api/attr.h"

namespace unified {

class OpContext {
 public:
  explicit OpContext(const AttrMap& attrs) : attrs_(attrs) {}

  const AttrMap& attrs() const { return attrs_; }

  // An attribute of the signature, as the type that AttrValue stores for its
  // kind. They have all been checked, so this cannot fail. An empty list, which
  // may be stored as any kind, reads as an empty `T`.
  template <typename T>
  const T& attr(std::string_view name) const {
    static const T* const kEmpty = new T();
    const T* value = attrs_.FindAs<T>(name);
    return value != nullptr ? *value : *kEmpty;
  }

 private:
  const AttrMap& attrs_;
};

// The inputs and outputs of a host kernel. The shape rule has accepted the
// inputs. The kernel must set every output, and must not write to an input.
class KernelContext : public OpContext {
 public:
  using Callees = std::vector<std::unique_ptr<Callee>>;

  KernelContext(const AttrMap& attrs, absl::Span<const Array> inputs,
                absl::Span<Array> outputs, KernelHost& host,
                std::string_view site, Callees& callees)
      : OpContext(attrs),
        inputs_(inputs),
        outputs_(outputs),
        host_(host),
        site_(site),
        callees_(callees) {}

  absl::Span<const Array> inputs() const { return inputs_; }
  const Array& input(int i) const { return inputs_[i]; }
  int num_outputs() const { return static_cast<int>(outputs_.size()); }
  void set_output(int i, Array value) { outputs_[i] = std::move(value); }

  KernelHost& host() const { return host_; }

  // For a stateful op, tells its node from others, as "function/node". Empty
  // for an eager op.
  std::string_view site() const { return site_; }

  // `function`, one of the op's attributes, ready to be called. The kernel
  // numbers its functions from 0, and a loop around it keeps them by `number`.
  absl::StatusOr<Callee*> callee(size_t number, const FunctionAttr& function);

 private:
  absl::Span<const Array> inputs_;
  absl::Span<Array> outputs_;
  KernelHost& host_;
  std::string_view site_;
  Callees& callees_;
};

// The elements of an int32 or int64 array.
Dims IntsOf(const Array& array);

// An int32 or int64 array of `shape`. Fails if a value does not fit the dtype.
absl::StatusOr<Array> IntArray(DType dtype, absl::Span<const int64_t> values,
                               Shape shape);

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_OP_CONTEXT_H_
