#include "unified_api/shape.h"

#include <cstdint>
#include <vector>

#include "core/program/view.h"
#include "core/shapes.h"
#include "tests/support/matchers.h"

namespace unified {
namespace {

TEST(Shape, KnowsWhatItKnows) {
  EXPECT_EQ(Shape().num_elements(), 1);
  EXPECT_EQ(Shape({2, kAny}).num_elements(), kAny);
  EXPECT_EQ(Shape({int64_t{1} << 40, int64_t{1} << 40}).num_elements(), kAny);
  EXPECT_EQ(Shape({2, kAny}).ToString(), "[2,?]");
  EXPECT_EQ(Shape::Unknown().ToString(), "[...]");
  EXPECT_TRUE(Shape({2, kAny}).IsCompatibleWith({kAny, 3}));
  EXPECT_FALSE(Shape({2}).IsCompatibleWith({2, 1}));
  EXPECT_TRUE(Shape({2, 3}).Refines({2, kAny}));
  EXPECT_FALSE(Shape({2, kAny}).Refines({2, 3}));
  EXPECT_FALSE(Shape::Unknown().Refines({}));
}

TEST(Shapes, BroadcastWithUnknownSizes) {
  EXPECT_EQ(*BroadcastShapes({kAny, 1, 3}, {5, kAny}), Shape({kAny, 5, 3}));
  EXPECT_EQ(*BroadcastShapes({kAny, 1}, {1, kAny}), Shape({kAny, kAny}));
  EXPECT_EQ(*BroadcastShapes({0}, {1}), Shape({0}));
  EXPECT_EQ(*BroadcastShapes(Shape::Unknown(), {1}), Shape::Unknown());
  EXPECT_FAILS(BroadcastShapes({2, 3}, {2}), kInvalidArgument, "[2,3]", "[2]");
}

TEST(Shapes, MergeAndCheck) {
  EXPECT_EQ(*MergeShapes({2, kAny}, {kAny, 3}), Shape({2, 3}));
  EXPECT_EQ(*MergeShapes({2}, Shape::Unknown()), Shape({2}));
  EXPECT_FAILS(MergeShapes({2}, {3}), kInvalidArgument, "must be equal");
  EXPECT_FAILS(CheckShape({-2}), kInvalidArgument, "negative");
  EXPECT_FAILS(CheckShape({0, int64_t{1} << 40, int64_t{1} << 40}),
               kInvalidArgument, "too many");
  EXPECT_FAILS(CheckShape(Shape::OfRank(255)), kInvalidArgument, "254");
}

// The storage offsets of the elements, in row-major order.
std::vector<int64_t> Offsets(const View& view) {
  std::vector<int64_t> offsets = {view.offset};
  for (int axis = 0; axis < view.rank(); ++axis) {
    std::vector<int64_t> longer;
    for (const int64_t offset : offsets) {
      for (int64_t i = 0; i < view.dims[axis]; ++i)
        longer.push_back(offset + i * view.strides[axis]);
    }
    offsets = longer;
  }
  return offsets;
}

TEST(View, ReshapesKeepTheOrderOfElements) {
  const View dense = View::Dense(0, kFloat, {2, 3, 4});
  const View rows = SliceAxis(View::Dense(0, kFloat, {6, 8}), 1, 2, 4);
  const View reversed = SliceAxis(dense, 0, 1, 2, -1);
  const View repeated = Broadcast(View::Dense(0, kFloat, {4}), {2, 3, 4});
  int reshaped = 0;
  for (const View& view :
       {dense, rows, reversed, repeated, Permute(dense, {2, 0, 1})}) {
    for (const Dims& dims : {Dims{24},
                             {6, 4},
                             {2, 12},
                             {4, 6},
                             {1, 2, 3, 1, 2, 2},
                             {3, 2, 4},
                             {8, 3}}) {
      if (const std::optional<View> result = TryReshape(view, dims)) {
        EXPECT_EQ(Offsets(*result), Offsets(view));
        ++reshaped;
      }
    }
  }
  EXPECT_EQ(reshaped, 7 + 3 + 2 + 3 + 1);
}

}  // namespace
}  // namespace unified
