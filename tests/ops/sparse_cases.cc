#include <complex>
#include <cstdint>
#include <string>
#include <vector>

#include "tests/ops/labels.h"
#include "tests/ops/op_case.h"
#include "tests/ops/raw_model.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;

Tensors operator+(Tensors a, const Tensors& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

// [[0, 1, 2], [0, 0, 0], [3, 0, 0]]
Tensors Matrix(const Tensor& values = Constant({1, 2, 3})) {
  return {Longs({{0, 1}, {0, 2}, {2, 0}}), values, Longs({3, 3})};
}

Tensors Shuffled(const Tensor& values) {
  return {Longs({{2, 0}, {0, 2}, {0, 1}}), values, Longs({3, 3})};
}

Tensor RandomDoubles(Shape shape, uint64_t seed = 0) {
  return Noise(std::move(shape), kDouble, seed);
}

// Only one output of a model, for a check of gradients.
auto OutputOf(int i, RawModel model) {
  return [i, model = std::move(model)](const Tensors& inputs) {
    return model(inputs)[i];
  };
}

OP_CASE(SparseReorder, SortsEveryDType) {
  for (const DType dtype : kEveryDType) {
    Given(Shuffled(Labels({3, 2, 1}, dtype)), RawModel{"SparseReorder"})
        .GivesAll({Matrix()[0], Labels({1, 2, 3}, dtype)});
  }
  Given(Shuffled(RandomDoubles({3})), OutputOf(1, {"SparseReorder"}))
      .HasGradients();
  Given(Matrix(Constant({1, 2})), RawModel{"SparseReorder"})
      .Fails({"values must have 3 elements"});
}

OP_CASE(SparseFillEmptyRows, AddsAnEntryAndSortsRows) {
  const RawModel fill = {"SparseFillEmptyRows"};
  Given(Shuffled(Constant({"c", "b", "a"})) + Tensors{Constant("?")}, fill)
      .GivesAll({Longs({{0, 2}, {0, 1}, {1, 0}, {2, 0}}),
                 Constant({"b", "a", "?", "c"}), Constant({false, true, false}),
                 Longs({3, 0, 1})});
  Given(Shuffled(RandomDoubles({3})) + Tensors{RandomDoubles({})},
        OutputOf(1, fill))
      .HasGradients();
  Given({Longs({{3}}), Constant({1}), Longs({3}), Constant(0)}, fill)
      .Fails({"entry 0 is at [3]"});
  Given({Longs({3, 0}), Constant({1, 2, 4, 8})},
        RawModel{"SparseFillEmptyRowsGrad"})
      .GivesAll({Constant({8, 1}), Constant(6)});
}

OP_CASE(SparseReshape, InfersOneSize) {
  const RawModel reshape = {"SparseReshape"};
  const Tensors x = {Matrix()[0], Longs({3, 4})};
  Given(x + Tensors{Longs({2, -1})}, reshape)
      .GivesAll({Longs({{0, 1}, {0, 2}, {1, 2}}), Longs({2, 6})});
  Given(x + Tensors{Longs({5, -1})}, reshape)
      .Fails({"[3,4] cannot become [5,-1]"});
  Given(x + Tensors{Longs({-1, -1})}, reshape).Fails({"negative size"});
  Given(x + Tensors{Longs({INT64_MAX, 2})}, reshape).Fails({"too large"});
}

OP_CASE(SparseConcat, InterleavesAlongAnInnerAxis) {
  const RawModel concat = {"SparseConcat", {{"concat_dim", -1}}, {2, 2, 2}};
  const auto parts = [](const Tensor& a, const Tensor& b,
                        const Literal& shape) {
    return Tensors{Matrix()[0], Longs({{1, 0}}), a,
                   b,           Matrix()[2],     Longs(shape)};
  };
  Given(parts(Constant({1, 2, 3}), Constant({9}), {3, 1}), concat)
      .GivesAll({Longs({{0, 1}, {0, 2}, {1, 3}, {2, 0}}),
                 Constant({1, 2, 9, 3}), Longs({3, 4})});
  Given(parts(RandomDoubles({3}), RandomDoubles({1}), {3, 1}),
        OutputOf(1, concat))
      .HasGradients();
  Given(parts(Constant({1, 2, 3}), Constant({9}), {2, 1}), concat)
      .Fails({"[3,3] and [2,1]"});
}

OP_CASE(SparseSlice, ClipsTheBlock) {
  const Tensors block = {Longs({0, 2}), Longs({2, INT64_MAX})};
  Given(Matrix() + block, RawModel{"SparseSlice"})
      .GivesAll({Longs({{0, 0}}), Constant({2}), Longs({2, 1})});
  Given(Matrix(RandomDoubles({3})) + block, OutputOf(1, {"SparseSlice"}))
      .HasGradients();
  const RawModel gradient = {"SparseSliceGrad"};
  Given({Constant({7}), Matrix()[0], block[0], Longs({{0, 0}})}, gradient)
      .Gives({0, 7, 0});
  Given({Constant({7}), Matrix()[0], block[0], Longs({{1, 0}})}, gradient)
      .Fails({"entry 0 of the slice"});
}

OP_CASE(SparseTensorDenseMatMul, TakesAdjoints) {
  const auto product = [](bool adjoint_a, bool adjoint_b) {
    return RawModel{"SparseTensorDenseMatMul",
                    {{"adjoint_a", adjoint_a}, {"adjoint_b", adjoint_b}}};
  };
  Given(Matrix() + Tensors{Constant({{1}, {10}, {100}})}, product(false, false))
      .Gives({{210}, {0}, {3}});
  Given(Matrix() + Tensors{Constant({{1, 10, 100}})}, product(true, true))
      .Gives({{300}, {1}, {2}});
  Given(Matrix() + Tensors{Counting({2, 2})}, product(false, false))
      .Fails({"3 in [3,3] and 2 in [2,2]"});
  Given({Longs({{0, 3}}), Constant({1}), Longs({3, 3}), Counting({3, 1})},
        product(false, false))
      .Fails({"index 3", "[0, 3)"});
  const auto complex = [](Shape shape) {
    return Tabulate(std::move(shape), kComplex128, [](int64_t i) {
      return std::complex(0.3 * static_cast<double>(i) - 1,
                          1 / static_cast<double>(i + 1));
    });
  };
  for (const bool adjoint_a : {false, true}) {
    for (const bool adjoint_b : {false, true}) {
      Given(Matrix(complex({3})) + Tensors{complex({3, 3})},
            product(adjoint_a, adjoint_b))
          .HasGradients();
    }
  }
}

OP_CASE(SparseTensorDenseAdd, NeedsEqualShapes) {
  const RawModel add = {"SparseTensorDenseAdd"};
  Given(Matrix() + Tensors{Counting({3, 3})}, add)
      .Gives({{0, 2, 4}, {3, 4, 5}, {9, 7, 8}});
  Given(Matrix(RandomDoubles({3})) + Tensors{RandomDoubles({3, 3})}, add)
      .HasGradients();
  Given(Matrix() + Tensors{Counting({3, 4})}, add).Fails({"[3,3]", "[3,4]"});
}

OP_CASE(SparseAdd, DropsOnlySumsBelowTheThreshold) {
  const Tensor others = Longs({{0, 1}, {1, 1}, {2, 0}});
  const Tensor sum = Longs({{0, 2}, {1, 1}, {2, 0}});
  const auto terms = [&](DType dtype) {
    return Matrix(Constant({1, 2, 3}, dtype)) +
           Tensors{others, Constant({-1, 0, 4}, dtype), Longs({3, 3}),
                   Constant(1, dtype)};
  };
  Given(terms(kInt32), RawModel{"SparseAdd"})
      .GivesAll({sum, Constant({2, 0, 7}), Longs({3, 3})});
  Given(terms(kDouble), OutputOf(1, {"SparseAdd"})).HasGradients();
  Given({Constant({5, 6, 7}), Matrix()[0], others, sum},
        RawModel{"SparseAddGrad"})
      .GivesAll({Constant({0, 5, 7}), Constant({0, 6, 7})});
}

OP_CASE(SparseReduce, GivesDenseOrSparseResults) {
  const Tensors rows = Shuffled(Constant({-3, 2, 1})) + Tensors{Constant(-1)};
  Given(rows, RawModel{"SparseReduceSum"}).Gives({3, 0, -3});
  Given(rows, RawModel{"SparseReduceMax", {{"keep_dims", true}}})
      .Gives({{2}, {0}, {-3}});
  Given(rows, RawModel{"SparseReduceSumSparse"})
      .GivesAll({Longs({{0}, {2}}), Constant({3, -3}), Longs({3})});
  Given(rows, RawModel{"SparseReduceMaxSparse"})
      .GivesAll({Longs({{0}, {2}}), Constant({2, -3}), Longs({3})});
  Given({Longs({{5, 7}}), Constant({1}), Longs({INT64_MAX, INT64_MAX}),
         Constant({0, 1})},
        RawModel{"SparseReduceSum"})
      .Gives(1);
  Given(Matrix(RandomDoubles({3})) + Tensors{Constant({-1})},
        RawModel{"SparseReduceSum"})
      .HasGradients();
  Given(Matrix() + Tensors{Constant(2)}, RawModel{"SparseReduceSum"})
      .Fails({"axis 2"});
}

OP_CASE(SparseSegmentGrad, SpreadsEachSegmentOverItsRows) {
  const Tensors inputs = {Constant({8.0, 1.0}), Constant({3, 3, 3, 0, 0}),
                          Constant({0, 0, 0, 0, 1}), Constant(4)};
  for (const auto& [name, share] :
       {std::pair("Sum", 8.0), {"Mean", 2.0}, {"SqrtN", 4.0}}) {
    const std::string op = std::string("SparseSegment") + name + "Grad";
    Given(inputs, RawModel{op}).Gives({share + 1, 0.0, 0.0, 3 * share});
    Given(inputs, RawModel{op + "V2"})
        .GivesAll({Constant({share + 1, 3 * share}), Constant({0, 3})});
  }
}

OP_CASE(SparseBincount, CountsOrWeighsByRow) {
  const Tensors ids = Matrix(Constant({1, 1, 2})) + Tensors{Constant(2)};
  Given(ids + Tensors{Counting({0})}, RawModel{"SparseBincount"})
      .Gives({{0, 2}, {0, 0}, {0, 0}});
  Given(
      {Longs({0, 0, 3}), Constant({1, 0, 1}), Constant(2), Constant({1, 2, 4})},
      RawModel{"RaggedBincount"})
      .Gives({{0, 0}, {2, 5}});
  Given({Longs({0, 1}), Constant({-1}), Constant(2), Counting({0})},
        RawModel{"RaggedBincount"})
      .Fails({"-1 is negative"});
}

OP_CASE(SparseCross, JoinsOrHashesEveryPick) {
  const Tensors columns =
      Matrix(Constant({"a", "b", "c"})) + Tensors{Longs({{1}, {2}, {3}})};
  const std::vector lists = {1, 1, 1, 1};
  const Tensor indices = Longs({{0, 0}, {0, 1}, {2, 0}});
  const RawModel cross = {"SparseCross",
                          {{"hashed_output", false},
                           {"num_buckets", 0},
                           {"hash_key", 0},
                           {"out_type", kString},
                           {"internal_type", kInt64}},
                          lists};
  Given(columns, cross)
      .GivesAll(
          {indices, Constant({"a_X_1", "b_X_1", "c_X_3"}), Longs({3, 2})});
  Given(columns + Tensors{Constant("/")}, RawModel{"SparseCrossV2", {}, lists})
      .GivesAll({indices, Constant({"a/1", "b/1", "c/3"}), Longs({3, 2})});
  // One dense number is its own weak hash.
  Given({Longs({{17}}), Longs(10), Constant(false), Longs({1, 2})},
        RawModel{"SparseCrossHashed", {}, {0, 0, 0, 1}})
      .GivesAll({Longs({{0, 0}}), Longs({7}), Longs({1, 1})});
  Given(Matrix(Constant({"a", "b", "c"})) + Tensors{Longs({{1}})}, cross)
      .Fails({"as many rows", "3 and 1"});
  Given(Shuffled(Constant({"a", "b", "c"})) + Tensors{columns[3]}, cross)
      .Fails({"0 follows 2"});
}

OP_CASE(RaggedCross, FollowsTheInputOrder) {
  RawModel cross = {"RaggedCross",
                    {{"input_order", "DR"},
                     {"hashed_output", false},
                     {"num_buckets", 0},
                     {"hash_key", 0},
                     {"out_values_type", kString},
                     {"out_row_splits_type", kInt32}},
                    {1, 1, 0, 0, 0, 1}};
  const Tensors columns = {Longs({4, 5}), Longs({0, 0, 2}),
                           Constant({{"a"}, {"b"}})};
  Given(columns, cross)
      .GivesAll({Constant({"b_X_4", "b_X_5"}), Constant({0, 0, 2})});
  cross.attrs.Set("input_order", "SR");
  Given(columns, cross).Fails({"'RD'", "'SR'"});
}

RawModel ToTensor(std::vector<std::string> types) {
  const int count = static_cast<int>(types.size());
  return {"RaggedTensorToTensor",
          {{"row_partition_types", std::move(types)}},
          {kOne, kOne, kOne, count}};
}

OP_CASE(RaggedTensorToTensor, PadsAndCuts) {
  const RawModel by_splits = ToTensor({"ROW_SPLITS"});
  const RawModel by_ids =
      ToTensor({"FIRST_DIM_SIZE", "VALUE_ROWIDS", "ROW_SPLITS"});
  const Tensors values = {Constant({"a", "b", "c"}), Constant("")};
  const Tensors open = {Longs(-1)};
  Given(open + values + Tensors{Longs({0, 2, 2, 3})}, by_splits)
      .Gives({{"a", "b"}, {"", ""}, {"c", ""}});
  Given(Tensors{Longs({-1, 1, 3})} + values +
            Tensors{Longs(2), Longs({1, 1}), Longs({0, 2, 3})},
        by_ids)
      .Gives({{{"", "", ""}}, {{"a", "b", ""}}});
  Given({Longs({2, 2, -1}), RandomDoubles({3, 2}), RandomDoubles({2}, 1),
         Longs({0, 3, 3})},
        by_splits)
      .HasGradients();
  Given(open + values + Tensors{Longs({0, 4})}, by_splits)
      .Fails({"from 0 to 3", "from 0 to 4"});
  Given(open + values + Tensors{Longs(1), Longs({0, 1}), Longs({0, 2, 3})},
        by_ids)
      .Fails({"item 1 has 1"});
  Given(open + values + Tensors{Longs({3})}, ToTensor({"ROW_LENGTHS"}))
      .Fails({"'ROW_LENGTHS'"});
}

OP_CASE(RaggedTensorToSparse, ListsEveryElement) {
  const RawModel convert = {"RaggedTensorToSparse", {}, {2}};
  const Tensors splits = {Longs({0, 0, 2}), Longs({0, 0, 1})};
  Given(splits + Tensors{Constant({{7, 8}})}, convert)
      .GivesAll({Longs({{1, 1, 0, 0}, {1, 1, 0, 1}}), Constant({7, 8}),
                 Longs({2, 2, 1, 2})});
  Given(splits + Tensors{RandomDoubles({1, 2})}, OutputOf(1, convert))
      .HasGradients();
  Given({Longs({0, 3}), splits[1], Constant({7})}, convert)
      .Fails({"from 0 to 2"});
}

OP_CASE(RaggedGather, AddsAnAxisPerAxisOfTheIndices) {
  const auto gather = [](int rank) {
    return RawModel{"RaggedGather", {{"OUTPUT_RAGGED_RANK", rank}}, {1}};
  };
  const Tensors rows = {Longs({0, 2, 3}), Constant({5, 6, 7})};
  Given(rows + Tensors{Constant(0)}, gather(0)).Gives({5, 6});
  Given(rows + Tensors{Constant({{1, 0}})}, gather(2))
      .GivesAll({Longs({0, 2}), Longs({0, 1, 3}), Constant({7, 5, 6})});
  Given({rows[0], RandomDoubles({3, 2}), Constant({0, 0})},
        OutputOf(1, gather(1)))
      .HasGradients();
  Given(rows + Tensors{Constant({2})}, gather(1)).Fails({"2 is not in [0, 2)"});
  Given(rows + Tensors{Constant({0})}, gather(2))
      .Fails({"OUTPUT_RAGGED_RANK must be 1"});
}

OP_CASE(RaggedRange, GoesEitherWay) {
  const RawModel range = {"RaggedRange"};
  Given({Constant({0, 9, 9}), Constant(4), Constant({3, 1, -3})}, range)
      .GivesAll({Longs({0, 2, 2, 4}), Constant({0, 3, 9, 6})});
  Given({Constant(0.0), Constant(1.0), Constant(0.5)}, range)
      .GivesAll({Longs({0, 2}), Constant({0.0, 0.5})});
  Given({Longs(INT64_MAX), Longs(INT64_MIN), Longs(INT64_MIN)}, range)
      .GivesAll({Longs({0, 2}), Longs({INT64_MAX, -1})});
  Given({Longs(INT64_MIN), Longs(INT64_MAX), Longs(1)}, range)
      .Fails({"too long"});
  Given({Constant(0), Constant(1), Constant(0)}, range)
      .Fails({"delta must not be 0"});
}

}  // namespace
}  // namespace unified
