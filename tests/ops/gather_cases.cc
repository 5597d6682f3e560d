#include <cstdint>
#include <limits>
#include <vector>

#include "tests/ops/labels.h"
#include "tests/ops/op_case.h"
#include "unified_api/ops/gathering.h"
#include "unified_api/ops/shaping.h"

namespace unified {
namespace {

using In = const Tensor&;

auto Along(GatherOptions options) {
  return [options](In x, In indices) { return Gather(x, indices, options); };
}

OP_CASE(Gather, PicksSlicesOfAnyDType) {
  for (const DType dtype : kEveryDType) {
    const Tensor x = Labels({{1, 2, 3}, {4, 5, 6}}, dtype);
    Given({x, Constant({1, 1, 0})}, Along({}))
        .Gives(Labels({{4, 5, 6}, {4, 5, 6}, {1, 2, 3}}, dtype));
    Given({x, Constant({{2}, {1}}, kInt64)}, Along({.axis = -1}))
        .Gives(Labels({{{3}, {2}}, {{6}, {5}}}, dtype));
  }
  Given({Counting({3, 2}), Constant(2, kInt16)}, Along({})).Gives({4, 5});
  Given({Counting({3, 2}), Constant({2})}, [](In x, In indices) {
    return RawOp("Gather").Input(x).Input(indices).Run();
  }).Gives({{4, 5}});
}

OP_CASE(Gather, GivesEachBatchItsOwnIndices) {
  const Tensor indices = Constant({{2}, {0}});
  Given({Counting({2, 3}), indices}, Along({.axis = 1, .batch_dims = 1}))
      .Gives({{2}, {3}});
  Given({Counting({2, 2, 3}), indices}, Along({.axis = 2, .batch_dims = -1}))
      .Gives({{{2}, {5}}, {{6}, {9}}});
}

OP_CASE(Gather, ReadsThroughViews) {
  Given({Counting({2, 3})}, [](In x) {
    return Gather(Transpose(x), {2, 0});
  }).Gives({{2, 5}, {0, 3}});
  Given({Counting({2, 3})}, [](In x) {
    return Reshape(x, Gather(ShapeOf(x), {1, 0}));
  }).Gives(Counting({3, 2}));
}

OP_CASE(Gather, TakesEmptyTensors) {
  Given({Counting({3, 2}), Counting({0})}, Along({})).Gives(Counting({0, 2}));
  Given({Counting({3, 0}), Constant({1})}, Along({})).Gives(Counting({1, 0}));
  Given({Counting({0, 2}), Constant({0})}, Along({})).Fails({"[0, 0)"});
}

OP_CASE(Gather, RefusesBadIndicesAndAxes) {
  const Tensor x = Counting({2, 3});
  Given({x, Constant({0, 2})}, Along({}))
      .Fails({"GatherV2", "index 2 at position 1", "[0, 2)"});
  Given({x, Constant({std::numeric_limits<int64_t>::min()})}, Along({}))
      .Fails({"-9223372036854775808"});
  Given({x, Constant({0})}, Along({.axis = 2})).Fails({"axis 2"});
  Given({x, Constant({0, 0})}, Along({.batch_dims = 1})).Fails({"batch axes"});
  Given({x, Constant({0})}, Along({.axis = 1, .batch_dims = 1}))
      .Fails({"[2,3]", "[1]"});
  Given({x, Constant({0})}, Along({.batch_dims = 2})).Fails({"batch_dims"});
  Given({Constant(1), Constant(0)}, Along({})).Fails({"rank"});
}

Tensor Tuples(In x, In indices) { return GatherNd(x, indices); }

auto WithPolicy(const char* policy) {
  return [policy](In x, In indices) {
    return RawOp("GatherNd")
        .Input(x)
        .Input(indices)
        .Attr("bad_indices_policy", policy)
        .Run();
  };
}

OP_CASE(GatherNd, PicksElementsOrSlices) {
  const Tensor x = Counting({2, 3});
  Given({x, Constant({{1, 2}, {0, 1}})}, &Tuples).Gives({5, 1});
  Given({x, Constant({1})}, &Tuples).Gives({3, 4, 5});
  Given({Counting({2}), Counting({2, 0})}, &Tuples).Gives({{0, 1}, {0, 1}});
  Given({x, Constant({{0, 0}, {0, 3}})}, &Tuples)
      .Fails({"[0, 3] at position 1", "[2, 3]"});
  Given({x, Constant({0, 0, 0})}, &Tuples).Fails({"3 axes"});
}

OP_CASE(GatherNd, MayIgnoreBadIndices) {
  const Tensor indices = Constant({{2}, {1}, {-1}});
  Given({Constant({7, 8}), indices}, WithPolicy("IGNORE")).Gives({0, 8, 0});
  Given({Constant({"a", "b"}), indices}, WithPolicy("IGNORE"))
      .Gives({"", "b", ""});
  Given({Constant({7, 8}), indices}, WithPolicy("WRAP")).Fails({"'WRAP'"});
}

OP_CASE(ScatterNd, AddsToZeros) {
  const auto into_three = [](In indices, In updates) {
    return ScatterNd(indices, updates, {3});
  };
  const Tensor indices = Constant({{2}, {0}, {2}}, kInt64);
  Given({indices, Constant({1, 2, 4})}, into_three).Gives({2, 0, 5});
  Given({indices, Constant({true, false, false})}, into_three)
      .Gives({false, false, true});
  Given({indices, Constant({"a", "b", "c"})}, into_three)
      .Gives({"b", "", "ac"});
  Given({Counting({0, 1}), Counting({0})}, into_three).Gives({0, 0, 0});
  Given({Constant({{3}}), Constant({1})}, into_three).Fails({"[0, 3)"});
  Given({indices, Constant({1, 2})}, into_three).Fails({"updates", "[2]"});
  Given({Constant({{0}}), Constant({1})}, [](In where, In updates) {
    return ScatterNd(where, updates, {0});
  }).Fails({"empty"});
}

auto Scattering(decltype(&TensorScatterAdd) scatter) {
  return [scatter](In x, In updates) {
    return scatter(x, Constant({{1}, {1}}), updates);
  };
}

OP_CASE(TensorScatter, AppliesUpdatesInOrder) {
  for (const DType dtype : kEveryDType) {
    const auto labels = [&](const Literal& row) {
      return Labels({{1, 2}, row}, dtype);
    };
    const std::vector<Tensor> inputs = {labels({9, 8}),
                                        Labels({{3, 4}, {6, 1}}, dtype)};
    Given(inputs, Scattering(TensorScatterUpdate)).Gives(labels({6, 1}));
    if (dtype == kBool || dtype == kString) continue;
    Given(inputs, Scattering(TensorScatterAdd)).Gives(labels({18, 13}));
    Given(inputs, Scattering(TensorScatterSub)).Gives(labels({0, 3}));
    if (IsComplex(dtype)) continue;
    Given(inputs, Scattering(TensorScatterMin)).Gives(labels({3, 1}));
    Given({labels({5, 5}), inputs[1]}, Scattering(TensorScatterMax))
        .Gives(labels({6, 5}));
  }
}

OP_CASE(TensorScatter, LeavesItsInputAlone) {
  Given({Constant({1, 2})}, [](In x) {
    return std::vector{TensorScatterUpdate(x, Constant({0}), 7), x};
  }).GivesAll({Constant({7, 2}), Constant({1, 2})});
}

OP_CASE(SparseToDense, PlacesValuesAmongDefaults) {
  const auto matrix = [](In indices, In values) {
    return SparseToDense(indices, {2, 2}, values, {.default_value = 9});
  };
  Given({Constant({{0, 1}, {1, 0}}), Constant({5, 6})}, matrix)
      .Gives({{9, 5}, {6, 9}});
  Given({Counting({0, 2}), Constant(5)}, matrix).Gives({{9, 9}, {9, 9}});
  Given({Constant({{1, 0}, {0, 1}}), Constant(5)}, matrix)
      .Fails({"[0, 1]", "out of order"});
  Given({Constant({{1, 0}, {1, 0}}), Constant(5)}, matrix).Fails({"repeated"});
  Given({Constant({{0, 2}}), Constant(5)}, matrix).Fails({"[0, 2]"});
  Given({Constant({0, 1}), Constant(5)}, matrix).Fails({"sparse_indices"});
  Given({Constant({{0, 1}}), Constant({5, 6})}, matrix)
      .Fails({"sparse_values"});

  const auto unchecked = [](In indices, In values) {
    return SparseToDense(indices, {3}, values, {.validate_indices = false});
  };
  Given({Constant({2, 1, 1}), Constant({1, 2, 3})}, unchecked).Gives({0, 3, 1});
  Given({Constant(1), Constant(5)}, unchecked).Gives({0, 5, 0});
}

OP_CASE(OneHot, TurnsOnOnePosition) {
  Given({Constant({2, -1, 3})}, [](In x) {
    return OneHot(x, 3);
  }).Gives({{0, 0, 1}, {0, 0, 0}, {0, 0, 0}}, kFloat);
  for (const DType dtype : kEveryDType) {
    Given({Labels(5, dtype), Labels(2, dtype)}, [](In on, In off) {
      return OneHot(Constant({1, 2}, kUInt8), 3,
                    {.on = on, .off = off, .axis = 0});
    }).Gives(Labels({{2, 2}, {5, 2}, {2, 5}}, dtype));
  }
  Given({Counting({0})}, [](In x) {
    return OneHot(x, 2'000'000'000);
  }).Gives(Counting({0, 2'000'000'000}, kFloat));
  Given({Constant(0)}, [](In x) { return OneHot(x, -1); }).Fails({"depth"});
  Given({Constant(0)}, [](In x) {
    return OneHot(x, 1, {.axis = 1});
  }).Fails({"axis 1"});
}

std::vector<Tensor> DealOut(In x, In partitions) {
  return DynamicPartition(x, partitions, 3);
}

OP_CASE(DynamicPartition, KeepsTheOrder) {
  for (const DType dtype : {kInt8, kString}) {
    Given({Labels({{1, 2}, {3, 4}}, dtype), Constant({{2, 0}, {1, 2}})},
          &DealOut)
        .GivesAll(
            {Labels({2}, dtype), Labels({3}, dtype), Labels({1, 4}, dtype)});
  }
  Given({Constant({1, 2}), Constant(1)}, &DealOut)
      .GivesAll({Counting({0, 2}), Constant({{1, 2}}), Counting({0, 2})});
  Given({Constant({1}), Constant({3})}, &DealOut).Fails({"3", "[0, 3)"});
  Given({Constant({1}), Constant({0, 0})}, &DealOut).Fails({"[1]", "[2]"});
}

OP_CASE(DynamicStitch, LetsTheLastIndexWin) {
  const auto stitch = [](In i, In j, In x, In y) {
    return DynamicStitch({i, j}, {x, y});
  };
  const std::vector<Tensor> inputs = {Constant({3, 0}), Constant(0),
                                      Constant({{1, 2}, {3, 4}}),
                                      Constant({5, 6})};
  const Tensor merged = Constant({{5, 6}, {0, 0}, {0, 0}, {1, 2}});
  Given(inputs, stitch).Gives(merged);
  Given(inputs, [](In i, In j, In x, In y) {
    return RawOp("ParallelDynamicStitch")
        .InputList({i, j})
        .InputList({x, y})
        .Run();
  }).Gives(merged);
  Given({Constant(1), Constant(0), Constant("a"), Constant("b")}, stitch)
      .Gives({"b", "a"});
  Given({inputs[0], Constant(-1), inputs[2], inputs[3]}, stitch).Fails({"-1"});
  Given({inputs[0], inputs[1], inputs[2], Constant({5})}, stitch)
      .Fails({"[1]", "[2]"});
}

}  // namespace
}  // namespace unified
