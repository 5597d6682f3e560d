#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "gtest/gtest.h"
#include "tests/ops/op_case.h"
#include "unified_api/ops/matmul.h"

namespace unified {
namespace {

auto Of(std::string_view equation) {
  return [=](const std::vector<Tensor>& x) {
    return x.size() == 1 ? Einsum(equation, x[0])
                         : Einsum(equation, x[0], x[1]);
  };
}

// The label 'a' has size 1, 'b' size 2, and so on.
int64_t SizeOf(char label) { return label - 'a' + 1; }

Shape ShapeOf(std::string_view labels) {
  Dims dims;
  for (const char label : labels) dims.push_back(SizeOf(label));
  return Shape(dims);
}

// Checks against the definition, for inputs whose elements are their positions:
// a sum over all values of all labels.
void CheckDefinition(const std::vector<std::string>& inputs,
                     const std::string& output) {
  std::map<char, int64_t> values;
  std::vector<Tensor> tensors;
  std::string equation;
  for (const std::string& labels : inputs) {
    for (const char label : labels) values[label] = 0;
    equation += (tensors.empty() ? "" : ",") + labels;
    tensors.push_back(Counting(ShapeOf(labels), kFloat));
  }
  equation += "->" + output;
  const auto position = [&](const std::string& labels) {
    int64_t flat = 0;
    for (const char label : labels)
      flat = (flat * SizeOf(label)) + values[label];
    return flat;
  };
  const auto advance = [&] {
    for (auto& [label, value] : values) {
      value = (value + 1) % SizeOf(label);
      if (value != 0) return true;
    }
    return false;
  };
  std::vector<float> sums(ShapeOf(output).num_elements());
  for (bool more = true; more; more = advance()) {
    int64_t product = 1;
    for (const std::string& labels : inputs) product *= position(labels);
    sums[position(output)] += static_cast<float>(product);
  }
  SCOPED_TRACE(equation);
  Given(tensors, Of(equation)).Gives(FromSpan(sums, ShapeOf(output)));
}

OP_CASE(Einsum, RearrangesAndSumsOneInput) {
  CheckDefinition({""}, "");
  CheckDefinition({"bcd"}, "dbc");
  CheckDefinition({"bacd"}, "ca");
  CheckDefinition({"cc"}, "");
  CheckDefinition({"cbcc"}, "bc");
  CheckDefinition({"cb"}, "cbcc");
  CheckDefinition({"ab"}, "aabb");
}

OP_CASE(Einsum, ContractsTwoInputs) {
  CheckDefinition({"bc", "cd"}, "bd");
  CheckDefinition({"bc", "c"}, "b");
  CheckDefinition({"cbd", "edb"}, "ebc");
  CheckDefinition({"bcde", "dcf"}, "efb");
  CheckDefinition({"bcce", "fcd"}, "db");
  CheckDefinition({"ba", "ac"}, "cab");
  CheckDefinition({"bc", "cd"}, "bdb");
}

OP_CASE(Einsum, FormsOuterAndDotProducts) {
  CheckDefinition({"", "b"}, "b");
  CheckDefinition({"b", "c"}, "cb");
  CheckDefinition({"bc", "cb"}, "bc");
  CheckDefinition({"bcd", "dcb"}, "c");
  CheckDefinition({"b", "c"}, "");
  CheckDefinition({"bc", "bc"}, "bb");
}

OP_CASE(Einsum, BroadcastsUnderTheEllipsis) {
  Given({Counting({2, 1, 2}), Counting({3, 2})}, Of("...i,...i->..."))
      .Gives({{1, 3, 5}, {3, 13, 23}});
  Given({Counting({2, 3, 2})}, Of("i...i->...")).Gives({7, 11, 15});
  Given({Counting({2, 2}), Counting({2})}, Of("i...,j->j...i"))
      .Gives({{{0, 0}, {0, 0}}, {{0, 2}, {1, 3}}});
  Given({Counting({3})}, Of("...i->i")).Gives({0, 1, 2});
}

OP_CASE(Einsum, TakesEveryKindOfNumber) {
  for (const DType dtype : {kHalf, kBFloat16, kDouble, kUInt8, kInt32, kInt64,
                            kComplex64, kComplex128}) {
    const Tensor x = Counting({2, 2}, dtype);
    Given({x, x}, Of("ij,kj->ik")).Gives({{1, 3}, {3, 13}}, dtype);
    Given({x, x}, Of("ij,ij->ii")).Gives({{1, 0}, {0, 13}}, dtype);
  }
  Given({Constant({true})}, Of("i->")).Fails({"numbers", "bool"});
}

OP_CASE(Einsum, TakesEmptyInputs) {
  Given({Counting({2, 0}), Counting({0})}, Of("ij,j->i")).Gives({0, 0});
  Given({Counting({2, 0})}, Of("ij->ji")).Gives(Counting({0, 2}));
}

OP_CASE(Einsum, RefusesMalformedEquations) {
  const Tensor x = Counting({2, 2});
  Given({x}, Of("ij")).Fails({"'ij' needs '->'"});
  Given({x}, Of("i..->i")).Fails({"stray '.'"});
  Given({x}, Of("...i...->i")).Fails({"stray '.'"});
  Given({x}, Of("ij->i->j")).Fails({"stray '-'"});
  Given({x}, Of("ij->k")).Fails({"'k' is on no input"});
  Given({x, x}, Of("ij,jk,kl->il")).Fails({"more than two inputs"});
  Given({x}, Of("ij,jk->ik")).Fails({"2 inputs"});
  const std::string too_long = "ij->" + std::string(300, 'i');
  Given({x}, Of(too_long)).Fails({"at most 254 axes"});
}

OP_CASE(Einsum, RefusesShapesThatDoNotFit) {
  const Tensor x = Counting({2, 3});
  Given({x}, Of("i->i")).Fails({"'i' need rank 1"});
  Given({x}, Of("ijk...->i")).Fails({"rank 3 or more"});
  Given({x}, Of("ii->i")).Fails({"'i' has both size 2 and size 3"});
  Given({x, Counting({1})}, Of("ij,j->i")).Fails({"size 3 and size 1"});
  Given({x}, Of("...i->i")).Fails({"the result needs it too"});
  Given({x, Counting({4, 3})}, Of("...i,...i->...")).Fails({"[2]", "[4]"});
}

}  // namespace
}  // namespace unified
