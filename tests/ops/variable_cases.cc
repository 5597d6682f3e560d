#include <cstdint>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/ops/op_case.h"
#include "unified_api/ops/slicing.h"
#include "unified_api/ops/variable_slices.h"
#include "unified_api/variable.h"

namespace unified {
namespace {

using T = const Tensor&;

constexpr auto kNoValue = absl::StatusCode::kFailedPrecondition;

RawOp On(std::string_view type, const Variable& variable) {
  RawOp op(type);
  op.Input(variable.handle());
  return op;
}

Variable Named(std::string_view name, std::string_view container = "") {
  return Variable::FromHandle(RawOp("VarHandleOp")
                                  .Attr("container", container)
                                  .Attr("shared_name", name)
                                  .Attr("dtype", kInt32)
                                  .Attr("shape", Shape::Unknown())
                                  .Run(),
                              {kInt32});
}

// A model that applies `update` to a variable that starts as its first input.
template <typename Indices>
auto Updating(void (*update)(const Variable&, const Indices&, const Operand&)) {
  return [update](T x, T indices, T updates) {
    const Variable v(x);
    update(v, indices, updates);
    return v.Read();
  };
}

OP_CASE(VarHandleOp, FindsItsVariableByContainerAndName) {
  const auto model = [](T x) {
    Named("a").Assign(x);
    Named("a", "other").Assign(2);
    Named("").Assign(3);
    return std::tuple(Named("a").Read(), Named("a", "other").Read(),
                      Named("").Read());
  };
  Given({Constant(1)}, model).GivesAll({Constant(1), Constant(2), Constant(3)});
  Given({}, [] {
    return Named("b").Read();
  }).Fails({"uninitialized"}, kNoValue);
}

OP_CASE(DestroyResourceOp, LeavesNoValueUntilTheNextAssignment) {
  const auto model = [](T x) {
    const Variable v(x);
    On("DisableCopyOnRead", v).RunAll();
    const Tensor before = On("VarIsInitializedOp", v).Run();
    On("DestroyResourceOp", v).RunAll();
    On("DestroyResourceOp", v).RunAll();
    const Tensor after = On("VarIsInitializedOp", v).Run();
    v.Assign(x);
    return std::tuple(before, after, v.Read());
  };
  Given({Constant(4)}, model)
      .GivesAll({Constant(true), Constant(false), Constant(4)});
  Given({Constant(4)}, [](T x) {
    const Variable v("gone", x);
    On("DestroyResourceOp", v).RunAll();
    v += x;
  }).Fails({"'gone'", "destroyed"}, kNoValue);
  Given({}, [] {
    On("DestroyResourceOp", Named("b"))
        .Attr("ignore_lookup_error", false)
        .RunAll();
  }).Fails({"has no value"}, absl::StatusCode::kNotFound);
}

OP_CASE(AssignVariableOp, ChangesTheShapeUnlessToldNotTo) {
  const auto assigning = [](bool validates) {
    return [validates](T x, T y) {
      const Variable v("v", x, {.shape = Shape::Unknown()});
      const Tensor before = On("VariableShape", v).Run();
      On("AssignVariableOp", v)
          .Input(y)
          .Attr("validate_shape", validates)
          .RunAll();
      return std::tuple(before,
                        On("VariableShape", v).Attr("out_type", kInt64).Run(),
                        v.Read());
    };
  };
  const Tensor words = Constant({{"a", "b", "c"}, {"d", "e", "f"}});
  Given({words[0], words}, assigning(false))
      .GivesAll({Constant({3}), Constant({2, 3}, kInt64), words});
  Given({words[0], words}, assigning(true)).Fails({"[3]", "[2,3]"});
}

OP_CASE(ReadVariableOp, RefusesAnotherDType) {
  Given({Constant(1)}, [](T x) {
    return On("ReadVariableOp", Variable(x)).Attr("dtype", kFloat).Run();
  }).Fails({"holds int32, not float32"});
}

OP_CASE(AssignAddVariableOp, LeavesEarlierReadsAlone) {
  const auto model = [](T x, T y) {
    const Variable v(x);
    v += y;
    const Tensor middle = v;
    v += v;
    v -= y;
    return std::tuple(x, middle, v.Read());
  };
  for (const DType dtype : {kUInt8, kInt64, kHalf, kFloat, kComplex128}) {
    const Tensor x = Constant({1, 2}, dtype);
    Given({x, Constant({10, 20}, dtype)}, model)
        .GivesAll({Constant({1, 2}, dtype), Constant({11, 22}, dtype),
                   Constant({12, 24}, dtype)});
  }
  const Tensor empty = Counting({0, 2});
  Given({empty, empty}, model).GivesAll({empty, empty, empty});
  Given({Constant({1, 2}), Constant({1})}, model).Fails({"[2]", "[1]"});
}

OP_CASE(ResourceGather, ReadsRows) {
  const auto reading = [](int64_t batch_dims) {
    return [=](T x, T at) { return SparseRead(Variable(x), at, batch_dims); };
  };
  const Tensor x = Counting({2, 3});
  Given({x, Constant({1, 1, 0})}, reading(0))
      .Gives({{3, 4, 5}, {3, 4, 5}, {0, 1, 2}});
  Given({x, Constant({{2}, {0}})}, reading(1)).Gives({{2}, {3}});
  Given({x, Constant({2})}, reading(0)).Fails({"index 2", "[0, 2)"});
  Given({x, Constant({0})}, reading(-1)).Fails({"batch_dims", "-1"});
  Given({x, Constant({{1, 2}, {0, 1}})}, [](T value, T at) {
    return SparseReadNd(Variable(value), at);
  }).Gives({5, 1});
}

OP_CASE(ResourceScatter, AppliesRepeatedIndicesInOrder) {
  const std::vector<Tensor> inputs = {Constant({{24, 60}, {7, 7}, {6, 1}}),
                                      Constant({0, 2, 0}),
                                      Constant({{2, 3}, {3, 2}, {4, 5}})};
  Given(inputs, Updating(ScatterUpdate)).Gives({{4, 5}, {7, 7}, {3, 2}});
  Given(inputs, Updating(ScatterAdd)).Gives({{30, 68}, {7, 7}, {9, 3}});
  Given(inputs, Updating(ScatterSub)).Gives({{18, 52}, {7, 7}, {3, -1}});
  Given(inputs, Updating(ScatterMul)).Gives({{192, 900}, {7, 7}, {18, 2}});
  Given(inputs, Updating(ScatterDiv)).Gives({{3, 4}, {7, 7}, {2, 0}});
  Given(inputs, Updating(ScatterMin)).Gives({{2, 3}, {7, 7}, {3, 1}});
  Given(inputs, Updating(ScatterMax)).Gives({{24, 60}, {7, 7}, {6, 2}});
}

OP_CASE(ResourceScatter, TakesAScalarOrARowForEachIndex) {
  const Tensor x = Constant({8, 8, 8});
  const Tensor indices = Constant({{0, 2}, {0, 0}});
  Given({x, indices, Constant(2)}, Updating(ScatterDiv)).Gives({1, 8, 4});
  Given({x, Counting({0}), Counting({0})}, Updating(ScatterAdd)).Gives(x);
  Given({x, indices, Counting({4})}, Updating(ScatterAdd))
      .Fails({"updates", "indices", "shape"});
  Given({Constant(1), indices, Constant(1)}, Updating(ScatterAdd))
      .Fails({"rank of at least 1"});
  Given({Counting({0}), indices, Constant(1)}, Updating(ScatterAdd))
      .Fails({"empty shape [0]"});
}

OP_CASE(ResourceScatterNd, UpdatesElements) {
  const std::vector<Tensor> inputs = {Constant({{1, 2}, {3, 4}}),
                                      Constant({{0, 1}, {1, 0}, {0, 1}}),
                                      Constant({5, 1, 7})};
  Given(inputs, Updating(ScatterNdUpdate)).Gives({{1, 7}, {1, 4}});
  Given(inputs, Updating(ScatterNdAdd)).Gives({{1, 14}, {4, 4}});
  Given(inputs, Updating(ScatterNdSub)).Gives({{1, -10}, {2, 4}});
  Given(inputs, Updating(ScatterNdMin)).Gives({{1, 2}, {1, 4}});
  Given(inputs, Updating(ScatterNdMax)).Gives({{1, 7}, {3, 4}});
  Given({inputs[0], Constant({{0, 2}}), Constant({1})}, Updating(ScatterNdAdd))
      .Fails({"[0, 2]", "outside"});
}

OP_CASE(ResourceStridedSliceAssign, BroadcastsIntoTheSlice) {
  const auto rows = [](T x, T begin, T end, T value) {
    const Variable v(x);
    AssignSlice(v, {Slice(begin, end)}, value);
    return v.Read();
  };
  const Tensor x = Counting({3, 3});
  Given({x, Constant(-1), Constant(9), Constant(0)}, rows)
      .Gives({{0, 1, 2}, {3, 4, 5}, {0, 0, 0}});
  Given({x, Constant(2), Constant(1), Constant(0)}, rows).Gives(x);
  Given({x, Constant(0), Constant(1), Constant({1, 2})}, rows)
      .Fails({"cannot broadcast", "[2]"});

  const auto twice = [](T start, T value) {
    const Variable v(start);
    AssignSlice(v, {Slice(0, 2), Slice(1, kOpen)}, value);
    AssignSlice(v, {-1, Slice(kOpen, kOpen, 2)}, 9);
    return v.Read();
  };
  Given({x, Constant({-1, -2})}, twice)
      .Gives({{0, -1, -2}, {3, -1, -2}, {9, 7, 9}});
}

}  // namespace
}  // namespace unified
