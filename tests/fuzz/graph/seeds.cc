#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "formats/model.h"
#include "graph/graph_def.h"
#include "graph/to_function.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/graph_seeds.h"
#include "unified_api/runtime.h"

namespace unified::fuzz {
namespace {

// Functions as ops, with attributes and lists.
constexpr std::string_view kGeneric = R"(
  node { name: 'x' op: 'Placeholder'
         attr { key: 'dtype' value { type: DT_FLOAT } } }
  node { name: 'sum' op: 'Total' input: ['x', 'x'] }
  node { name: 'y' op: 'Apply' input: 'sum'
         attr { key: 'g' value { func { name: 'Total'
           attr { key: 'N' value { i: 2 } }
           attr { key: 'T' value { type: DT_FLOAT } } } } } }
  library {
    function {
      signature { name: 'Total' attr { name: 'T' type: 'type' }
                  attr { name: 'N' type: 'int' }
                  input_arg { name: 'a' type_attr: 'T' number_attr: 'N' }
                  output_arg { name: 'b' type_attr: 'T' } }
      node_def { name: 'add' op: 'AddN' input: 'a'
                 attr { key: 'T' value { placeholder: 'T' } } }
      ret { key: 'b' value: 'add:sum:0' } }
    function {
      signature { name: 'Apply' attr { name: 'g' type: 'func' }
                  attr { name: 'T' type: 'type' }
                  input_arg { name: 'a' type_attr: 'T' }
                  output_arg { name: 'b' type_attr: 'T' } }
      node_def { name: 'call' op: 'PartitionedCall' input: ['a', 'a']
                 attr { key: 'Tout' value { list { type: DT_FLOAT } } }
                 attr { key: 'f' value { placeholder: 'g' } } }
      ret { key: 'b' value: 'call:output:0' } }
    gradient { function_name: 'Total' gradient_func: 'Apply' } })";

constexpr std::string_view kRecursive = R"(
  node { name: 'n' op: 'Placeholder'
         attr { key: 'dtype' value { type: DT_INT32 } } }
  node { name: 'y' op: 'Down' input: 'n' }
  library {
    function {
      signature { name: 'Down' input_arg { name: 'a' type: DT_INT32 }
                  output_arg { name: 'b' type: DT_INT32 } }
      node_def { name: 'sign' op: 'Sign' input: 'a' }
      node_def { name: 'less' op: 'Sub' input: ['a', 'sign:y:0'] }
      node_def { name: 'if' op: 'If' input: ['a', 'less:z:0']
                 attr { key: 'Tout' value { list { type: DT_INT32 } } }
                 attr { key: 'then_branch' value { func { name: 'Down' } } }
                 attr { key: 'else_branch' value { func { name: 'Same' } } } }
      ret { key: 'b' value: 'if:output:0' } }
    function {
      signature { name: 'Same' input_arg { name: 'a' type: DT_INT32 }
                  output_arg { name: 'b' type: DT_INT32 } }
      ret { key: 'b' value: 'a' } } })";

// A graph that calls a function with frames in it.
std::string LoopInFunction() {
  const GraphFile loop = GraphOf(CountingLoop());
  const Function count(
      std::make_shared<const GraphFunction>(OrThrow(SelectFunction(
          loop.graph, {.name = "Count",
                       .inputs = {{loop.graph.Find("n")}},
                       .results = {{"y", {loop.graph.Find("i/exit")}}}}))));
  return OrThrow(SerializeGraphDef(
      GraphOf({InputLine("n"),
               {"y",
                "PartitionedCall",
                {"n"},
                {{"f", count.get()}, {"Tout", std::vector{kInt32}}}}})));
}

}  // namespace

std::vector<std::string> Seeds() {
  const Runtime runtime;
  std::vector<std::string> seeds = {std::string(kGeneric),
                                    std::string(kRecursive), LoopInFunction()};
  for (const Function& function : TracedSeeds()) {
    seeds.push_back(FitForGraphDef(function).ToGraphDef());
  }
  for (const Lines& lines : OldSeeds()) {
    seeds.push_back(OrThrow(SerializeGraphDef(GraphOf(lines))));
  }
  return seeds;
}

}  // namespace unified::fuzz
