// Ops of your own, which run, trace, differentiate, export and load like the
// library's. Everything here throws Error.
//
//   RegisterOp({
//       .name = "Twice",
//       .inputs = {"x: float"},
//       .outputs = {"y: float"},
//       .shapes = [](ShapeCall& c) { c.set_output(0, c.input(0)); },
//       .kernel = [](KernelCall& c) {
//         std::ranges::transform(c.values<float>(0),
//                                c.Allocate<float>(0).begin(),
//                                [](float x) { return 2 * x; });
//       },
//       .gradient = [](GradientCall& c) { c.set_dx(0, 2 * c.dy(0)); },
//   });
//   Tensor y = RawOp("Twice").Input(x).Run();

#ifndef UNIFIED_API_CUSTOM_OP_H_
#define UNIFIED_API_CUSTOM_OP_H_

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "unified_api/array.h"
#include "unified_api/attr.h"
#include "unified_api/dtype.h"
#include "unified_api/shape.h"
#include "unified_api/tensor.h"

namespace unified {

class KernelRun;
class ShapeContext;

namespace internal {
struct Access;
class Backward;
}  // namespace internal

// One use of an op, as its callbacks see it; valid until the callback returns.
// Inputs and outputs are numbered with lists flattened.
class OpCall {
 public:
  OpCall(const OpCall&) = delete;
  OpCall& operator=(const OpCall&) = delete;

  // With the defaults, and those that follow from the inputs.
  const AttrMap& attrs() const { return attrs_; }
  // `T` is the type that AttrValue stores: int64_t, float, bool, std::string,
  // DType, Shape, Array, or a std::vector of one of them.
  template <typename T>
  T attr(std::string_view name) const {
    const T* value = AttrLike(name, T()).template get_if<T>();
    return value != nullptr ? *value : T();
  }

 protected:
  explicit OpCall(const AttrMap& attrs) : attrs_(attrs) {}

 private:
  friend struct internal::Access;

  const AttrValue& AttrLike(std::string_view name, const AttrValue& like) const;

  const AttrMap& attrs_;
};

// What a shape rule gets. In a trace, a size or the rank may be unknown.
class ShapeCall : public OpCall {
 public:
  int num_inputs() const;
  int num_outputs() const;

  const Shape& input(int i) const;
  // Throws unless input i can have the shape `wanted`, and gives what the two
  // tell together: `Expect(0, {kAny, 3})` always has two axes.
  Shape Expect(int i, const Shape& wanted) const;

  // What is left unknown, the kernel decides.
  void set_output(int i, Shape shape);

 private:
  friend struct internal::Access;

  explicit ShapeCall(ShapeContext& context);

  ShapeContext& context_;
};

// What a kernel gets: dense arrays, whose shapes the rule has accepted.
class KernelCall : public OpCall {
 public:
  int num_inputs() const;
  int num_outputs() const;

  const Array& input(int i) const;
  // The elements of input i. Throws unless `T` is their type.
  template <Element T>
  absl::Span<const T> values(int i) const {
    return InputOf(i, kDTypeOf<T>).template values<T>();
  }

  // Makes output i, and gives its elements to fill; numbers are uninitialised.
  // `shape` is needed only if the rule has left something unknown.
  template <Element T>
  absl::Span<T> Allocate(int i, const std::optional<Shape>& shape = {}) {
    return NewOutput(i, kDTypeOf<T>, shape).template mutable_values<T>();
  }
  // Gives an output that exists already, such as an input. Both ways throw if
  // it contradicts the signature or the shape rule.
  void set_output(int i, Array value);

 private:
  friend struct internal::Access;

  explicit KernelCall(KernelRun& run);

  const Array& InputOf(int i, DType dtype) const;
  Array NewOutput(int i, DType dtype, const std::optional<Shape>& shape);

  KernelRun& run_;
};

// What a gradient rule gets: tensors of the current context, eager or traced.
class GradientCall : public OpCall {
 public:
  int num_inputs() const;
  int num_outputs() const;

  const Tensor& input(int i) const;
  const Tensor& output(int i) const;
  // The gradient of output i; zeros if that is not used.
  Tensor dy(int i) const;

  // Whether anything needs the gradient of input i.
  bool wants(int i) const;
  // Gives the gradient of input i, in the dtype and shape of that. An input
  // that is given none does not affect the outputs.
  void set_dx(int i, Tensor gradient);

 private:
  friend struct internal::Access;

  explicit GradientCall(internal::Backward& backward);

  internal::Backward& backward_;
};

// The callbacks may run on several threads at once. What one throws becomes the
// error of the op; an Error keeps its code.
struct CustomOp {
  using Kernel = std::function<void(KernelCall&)>;

  // It begins with a capital letter.
  std::string name;
  // One sentence for `unified ops`.
  std::string summary = {};

  // In the notation of TensorFlow's op registrations: "rate: float = 0.5",
  // "T: {float, double}" and "N: int >= 2"; "x: T" and "parts: N * float".
  std::vector<std::string> attrs = {};
  std::vector<std::string> inputs = {};
  std::vector<std::string> outputs = {};

  // Whether it has an effect, or may give other results for the same inputs.
  // Otherwise a plan may drop it, merge it with its equal, or run it ahead.
  bool is_stateful = false;

  // Refuses inputs by throwing, and gives the shapes of the outputs. It runs in
  // a trace and before each kernel. Without it they are unknown.
  std::function<void(ShapeCall&)> shapes = {};

  // Gives every output, on the host, whichever device the op is placed on. An
  // op without a kernel can still be traced and exported.
  Kernel kernel = {};
  // In place of `kernel`: makes one for each node, which is kept with the
  // device. Eager uses with equal attributes count as one node.
  std::function<Kernel(const OpCall&)> make_kernel = {};

  // Written with ops. If those have gradients, so has this, to any order.
  std::function<void(GradientCall&)> gradient = {};
};

// Adds the op for the rest of the process; thread-safe. Throws if its name is
// taken or its signature is malformed; while a plugin is being loaded,
// LoadPlugin throws instead. Register an op before loading a graph that has it.
void RegisterOp(const CustomOp& op);

// Loads a shared library for good, which runs its code, and gives the names of
// the ops that it has registered. It either links unified_api and defines
// UnifiedPluginMain, or is written against TensorFlow's C API. Loading it again
// has the same outcome and no effect.
std::vector<std::string> LoadPlugin(const std::string& path);

}  // namespace unified

// A plugin defines this, and calls RegisterOp in it.
extern "C" [[gnu::visibility("default")]] void UnifiedPluginMain();

#endif  // UNIFIED_API_CUSTOM_OP_H_
