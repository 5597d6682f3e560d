// Small GraphDefs, in text, that ask for far more than their size. Each has the
// output "y", and no input unless it says so.

#ifndef UNIFIED_API_TESTS_SAFETY_GREEDY_GRAPHS_H_
#define UNIFIED_API_TESTS_SAFETY_GREEDY_GRAPHS_H_

#include <cstdint>
#include <string>
#include <vector>

namespace unified::greedy {

inline std::string Attr(const std::string& key, const std::string& value) {
  return " attr { key: '" + key + "' value { " + value + " } }";
}

inline std::string FloatT() { return Attr("T", "type: DT_FLOAT"); }
inline std::string Floats(const std::string& key) {
  return Attr(key, "list { type: DT_FLOAT }");
}
inline std::string Func(const std::string& key, const std::string& name) {
  return Attr(key, "func { name: '" + name + "' }");
}

// The fields of a node.
inline std::string Op(const std::string& name, const std::string& op,
                      const std::vector<std::string>& inputs,
                      const std::string& attrs = "") {
  std::string text = "{ name: '" + name + "' op: '" + op + "'";
  for (const std::string& input : inputs) text += " input: '" + input + "'";
  return text + attrs + " }\n";
}

// A scalar, or a vector of `count` times the value.
inline std::string Number(const std::string& name, int value,
                          int64_t count = 0) {
  const std::string dims =
      count == 0 ? "" : "dim { size: " + std::to_string(count) + " }";
  return Op(
      name, "Const", {},
      Attr("dtype", "type: DT_FLOAT") +
          Attr("value", "tensor { dtype: DT_FLOAT tensor_shape { " + dims +
                            " } float_val: " + std::to_string(value) + " }"));
}

// Its output is "output:0".
inline std::string CallOp(const std::string& name, const std::string& function,
                          const std::string& input) {
  return Op(name, "PartitionedCall", {input},
            Floats("Tin") + Floats("Tout") + Func("f", function));
}

// Takes the first branch unless `input` is 0.
inline std::string IfOp(const std::string& name, const std::string& input,
                        const std::string& then, const std::string& otherwise) {
  return Op(name, "If", {input, input},
            Attr("Tcond", "type: DT_FLOAT") + Floats("Tin") + Floats("Tout") +
                Func("then_branch", then) + Func("else_branch", otherwise));
}

// From the float "x" to the float "r".
inline std::string Def(const std::string& name,
                       const std::vector<std::string>& nodes,
                       const std::string& result) {
  std::string text = "function { signature { name: '" + name +
                     "' input_arg { name: 'x' type: DT_FLOAT }"
                     " output_arg { name: 'r' type: DT_FLOAT } }\n";
  for (const std::string& node : nodes) text += "node_def " + node;
  return text + "ret { key: 'r' value: '" + result + "' } }\n";
}

// Gives the input "x" to the function `name` of `library`.
inline std::string Calling(const std::string& name,
                           const std::string& library) {
  return "node " + Op("x", "Placeholder", {}, Attr("dtype", "type: DT_FLOAT")) +
         "node " + CallOp("y", name, "x") + "library {\n" + library + "}\n";
}

// The sum of `copies` constants of `count` floats.
inline std::string RepeatedConstants(int64_t count, int copies = 1) {
  std::string text;
  std::vector<std::string> names;
  for (int i = 0; i < copies; ++i) {
    names.push_back("c" + std::to_string(i));
    text += "node " + Number(names.back(), i + 1, count);
  }
  return text + "node " +
         Op("y", "AddN", names,
            FloatT() + Attr("N", "i: " + std::to_string(copies)));
}

inline std::string TerabyteConstant() {
  return "node " + Number("y", 1, int64_t{1} << 38);
}

// These have the input "x".

inline std::string EndlessRecursion() {
  return Calling("f", Def("f", {Op("again", "f", {"x"})}, "again:r:0"));
}

// 1 + 2 + ... + x. With `is_direct`, a node has "sum" as its op. The library
// starts with "sum" or with its branch, which moves the call that is by name.
inline std::string Triangle(bool is_direct, bool starts_with_branch) {
  const std::string sum =
      Def("sum", {IfOp("if", "x", "more", "same")}, "if:output:0");
  const std::string more =
      Def("more",
          {Number("one", 1), Op("less", "Sub", {"x", "one:output:0"}, FloatT()),
           is_direct ? Op("rest", "sum", {"less:z:0"})
                     : CallOp("rest", "sum", "less:z:0"),
           Op("all", "AddV2", {"x", is_direct ? "rest:r:0" : "rest:output:0"},
              FloatT())},
          "all:z:0");
  return Calling("sum", (starts_with_branch ? more + sum : sum + more) +
                            Def("same", {}, "x"));
}

// Each of `levels` functions calls the next twice, or has it as the branches of
// two Ifs. The last one negates.
inline std::string Doubling(int levels, bool through_branches = false) {
  std::string library;
  for (int i = 0; i < levels; ++i) {
    const std::string next = "f" + std::to_string(i + 1);
    const auto call = [&](const std::string& name, const std::string& input) {
      return through_branches ? IfOp(name, input, next, next)
                              : CallOp(name, next, input);
    };
    library += Def("f" + std::to_string(i),
                   {call("a", "x"), call("b", "a:output:0")}, "b:output:0");
  }
  return Calling("f0",
                 library + Def("f" + std::to_string(levels),
                               {Op("n", "Neg", {"x"}, FloatT())}, "n:y:0"));
}

// Each function has the next as both branches of one If, so a run is short.
inline std::string NestedBranches(int levels) {
  std::string library;
  for (int i = 0; i < levels; ++i) {
    const std::string next = "f" + std::to_string(i + 1);
    library += Def("f" + std::to_string(i), {IfOp("a", "x", next, next)},
                   "a:output:0");
  }
  return Calling("f0", library + Def("f" + std::to_string(levels), {}, "x"));
}

// It never ends unless "x" is 0.
inline std::string EndlessLoop() {
  return Calling(
      "loop",
      Def("same", {}, "x") +
          Def("loop",
              {Op("w", "While", {"x"},
                  Floats("T") + Func("cond", "same") + Func("body", "same"))},
              "w:output:0"));
}

// The text of a SavedModel that has the asset `filename`.
inline std::string ModelWithAsset(const std::string& filename) {
  return "meta_graphs { meta_info_def { tags: 'serve' } graph_def { node " +
         Op("path", "Placeholder", {}, Attr("dtype", "type: DT_STRING")) +
         "node " + Op("y", "ReadFile", {"path"}) +
         "} asset_file_def { tensor_info { name: 'path:0' } filename: '" +
         filename +
         "' } signature_def { key: 'serving_default' value { outputs {"
         " key: 'y' value { name: 'y:0' dtype: DT_STRING } } } } }";
}

}  // namespace unified::greedy

#endif  // UNIFIED_API_TESTS_SAFETY_GREEDY_GRAPHS_H_
