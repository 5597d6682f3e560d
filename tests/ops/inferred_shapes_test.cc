// What tracing works out about the results of ops from partial shapes. That it
// is never wrong is checked by every case; these tests check that it is no
// vaguer than it has to be.

#include <string>
#include <vector>

#include "tests/support/matchers.h"
#include "unified_api/graph_context.h"
#include "unified_api/ops/conditions.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/padding.h"
#include "unified_api/ops/random.h"
#include "unified_api/ops/rearranging.h"
#include "unified_api/ops/reduction.h"
#include "unified_api/ops/shape_vectors.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/ops/slicing.h"
#include "unified_api/scopes.h"

namespace unified {
namespace {

// Each test runs inside an open trace.
class InferredShapes : public ::testing::Test {
 protected:
  Tensor Parameter(const Shape& shape, DType dtype = kFloat) {
    return Tensor(OrThrow(context_->AddParameter({dtype, shape})));
  }
  Tensor Unranked() { return Parameter(Shape::Unknown()); }
  Tensor UnknownInt() { return Parameter({}, kInt32); }
  Tensor UnknownInts(int64_t count) { return Parameter({count}, kInt32); }

  static std::string Of(const Tensor& x) { return x.shape().ToString(); }
  // What is known of the elements of an integer vector.
  static std::string Elements(const Tensor& ints) { return Of(Zeros(ints)); }

 private:
  std::unique_ptr<GraphContext> context_ = OrThrow(GraphContext::Create("f"));
  ContextScope scope_{*context_};
};

TEST_F(InferredShapes, ShapeReaders) {
  EXPECT_EQ(Elements(ShapeOf(Parameter({kAny, 3}), kInt64)), "[?,3]");
  EXPECT_EQ(Of(ShapeOf(Unranked())), "[?]");
  EXPECT_EQ(Of(Range(Rank(Parameter({kAny, 3})))), "[2]");
  EXPECT_EQ(Of(Range(Size(Parameter({2, 3})))), "[6]");
  EXPECT_EQ(Of(Range(Size(Parameter({kAny, 3})))), "[?]");
  EXPECT_EQ(Of(Dim(Unranked(), 1)), "[]");
}

TEST_F(InferredShapes, PaddedAndRepeated) {
  const Tensor x = Parameter({kAny, 4, 6, 3});
  EXPECT_EQ(Of(Pad(x, {{0, 0}, {1, 2}, {UnknownInt(), 0}, {0, 0}})),
            "[?,7,?,3]");
  EXPECT_EQ(Of(MirrorPad(Unranked(), {{1, 1}, {0, 0}})), "[?,?]");
  EXPECT_EQ(Of(Tile(x, {0, 2, UnknownInt(), Dim(x, 3)})), "[0,8,?,9]");
  EXPECT_EQ(Of(SpaceToDepth(x, 2)), "[?,2,3,12]");
  EXPECT_EQ(Of(SpaceToBatch(x, {2}, {{1, 1}})), "[?,3,6,3]");
  EXPECT_EQ(Of(BatchToSpace(x, {2}, {{1, 0}})), "[?,7,6,3]");
  EXPECT_EQ(Of(SplitInto(x, {1, -1}, 2)[1]), "[?,4,5,3]");
  EXPECT_EQ(Of(StridedSliceGrad(ShapeOf(x), {Slice(0, 1)}, Unranked())),
            "[?,4,6,3]");
}

TEST_F(InferredShapes, SizesAreFollowedThroughTheOpsOfGradients) {
  const Tensor sizes = ShapeOf(Parameter({2, kAny, 1}));
  EXPECT_EQ(Elements(Reverse(sizes, {0})), "[1,?,2]");
  EXPECT_EQ(Elements(Tile(sizes, {2})), "[2,?,1,2,?,1]");
  EXPECT_EQ(Elements(SplitInto(sizes, {1, -1})[1]), "[?,1]");
  EXPECT_EQ(Elements(BroadcastArgs(sizes, {5})), "[2,?,5]");
  EXPECT_EQ(Elements(ConcatOffset({sizes, sizes}, 0)[1]), "[2,0,0]");
  EXPECT_EQ(Elements(InvertPermutation({1, 2, 0})), "[2,0,1]");
}

TEST_F(InferredShapes, SizesAreFollowedThroughOps) {
  const Tensor sizes = ShapeOf(Parameter({2, kAny, 4, 5}));
  EXPECT_EQ(Elements(sizes[Slice(kOpen, kOpen, -1)]), "[5,4,?,2]");
  EXPECT_EQ(Elements(Stack({sizes[-1], sizes[1], Constant(7)})), "[5,?,7]");
  EXPECT_EQ(Elements(Stack({Unstack(sizes)[2], UnknownInt()})), "[4,?]");
  EXPECT_EQ(Elements(Concat({UnknownInts(1), sizes})), "[?,2,?,4,5]");
  EXPECT_EQ(Elements(Split(sizes, 2)[1]), "[4,5]");
  EXPECT_EQ(Elements(SliceBlock(sizes, {1}, {2})), "[?,4]");
  EXPECT_EQ(Elements(Squeeze(ExpandDims(StopGradient(sizes), 0))), "[2,?,4,5]");
  EXPECT_EQ(Elements(BroadcastTo(sizes[0], {2})), "[2,2]");
  EXPECT_EQ(Elements(Fill({2}, sizes[2])), "[4,4]");
  EXPECT_EQ(Elements(OnesLike(sizes)), "[1,1,1,1]");
  EXPECT_EQ(Elements(Range(sizes[0], sizes[3])), "[2,3,4]");
}

TEST_F(InferredShapes, SizesAreFollowedThroughMatrices) {
  const Tensor matrix = Reshape(ShapeOf(Parameter({2, kAny, 4, 5})), {2, 2});
  EXPECT_EQ(Elements(Reshape(Transpose(matrix), {-1})), "[2,4,?,5]");
  EXPECT_EQ(Elements(Concat({matrix, Constant({{8}, {9}})}, 1)[1]), "[4,5,9]");
  EXPECT_EQ(Elements(Stack({matrix[0], matrix[1]}, 1)[1]), "[?,5]");
}

TEST_F(InferredShapes, Reshape) {
  const Tensor x = Parameter({8, kAny, 6});
  EXPECT_EQ(Of(Reshape(x, {Dim(x, 0), -1})), "[8,?]");
  EXPECT_EQ(Of(Reshape(x, {Dim(x, 0), Dim(x, 1), 2, 3})), "[8,?,2,3]");
  EXPECT_EQ(Of(Reshape(Unranked(), {-1, 4})), "[?,4]");
  EXPECT_EQ(Of(Reshape(Parameter({3, 4}), {UnknownInt(), 2})), "[6,2]");
  EXPECT_EQ(Of(Reshape(Parameter({0, 4}), {UnknownInt(), 0})), "[?,0]");
  EXPECT_EQ(Of(Reshape(x, UnknownInts(2))), "[?,?]");
  EXPECT_EQ(Of(Reshape(x, UnknownInts(kAny))), "[...]");
}

TEST_F(InferredShapes, ExpandDimsAndSqueeze) {
  const Tensor x = Parameter({1, kAny, 3});
  EXPECT_EQ(Of(ExpandDims(x, -1)), "[1,?,3,1]");
  EXPECT_EQ(Of(ExpandDims(x, UnknownInt())), "[?,?,?,?]");
  EXPECT_EQ(Of(Squeeze(x, {1})), "[1,3]");
  EXPECT_EQ(Of(Squeeze(x)), "[...]");
}

TEST_F(InferredShapes, TransposeAndBroadcastTo) {
  const Tensor x = Parameter({1, kAny, 3});
  EXPECT_EQ(Of(Transpose(x, {2, 0, 1})), "[3,1,?]");
  EXPECT_EQ(Of(Transpose(x, {2, UnknownInt(), UnknownInt()})), "[3,?,?]");
  EXPECT_EQ(Of(Transpose(x, UnknownInts(kAny))), "[?,?,?]");
  EXPECT_EQ(Of(Transpose(Unranked(), {1, 0})), "[?,?]");
  EXPECT_EQ(Of(BroadcastTo(x, UnknownInts(4))), "[?,?,?,3]");
  EXPECT_EQ(Of(BroadcastTo(Unranked(), {2, 3})), "[2,3]");
}

TEST_F(InferredShapes, JoinsAndDivisions) {
  const Tensor a = Parameter({kAny, 4});
  const Tensor b = Parameter({2, kAny});
  EXPECT_EQ(Of(Concat({a, a}, 1)), "[?,8]");
  EXPECT_EQ(Of(Concat({a, b, Unranked()}, 0)), "[?,4]");
  EXPECT_EQ(Of(Concat({a, b}, UnknownInt())), "[?,?]");
  EXPECT_EQ(Of(Stack({a, Unranked(), b}, 1)), "[2,3,4]");
  EXPECT_EQ(Of(Unstack(a, 0, 3)[2]), "[4]");
  EXPECT_EQ(Of(Split(a, 2, 1)[1]), "[?,2]");
  EXPECT_EQ(Of(Split(a, 2, UnknownInt())[1]), "[?,?]");
}

TEST_F(InferredShapes, Slices) {
  const Tensor x = Parameter({kAny, 6, 3});
  EXPECT_EQ(Of(x[UnknownInt()]), "[6,3]");
  EXPECT_EQ(Of(x[{Slice(1, 3), Slice(1, kOpen, 2), kNewAxis}]), "[?,3,1,3]");
  EXPECT_EQ(Of(x[{kEllipsis, Slice(UnknownInt(), 2)}]), "[?,6,?]");
  EXPECT_EQ(Of(Unranked()[0]), "[...]");
  EXPECT_EQ(Of(SliceBlock(x, {0, 2, UnknownInt()}, {5, -1, -1})), "[5,4,?]");
  EXPECT_EQ(Of(SliceBlock(Unranked(), UnknownInts(2), {1, -1})), "[1,?]");
  EXPECT_EQ(Of(SliceBlock(x, UnknownInts(kAny), UnknownInts(kAny))), "[?,?,?]");
}

TEST_F(InferredShapes, Where) {
  EXPECT_EQ(Of(Where(Parameter({2, kAny, 3}))), "[?,3]");
  EXPECT_EQ(Of(Where(Unranked())), "[?,?]");
}

TEST_F(InferredShapes, MistakesAreFoundWhileTracing) {
  const Tensor x = Parameter({kAny, 3});
  EXPECT_THROWS(Concat({x, Parameter({kAny, 4})}), kInvalidArgument, "3 and 4",
                "inferred_shapes_test.cc");
  EXPECT_THROWS((x[{kAll, 3}]), kInvalidArgument, "index 3",
                "inferred_shapes_test.cc");
  EXPECT_THROWS(Transpose(x, UnknownInts(3)), kInvalidArgument, "2 axes");
  EXPECT_THROWS(BroadcastTo(x, {UnknownInt(), 4}), kInvalidArgument,
                "[?,3] to [?,4]");
}

TEST_F(InferredShapes, Reductions) {
  const Tensor x = Parameter({2, 1, kAny, 5});
  EXPECT_EQ(Of(Sum(x, 2)), "[2,1,5]");
  EXPECT_EQ(Of(Sum(x, UnknownInts(3))), "[?]");
  EXPECT_EQ(Of(Sum(x, UnknownInts(kAny))), "[...]");
  EXPECT_EQ(Of(Sum(x, {UnknownInt(), -1}, {.keep_dims = true})), "[?,1,?,1]");
  EXPECT_EQ(Of(Sum(Unranked())), "[]");
  EXPECT_THROWS(Sum(x, UnknownInts(5)), kInvalidArgument, "5 axes", "rank 4");
  EXPECT_EQ(Of(ArgMax(x, -1)), "[2,1,?]");
  EXPECT_EQ(Of(ArgMax(x, UnknownInt())), "[?,?,?]");
  EXPECT_EQ(Of(Range(Prod(ShapeOf(Parameter({2, 3, 4}))))), "[24]");
  EXPECT_EQ(Of(Range(Prod(ShapeOf(x)))), "[?]");
}

TEST_F(InferredShapes, RandomNumbers) {
  const Tensor seed = UnknownInts(2);
  EXPECT_EQ(Of(StatelessRandomNormal({UnknownInt(), 3}, seed)), "[?,3]");
  EXPECT_EQ(Of(StatelessRandomUniform(UnknownInts(kAny), seed)), "[...]");
}

}  // namespace
}  // namespace unified
