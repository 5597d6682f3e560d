// Graphs written as lists of nodes, for the ops that only graphs can hold.

#ifndef UNIFIED_API_TESTS_SUPPORT_GRAPH_LINES_H_
#define UNIFIED_API_TESTS_SUPPORT_GRAPH_LINES_H_

#include <string>
#include <utility>
#include <vector>

#include "core/status.h"
#include "graph/graph_def.h"
#include "graph/node_linker.h"
#include "unified_api/tensor.h"

namespace unified {

struct Line {
  std::string name;
  std::string op;
  // "node", "node:1" or "^node".
  std::vector<std::string> inputs = {};
  AttrMap attrs = {};
};
using Lines = std::vector<Line>;

inline Line InputLine(std::string name, DType dtype = kInt32) {
  return {std::move(name), "Placeholder", {}, {{"dtype", dtype}}};
}

inline Line ConstLine(std::string name, const Tensor& value,
                      std::vector<std::string> controls = {}) {
  return {std::move(name),
          "Const",
          std::move(controls),
          {{"dtype", value.dtype()}, {"value", value.array()}}};
}

inline Line VariableLine(std::string name, DType dtype = kInt32) {
  return {std::move(name),
          "VariableV2",
          {},
          {{"dtype", dtype}, {"shape", Shape::Unknown()}}};
}

inline Line EnterLine(std::string name, std::string input, bool is_constant,
                      std::string op = "Enter") {
  return {std::move(name),
          std::move(op),
          {std::move(input)},
          {{"frame_name", "loop"}, {"is_constant", is_constant}}};
}

// Appends a variable of the loop whose condition is "cond". The loop has its
// value as `name`, the body as `name`/body, and what follows as `name`/exit.
inline void AddLoopVariable(Lines& lines, const std::string& name,
                            const std::string& first, const std::string& next,
                            const std::string& prefix = "") {
  lines.insert(lines.end(),
               {EnterLine(name + "/enter", first, false, prefix + "Enter"),
                {name, prefix + "Merge", {name + "/enter", name + "/next"}},
                {name + "/switch", prefix + "Switch", {name, "cond"}},
                {name + "/body", prefix + "Identity", {name + "/switch:1"}},
                {name + "/next", prefix + "NextIteration", {next}},
                {name + "/exit", prefix + "Exit", {name + "/switch"}}});
}

// A loop in which "i" counts up to the input "n".
inline Lines CountingLoop() {
  Lines lines = {InputLine("n"),
                 ConstLine("zero", Constant(0)),
                 EnterLine("n/enter", "n", true),
                 {"less", "Less", {"i", "n/enter"}},
                 {"cond", "LoopCond", {"less"}},
                 ConstLine("one", Constant(1), {"^i/body"}),
                 {"i/add", "AddV2", {"i/body", "one"}}};
  AddLoopVariable(lines, "i", "zero", "i/add");
  return lines;
}

inline Lines operator+(Lines a, const Lines& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

inline GraphFile GraphOf(const Lines& lines) {
  std::vector<NodeDraft> drafts;
  for (const auto& [name, op, inputs, attrs] : lines) {
    NodeDraft& draft = drafts.emplace_back(NodeDraft{name, op, {}, {}, attrs});
    for (const std::string& input : inputs) {
      const size_t colon = input.find(':');
      if (input[0] == '^') {
        draft.control_inputs.push_back(input.substr(1));
      } else {
        draft.inputs.push_back(
            {input.substr(0, colon),
             colon == input.npos ? 0 : std::stoi(input.substr(colon + 1))});
      }
    }
  }
  GraphFile file;
  file.file_order = OrThrow(NodeLinker(file.graph).AddNodes(std::move(drafts)));
  return file;
}

}  // namespace unified

#endif  // UNIFIED_API_TESTS_SUPPORT_GRAPH_LINES_H_
