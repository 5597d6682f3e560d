// Adds well-formed nodes to a GraphDef's graph or to one of its functions.

#ifndef UNIFIED_API_TESTS_FUZZ_GRAPH_EDITOR_H_
#define UNIFIED_API_TESTS_FUZZ_GRAPH_EDITOR_H_

#include <string>
#include <string_view>
#include <vector>

#include "core/op_signature.h"
#include "graph/graph.h"
#include "tests/fuzz/dice.h"
#include "unified/proto/graph.pb.h"

namespace unified::fuzz {

void SetAttr(google::protobuf::RepeatedPtrField<proto::AttrEntry>& attrs,
             std::string_view name, const AttrValue& value);

class GraphEditor {
 public:
  using Nodes = google::protobuf::RepeatedPtrField<proto::NodeDef>;

  struct Value {
    // As an input names it.
    std::string spelling;
    std::string node;
    DType dtype = DType::kInvalid;
    Shape shape = Shape::Unknown();
  };

  // Edits the function at that position, or with -1 the graph itself.
  GraphEditor(proto::GraphDef& graph, int function, Dice& dice);

  // Null for the graph itself.
  proto::FunctionDef* function() const { return function_; }
  Nodes& nodes() const { return nodes_; }
  const std::vector<std::string>& function_names() const { return names_; }

  // Its dtype is kInvalid if it is not known.
  Value Find(const std::string& spelling) const;

  // Until it is called again, Pick avoids what may depend on `node`.
  void StayBefore(std::string_view node);

  // Mostly one like `like`, and sometimes a new constant. kInvalid fits all.
  Value Pick(const Value& like);
  Value Pick() { return Pick(Value()); }

  // These give the new node's outputs. `first` is its first input that fits.
  std::vector<Value> AddOp(const OpSignature& signature, const Value& first,
                           AttrMap attrs = {});
  // A call, a branch or a loop with functions of the library.
  std::vector<Value> AddCall(const Value& first);

  std::string FreeName();

 private:
  void LearnValues(const Graph& graph, bool is_function);
  Value AddConst(const Value& like);
  DType ChooseType(const OpSignature& signature, const ArgSpec& arg,
                   const Value& first, const AttrMap& attrs);
  std::vector<Value> AddNode(const OpSignature& signature,
                             const std::vector<Value>& inputs,
                             const AttrMap& attrs);

  proto::GraphDef& graph_;
  proto::FunctionDef* const function_;
  Nodes& nodes_;
  Dice& dice_;
  std::vector<std::string> names_;
  // Each after those that it depends on.
  std::vector<Value> values_;
  std::string horizon_;
};

}  // namespace unified::fuzz

#endif  // UNIFIED_API_TESTS_FUZZ_GRAPH_EDITOR_H_
