#include <string>
#include <vector>

#include "tests/ops/op_case.h"
#include "tests/ops/raw_gradients.h"
#include "unified_api/autodiff.h"
#include "unified_api/ops/gathering.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/searching.h"
#include "unified_api/ops/segments.h"
#include "unified_api/ops/variable_slices.h"
#include "unified_api/variable.h"

namespace unified {
namespace {

using T = const Tensor&;
using Tensors = std::vector<Tensor>;

// The model that gives the gradient of `f`.
template <typename F>
auto Slope(F f) {
  return [f](T x) -> Tensor { return Grad(f)(x); };
}

OP_CASE(Gather, HasGradients) {
  const Tensor x = Doubles({2, 3, 2});
  const Tensor pairs = Constant({{1, 1}, {0, 1}});
  CheckOp("Gather", {Doubles({3, 2}), pairs});
  CheckOp("Gather", {Doubles({3}), Constant(2, kInt64)});
  CheckOp("Gather", {Doubles({3, 2}), Counting({0, 2})});
  CheckOp("GatherV2", {x, pairs, Constant(0)});
  CheckOp("GatherV2", {x, Constant(1, kInt16), Constant(-2, kInt64)});
  CheckOp("GatherV2", {x, pairs, Constant(2)}, {{"batch_dims", 1}});
  CheckOp("GatherV2", {x, pairs, Constant(1)}, {{"batch_dims", -1}});
  CheckOp("GatherV2", {Doubles({0, 2}), Counting({0, 3}), Constant(1)},
          {{"batch_dims", 1}});
}

OP_CASE(GatherNd, HasGradients) {
  const Tensor x = Doubles({3, 2});
  CheckOp("GatherNd", {x, Constant({{2, 1}, {2, 1}, {0, 0}}, kInt64)});
  CheckOp("GatherNd", {x, Constant({1}, kInt16)});
  CheckOp("GatherNd", {x, Counting({2, 0})});
  CheckOp("GatherNd", {x, Constant({{1}, {7}})},
          {{"bad_indices_policy", "IGNORE"}});
}

OP_CASE(ScatterNd, AndTheTensorScattersHaveGradients) {
  const Tensor x = Doubles({3, 2});
  const Tensor updates = Noise({2, 2}, kDouble, 1);
  const Tensor twice = Constant({{2}, {2}});
  CheckOp("ScatterNd", {twice, updates, Constant({3, 2})});
  CheckOp("TensorScatterUpdate", {x, Constant({{2}, {0}}, kUInt16), updates});
  for (const std::string op : {"Add", "Sub", "Min", "Max"}) {
    CheckOp("TensorScatter" + op, {x, twice, updates});
  }
}

OP_CASE(TensorScatterMax, SharesTheGradientAmongTies) {
  Given({Constant({1, 2}, kFloat)}, Slope([](T x) {
          return TensorScatterMax(x, Constant({{0}, {1}}),
                                  Constant({1, 3}, kFloat));
        }))
      .Gives({0.5, 0.0});
}

OP_CASE(SparseToDense, HasGradients) {
  CheckOp("SparseToDense", {Constant({{0, 1}, {1, 0}}), Constant({2, 2}),
                            Doubles({2}), Doubles({})});
  CheckOp("SparseToDense",
          {Constant({0, 2}), Constant({3}), Doubles({}), Doubles({})});
  CheckOp("SparseToDense",
          {Constant(1), Constant({3}), Doubles({}), Doubles({})});
}

OP_CASE(SegmentSum, AndItsKinHaveGradients) {
  const Tensor x = Doubles({3, 2});
  for (const std::string op : {"Sum", "Mean", "Prod", "Min", "Max"}) {
    CheckOp("Segment" + op, {x, Constant({0, 2, 2})});
  }
  for (const std::string op : {"Sum", "Prod"}) {
    CheckOp("UnsortedSegment" + op,
            {x, Constant({{2, -1}, {0, 2}, {2, 0}}, kInt64), Constant(4)});
  }
  // An empty segment's extreme would drown the finite differences.
  for (const std::string op : {"Min", "Max"}) {
    CheckOp("UnsortedSegment" + op, {x, Constant({0, -1, 0}), Constant(1)});
  }
  CheckOp("UnsortedSegmentSum", {x, Constant({-1, -1, -2}), Constant(0)});
  CheckOp("SegmentProd", {Noise({2}, kComplex128), Constant({0, 0})});
}

OP_CASE(SegmentMax, SharesTheGradientAmongTies) {
  Given({Constant({3, 3, 1, 0}, kHalf)},
        Slope([](T x) { return UnsortedSegmentMax(x, {1, 1, 1, -1}, 3); }))
      .Gives({0.5, 0.5, 0.0, 0.0}, kHalf);
}

OP_CASE(SegmentProd, HasGradientsAtZeros) {
  Given({Constant({2, 0, 3, 0, 0, 5}, kFloat)},
        Slope([](T x) { return SegmentProd(x, {0, 0, 0, 1, 1, 1}); }))
      .Gives({0, 6, 0, 0, 0, 0}, kFloat);
}

OP_CASE(SparseSegmentSum, AndItsKinHaveGradients) {
  const Tensor x = Doubles({3, 2});
  const Tensor indices = Constant({2, 0, 2});
  const Tensor ids = Constant({0, 2, 2}, kInt64);
  for (const std::string op : {"Sum", "Mean", "SqrtN"}) {
    CheckOp("SparseSegment" + op, {x, indices, ids});
    CheckOp("SparseSegment" + op + "WithNumSegments",
            {x, indices, ids, Constant(4)}, {{"sparse_gradient", true}});
  }
}

OP_CASE(Bincount, HasGradientsForItsWeights) {
  const Tensor bins = Constant({{1, 5}, {0, 0}});
  CheckOp("Bincount", {bins, Constant(2), Doubles({2, 2})});
  CheckOp("Bincount", {bins, Constant(2), Doubles({0})});
  CheckOp("DenseBincount", {bins, Constant(3), Doubles({2, 2})});
  CheckOp("DenseBincount", {bins, Constant(3), Doubles({2, 2})},
          {{"binary_output", true}});
}

OP_CASE(TopK, HasGradients) {
  CheckOp("TopK", {Doubles({4})}, {{"k", 2}});
  CheckOp("TopKV2", {Doubles({2, 1, 3}), Constant(2)},
          {{"index_type", kInt16}});
  CheckOp("TopKV2", {Doubles({2, 3}), Constant(0)});
}

OP_CASE(Unique, GivesTheGradientToTheFirstOfEquals) {
  CheckOp("Unique", {Doubles({3})});
  CheckOp("UniqueWithCounts", {Doubles({2})}, {{"out_idx", kInt64}});
  Given({Constant({4, 2, 4}, kFloat)},
        Slope([](T x) { return Unique(x).values; }))
      .Gives({1, 1, 0}, kFloat);
}

OP_CASE(DynamicPartition, AndStitchHaveGradients) {
  Given({Doubles({2, 2, 2}), Constant({{2, 0}, {2, 2}})}, [](T x, T parts) {
    return DynamicPartition(x, parts, 3)[2];
  }).HasGradients();
  for (const char* type : {"DynamicStitch", "ParallelDynamicStitch"}) {
    Given({Constant({3, 0}), Constant(1), Doubles({2, 2}), Doubles({2})},
          [&](T i, T j, T x, T y) {
            return RawOp(type).InputList({i, j}).InputList({x, y}).Run();
          })
        .HasGradients();
  }
}

OP_CASE(StatelessShuffle, HasGradients) {
  for (const Shape& shape : {Shape{5, 2}, Shape{}}) {
    CheckOp("StatelessShuffle", {Doubles(shape), Constant({7}, kUInt64),
                                 Constant({1, 2}, kUInt64), Constant(1)});
  }
}

// Gives the gradient of `read` for a variable that holds `x`.
template <typename Read>
auto OfVariable(Read read) {
  return [read](T x) -> Tensor {
    const Variable v(x);
    return ValueAndGrad([&] { return read(v); }, {v}).second[0].second;
  };
}

OP_CASE(ReadVariableOp, AndTheGathersGiveGradientsToTheVariable) {
  const Tensor x = Counting({2, 2}, kFloat);
  Given({x}, OfVariable([](const Variable& v) { return v.Read(); }))
      .Gives({{1, 1}, {1, 1}}, kFloat);
  Given({x}, OfVariable([](const Variable& v) {
          return SparseRead(v, Constant({{1}, {1}}));
        }))
      .Gives({{0, 0}, {2, 2}}, kFloat);
  Given({x}, OfVariable([](const Variable& v) {
          return SparseRead(v, Constant({{1, 1}, {0, 1}}), 1);
        }))
      .Gives({{0, 2}, {1, 1}}, kFloat);
  Given({x}, OfVariable([](const Variable& v) {
          return SparseReadNd(v, Constant({{1, 0}}, kInt64));
        }))
      .Gives({{0, 0}, {1, 0}}, kFloat);
}

OP_CASE(ReadVariableOp, AndTheGathersHaveGradientsThatAreDifferentiable) {
  const Variable v(Doubles({3}));
  Given({Doubles({3})}, [&](T weights) -> Tensor {
    const auto loss = [&] {
      const Tensor rows = SparseRead(v, {2, 0, 2});
      const Tensor elements = SparseReadNd(v, Constant({{1}, {1}, {0}}));
      return v * rows * elements * weights;
    };
    return ValueAndGrad(loss, {v}).second[0].second;
  }).HasGradients();
}

OP_CASE(ResourceGather, GivesOnlyTheRowsThatWereRead) {
  Given({Counting({9, 1}, kFloat), Constant({{4, 7}})},
        [](T x, T indices) -> Tensors {
          const Variable v(x);
          Tensors results;
          for (const bool reads_all : {false, true}) {
            const auto lookup = [&] {
              return reads_all ? Gather(v, indices) : SparseRead(v, indices);
            };
            const Gradient gradient =
                ValueAndGrad(lookup, {v}).second[0].second;
            results.insert(results.end(), {gradient.rows(), gradient.values()});
          }
          return results;
        })
      .GivesAll({Constant({4, 7}, kInt64), Constant({{1}, {1}}, kFloat),
                 Constant({4, 7}, kInt64), Constant({{1}, {1}}, kFloat)});
}

}  // namespace
}  // namespace unified
