// A finished computation that contexts can call.

#ifndef UNIFIED_API_ABSTRACT_FUNCTION_H_
#define UNIFIED_API_ABSTRACT_FUNCTION_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/types/span.h"
#include "unified_api/abstract_tensor_handle.h"
#include "unified_api/shape.h"

namespace unified {

struct OpRecord;

// Functions are immutable, belong to no context, and may be shared between
// threads.
class AbstractFunction {
 public:
  enum class Kind : uint8_t {
    kGraph,
    // Made by a tracing engine from outside this library.
    kOther,
  };

  AbstractFunction(const AbstractFunction&) = delete;
  AbstractFunction& operator=(const AbstractFunction&) = delete;
  virtual ~AbstractFunction() = default;

  Kind kind() const { return kind_; }
  // What it is registered and exported under.
  virtual const std::string& name() const = 0;

  // All parameters: the declared ones, then one for each capture.
  virtual absl::Span<const Spec> inputs() const = 0;
  virtual absl::Span<const Spec> outputs() const = 0;
  // The variables, and the tensors of enclosing traces, that the body uses. A
  // call passes them by itself; with the latter, it can only be made inside
  // those traces.
  virtual absl::Span<const Handle> captures() const { return {}; }

  // The library's own description of a call to this function, if it has one.
  virtual const OpRecord* call_record() const { return nullptr; }

 protected:
  explicit AbstractFunction(Kind kind) : kind_(kind) {}

 private:
  Kind kind_;
};

using FunctionPtr = std::shared_ptr<const AbstractFunction>;

}  // namespace unified

#endif  // UNIFIED_API_ABSTRACT_FUNCTION_H_
