// A traced or imported computation, at the expression level. Everything here
// throws Error.

#ifndef UNIFIED_API_FUNCTION_H_
#define UNIFIED_API_FUNCTION_H_

#include <concepts>
#include <initializer_list>
#include <iosfwd>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "unified_api/abstract_function.h"
#include "unified_api/attr.h"
#include "unified_api/operand.h"
#include "unified_api/outputs.h"
#include "unified_api/source_location.h"
#include "unified_api/structure.h"

namespace unified {

class Function;

namespace internal {
struct Access;
class Node;
struct SignatureExtras;
}  // namespace internal

// Reads one node of a function; valid while that function lives.
class NodeView {
 public:
  // An output of another node.
  struct Input {
    std::string_view node;
    int output = 0;
    friend bool operator==(const Input&, const Input&) = default;
  };

  std::string_view name() const;
  // The op's name. Parameters are "Placeholder" nodes.
  std::string_view op() const;
  std::vector<Input> inputs() const;
  // The nodes that must run first, though they pass it no value.
  std::vector<std::string_view> control_inputs() const;
  const AttrMap& attrs() const;
  // The inferred dtype and shape of each output.
  std::vector<Spec> outputs() const;
  // Where it was traced, if that is known.
  SourceLocation location() const;

 private:
  friend class Function;

  explicit NodeView(const internal::Node& node) : node_(&node) {}

  const internal::Node* node_;
};

// Protobuf's wire format, or its text format.
enum class Encoding : uint8_t { kBinary, kText };

struct ExportOptions {
  // Ignored by Save, which goes by the file's ending.
  Encoding encoding = Encoding::kBinary;
  // Replaces every call by the body of the function that it calls.
  bool inline_calls = false;
};

// Chooses the part of a GraphDef that becomes a function. Tensors are named
// "node" or "node:index".
struct ImportOptions {
  // The tensors that become parameters; whatever feeds them is cut off. By
  // default, the Placeholders that the outputs depend on.
  std::vector<std::string> inputs = {};
  // By default, the outputs that no node uses.
  std::vector<std::string> outputs = {};
};

// A shared, immutable function. Calling it runs it in eager code and records a
// call in a trace. It needs no Runtime until then, and threads may share it.
class Function {
 public:
  // Throws if `function` is null.
  explicit Function(FunctionPtr function,
                    std::shared_ptr<const internal::Layouts> layouts = nullptr);

  // These read both encodings, and tell them apart by the content. The
  // variables of a GraphDef are new ones, which belong to the function.
  static Function FromGraphDef(std::string_view bytes,
                               const ImportOptions& options = {});
  static Function FromFunctionDef(std::string_view bytes);
  // Reads a file that holds a GraphDef or a FunctionDef.
  static Function Load(const std::string& path,
                       const ImportOptions& options = {});

  // The function as contexts take it; never null.
  const FunctionPtr& get() const { return function_; }
  const std::string& name() const { return function_->name(); }
  // The parameters that a caller passes; captures are not among them.
  absl::Span<const Spec> inputs() const;
  absl::Span<const Spec> outputs() const { return function_->outputs(); }
  // The parameters and ops of the body, each after its inputs.
  std::vector<NodeView> nodes() const;

  // Calls with arguments by position. A number takes its parameter's dtype.
  Outputs operator()() const { return CallWith({}); }
  template <std::convertible_to<Operand>... More>
  Outputs operator()(const Operand& first, const More&... more) const {
    return CallWith({first, more...});
  }
  // Calls with structures, which must be nested as the inputs given to Trace
  // were; see structure.h.
  template <typename... Arguments>
    requires(!(std::convertible_to<const Arguments&, Operand> && ...))
  Outputs operator()(const Arguments&... arguments) const {
    std::vector<Tensor> flat;
    const internal::Layout layout =
        internal::Flatten(std::tie(arguments...), flat);
    return CallFlattened(layout, flat);
  }
  // Calls with arguments by name: `f({{"pixels", images}})`. An input for which
  // a loaded model has a default may be left out.
  Outputs operator()(
      std::initializer_list<std::pair<std::string, Tensor>> arguments,
      SourceLocation location = SourceLocation::Current()) const {
    return CallByName(arguments, location);
  }
  // These two take arguments that are put together at run time.
  Outputs Call(absl::Span<const Tensor> arguments,
               SourceLocation location = SourceLocation::Current()) const;
  Outputs CallByName(absl::Span<const std::pair<std::string, Tensor>> arguments,
                     SourceLocation location = SourceLocation::Current()) const;

  // A GraphDef with a named Placeholder for each input, a named Identity for
  // each output, and the called functions in its library. The same function
  // always gives the same bytes. The variables that it uses are written with
  // their present values, which the graph assigns on its first run.
  std::string ToGraphDef(const ExportOptions& options = {}) const;
  // A FunctionDef has no library, so calls are always inlined.
  std::string ToFunctionDef(Encoding encoding = Encoding::kBinary) const;
  // A drawing of the graph in Graphviz's language.
  std::string ToDot(const ExportOptions& options = {}) const;

  // Writes the GraphDef (.pb, .pbtxt) or its drawing (.dot; .svg, which needs
  // Graphviz's `dot` program). On failure a file already there is left whole.
  void Save(const std::string& path, const ExportOptions& options = {}) const;
  // Writes the FunctionDef (.pb, .pbtxt) in the same way.
  void SaveFunctionDef(const std::string& path) const;

 private:
  friend struct internal::Access;

  Function(FunctionPtr function, internal::SignatureExtras extras);

  Outputs CallWith(std::initializer_list<Operand> arguments) const;
  Outputs CallFlattened(const internal::Layout& layout,
                        absl::Span<const Tensor> arguments) const;

  FunctionPtr function_;
  std::shared_ptr<const internal::Layouts> layouts_;
  std::shared_ptr<const internal::SignatureExtras> extras_;
};

// Prints the signature and a line for each node.
std::ostream& operator<<(std::ostream& out, const Function& function);

}  // namespace unified

#endif  // UNIFIED_API_FUNCTION_H_
