// Edits of a GraphDef that mostly leave a graph that can be imported.

#ifndef UNIFIED_API_TESTS_FUZZ_GRAPH_MUTATOR_H_
#define UNIFIED_API_TESTS_FUZZ_GRAPH_MUTATOR_H_

#include "tests/fuzz/dice.h"
#include "unified/proto/graph.pb.h"

namespace unified::fuzz {

// Makes a few changes to the graph or to one of its functions.
void MutateGraph(proto::GraphDef& graph, Dice& dice);

// Adds the nodes and functions of `other` under new names, and feeds its
// Placeholders from `graph`.
void CrossGraphs(proto::GraphDef& graph, proto::GraphDef other, Dice& dice);

}  // namespace unified::fuzz

#endif  // UNIFIED_API_TESTS_FUZZ_GRAPH_MUTATOR_H_
