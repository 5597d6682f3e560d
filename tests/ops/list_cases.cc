#include <cstdint>
#include <limits>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/ops/op_case.h"
#include "unified_api/control_flow.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/optionals.h"
#include "unified_api/tensor_list.h"

namespace unified {
namespace {

using Tensors = std::vector<Tensor>;

constexpr auto kTooLarge = absl::StatusCode::kResourceExhausted;

TensorList AnyFloats(Tensor handle) {
  return TensorList::FromHandle(std::move(handle), {kFloat});
}

OP_CASE(TensorListPushBack, AndPopBackLeaveOldListsAlone) {
  Given({Constant({1, 2}), Constant({3})},
        [](const Tensor& a, const Tensor& b) -> Tensors {
          const TensorList one = TensorList::Empty(kInt32).Push(a);
          const TensorList two = one.Push(b);
          const auto [rest, last] = two.Pop();
          return {last, rest.Push(a + a).Stack(), two.Concat(), one.Stack(),
                  rest.Size()};
        })
      .GivesAll({Constant({3}), Constant({{1, 2}, {2, 4}}), Constant({1, 2, 3}),
                 Constant({{1, 2}}), Constant(1)});
}

OP_CASE(TensorListPushBack, RefusesWhatDoesNotFit) {
  const auto push = [](const Tensor& x) {
    return TensorList::Empty(kInt32, {kAny, 2}).Push(x).Size();
  };
  Given({Counting({5, 2})}, push).Gives(1);
  Given({Counting({5, 3})}, push).Fails({"PushBack", "int32[?,2]", "[5,3]"});
  Given({Counting({5, 2}, kFloat)}, push).Fails({"int32[?,2]", "float32"});

  const auto push_two = [](const Tensor& capacity) {
    return AnyFloats(RawOp("EmptyTensorList")
                         .Input(-1)
                         .Input(capacity)
                         .Attr("element_dtype", kFloat)
                         .Run())
        .Push(1)
        .Push(2)
        .Stack();
  };
  Given({Constant(2)}, push_two).Gives({1.0, 2.0});
  Given({Constant(1)}, push_two).Fails({"full", "max_num_elements is 1"});
}

OP_CASE(TensorListPopBack, NeedsAnItemOrItsShape) {
  const auto pop = [](const Tensor& size) {
    return TensorList::Reserve(size, kInt32, {2}).Pop().second;
  };
  Given({Constant(3)}, pop).Gives({0, 0});
  Given({Constant(0)}, pop).Fails({"TensorListPopBack", "empty"});
  Given({Constant(3)}, [](const Tensor& size) {
    return TensorList::Reserve(size, kInt32, {kAny}).Pop().second;
  }).Fails({"never set", "[?]"});
}

OP_CASE(TensorListReserve, ChecksItsSizeAndShape) {
  const auto size = [](const Tensor& n) {
    return TensorList::Reserve(n, kFloat).Size();
  };
  Given({Constant(1 << 26)}, size).Gives(1 << 26);
  Given({Constant(-1)}, size).Fails({"TensorListReserve", "-1 items"});
  Given({Constant({1, 2})}, size).Fails({"scalar"});
  Given({Constant(std::numeric_limits<int32_t>::max())}, size)
      .Fails({"2147483647 items", "limit"}, kTooLarge);

  const auto shape = [](const Tensor& sizes) {
    return RawOp("TensorListElementShape")
        .Input(RawOp("TensorListReserve")
                   .Input(sizes)
                   .Input(1)
                   .Attr("element_dtype", kFloat)
                   .Run())
        .Attr("shape_type", kInt64)
        .Run();
  };
  Given({Constant({-1, 3})}, shape).Gives({-1, 3}, kInt64);
  Given({Constant(-1, kInt64)}, shape).Gives(-1, kInt64);
  Given({Counting({0})}, shape).Gives(Counting({0}, kInt64));
  Given({Constant(2)}, shape).Fails({"vector or -1", "is 2"});
  Given({Constant({{2}})}, shape).Fails({"vector or -1"});
  Given({Constant({-2})}, shape).Fails({"negative"});
}

OP_CASE(TensorListSetItem, AndGetItemCheckTheIndex) {
  const auto set_and_get = [](const Tensor& i, const Tensor& j) {
    return TensorList::Reserve(3, kInt32).Set(i, Constant({7, 8})).Get(j);
  };
  Given({Constant(2), Constant(2)}, set_and_get).Gives({7, 8});
  // The other items tell the shape of an unset one.
  Given({Constant(2), Constant(0)}, set_and_get).Gives({0, 0});
  for (const int index : {-1, 3}) {
    Given({Constant(index), Constant(0)}, set_and_get)
        .Fails({"TensorListSetItem", "out of range", "3 items"});
    Given({Constant(0), Constant(index)}, set_and_get)
        .Fails({"TensorListGetItem", "out of range", "3 items"});
  }
  Given({Constant(0)}, [](const Tensor& i) {
    const TensorList list = TensorList::Reserve(1, kInt32).Set(i, 5);
    return AnyFloats(list.handle()).Get(i);
  }).Fails({"items are int32", "not float32"});
  Given({Constant(0)}, [](const Tensor& i) {
    const TensorList list = TensorList::Reserve(1, kInt32).Set(i, 5);
    return TensorList::FromHandle(list.handle(), {kInt32, {2}}).Get(i);
  }).Fails({"shape []", "[2] is needed"});
}

OP_CASE(TensorListSetItem, GrowsIfAsked) {
  const auto set = [](const Tensor& index) {
    return AnyFloats(RawOp("TensorListSetItem")
                         .Input(TensorList::Empty(kFloat).handle())
                         .Input(index)
                         .Input(5.0F)
                         .Attr("resize_if_index_out_of_bounds", true)
                         .Run())
        .Stack();
  };
  Given({Constant(2)}, set).Gives({0.0, 0.0, 5.0});
  Given({Constant(-1)}, set).Fails({"out of range"});
  Given({Constant(std::numeric_limits<int32_t>::max())}, set)
      .Fails({"limit"}, kTooLarge);
}

OP_CASE(TensorListResize, ForgetsWhatItDrops) {
  const auto resize = [](const Tensor& x, const Tensor& size) {
    return TensorList::Unstack(x).Resize(size).Resize(4).Stack();
  };
  Given({Constant({1, 2, 3}), Constant(1)}, resize).Gives({1, 0, 0, 0});
  Given({Constant({1, 2, 3}), Constant(9)}, resize).Gives({1, 2, 3, 0});
  Given({Constant({1}), Constant(-2)}, resize).Fails({"Resize", "-2 items"});
  Given({Constant({1}), Constant(2'000'000'000)}, resize)
      .Fails({"limit"}, kTooLarge);
}

OP_CASE(TensorListStack, UndoesFromTensor) {
  const auto again = [](const Tensor& x) {
    return TensorList::Unstack(x).Stack();
  };
  for (const Tensor& x :
       {Counting({1}), Counting({0, 2}), Counting({3, 0}), Counting({513, 2}),
        Noise({257, 1, 3}, kHalf), Constant({"a", "", "bc"})}) {
    Given({x}, again).Gives(x);
  }
  Given({Constant(1)}, again).Fails({"TensorListFromTensor", "scalar"});
  Given({Constant(1)}, [](const Tensor& i) {
    return TensorList::Reserve(2, kString).Set(i, Constant("b")).Stack();
  }).Gives({"", "b"});
}

OP_CASE(TensorListStack, NeedsOneShapeAndTheRightCount) {
  Given({Constant({1}), Constant({2, 3})}, [](const Tensor& a,
                                              const Tensor& b) {
    return TensorList::Empty(kInt32).Push(a).Push(b).Stack();
  }).Fails({"TensorListStack", "shape [2]", "[1] is needed"});
  const auto unset = [](const Tensor& size) {
    return TensorList::Reserve(size, kInt32, {kAny}).Stack();
  };
  Given({Constant(0)}, unset).Fails({"no items", "[0,?]"});
  Given({Constant(1)}, unset).Fails({"never set", "[?]"});

  const auto two = [](const Tensor& x) {
    return RawOp("TensorListStack")
        .Input(TensorList::Unstack(x).handle())
        .Input(-1)
        .Attr("element_dtype", kInt32)
        .Attr("num_elements", 2)
        .Run();
  };
  Given({Counting({2})}, two).Gives({0, 1});
  Given({Counting({3})}, two).Fails({"num_elements is 2", "3 items"});
}

OP_CASE(TensorListGather, TakesItemsInAnyOrder) {
  const auto gather = [](const Tensor& x, const Tensor& indices) {
    return TensorList::Unstack(x).Resize(3).Gather(indices);
  };
  const Tensor x = Constant({{1, 2}, {3, 4}});
  Given({x, Constant({1, 2, 1})}, gather).Gives({{3, 4}, {0, 0}, {3, 4}});
  Given({x, Counting({0})}, gather).Gives(Counting({0, 2}));
  Given({x, Constant({0, 3})}, gather).Fails({"Gather", "index 3"});
  Given({x, Constant({-1})}, gather).Fails({"Gather", "index -1"});
}

OP_CASE(TensorListScatter, PlacesRows) {
  const auto scatter = [](const Tensor& x, const Tensor& indices,
                          const Tensor& size) {
    return AnyFloats(RawOp("TensorListScatterV2")
                         .Input(x)
                         .Input(indices)
                         .Input(-1)
                         .Input(size)
                         .Run())
        .Stack();
  };
  const Tensor x = Constant({1.0, 2.0, 3.0});
  const Tensor indices = Constant({2, 0, 2});
  Given({x, indices, Constant(-1)}, scatter).Gives({2.0, 0.0, 3.0});
  Given({x, indices, Constant(4)}, scatter).Gives({2.0, 0.0, 3.0, 0.0});
  Given({x, indices, Constant(2)}, scatter).Fails({"index 2", "of 2"});
  Given({x, indices, Constant(-2)}, scatter).Fails({"-2 items"});
  Given({x, Constant({0, -1, 1}), Constant(3)}, scatter).Fails({"negative"});
  Given({x, Constant({0}), Constant(3)}, scatter).Fails({"3 rows", "[1]"});
  Given({x, indices}, [](const Tensor& rows, const Tensor& at) {
    return AnyFloats(
               RawOp("TensorListScatter").Input(rows).Input(at).Input(-1).Run())
        .Stack();
  }).Gives({2.0, 0.0, 3.0});
}

OP_CASE(TensorListScatterIntoExistingList, Grows) {
  const auto scatter = [](const Tensor& x, const Tensor& indices,
                          const Tensor& rows) -> Tensors {
    const TensorList list = TensorList::Unstack(x);
    return {list.Scatter(indices, rows).Stack(), list.Stack()};
  };
  const Tensor x = Constant({1, 2});
  Given({x, Constant({3, 0}), Constant({8, 9})}, scatter)
      .GivesAll({Constant({9, 2, 0, 8}), x});
  Given({x, Constant({0}), Constant({{8}})}, scatter)
      .Fails({"items are int32[]"});
  Given({x, Constant({1 << 30}), Constant({8})}, scatter)
      .Fails({"limit"}, kTooLarge);
}

OP_CASE(TensorListSplit, DividesAlongTheFirstAxis) {
  const auto split = [](const Tensor& x, const Tensor& lengths) -> Tensors {
    const TensorList list = TensorList::Split(x, lengths);
    return {list.Get(1), list.Get(2), list.Concat()};
  };
  const Tensor x = Counting({3, 2});
  Given({x, Constant({2, 0, 1})}, split)
      .GivesAll({Counting({0, 2}), Constant({{4, 5}}), x});
  Given({x, Constant({2, 2, -1})}, split).Fails({"2 rows", "1 of 3"});
  Given({x, Constant({-1, 2, 2})}, split).Fails({"-1 rows"});
  Given({x, Constant({1, 1, 0})}, split).Fails({"leave 1", "unused"});
  Given({Counting({0, 2}), Counting({0})}, [](const Tensor& none,
                                              const Tensor& lengths) {
    return TensorList::Split(none, lengths).Concat();
  }).Gives(Counting({0, 2}));
}

OP_CASE(TensorListConcat, FindsTheLengthsOfUnsetItems) {
  const auto list_of = [](const Tensor& a, const Tensor& b) {
    return TensorList::Reserve(3, kInt32).Set(0, a).Set(2, b).handle();
  };
  const auto concat = [&](const Tensor& a, const Tensor& b,
                          const Tensor& lengths) -> Tensors {
    return RawOp("TensorListConcatV2")
        .Input(list_of(a, b))
        .Input(-1)
        .Input(lengths)
        .Attr("element_dtype", kInt32)
        .RunAll();
  };
  const Tensor one = Constant({1});
  const Tensor two = Constant({2, 3});
  const Tensor none = Counting({0}, kInt64);
  Given({one, two, Constant({9, 3}, kInt64)}, concat)
      .GivesAll({Constant({1, 0, 0, 0, 2, 3}), Constant({1, 3, 2}, kInt64)});
  Given({one, one, none}, concat)
      .GivesAll({Constant({1, 0, 1}), Constant({1, 1, 1}, kInt64)});
  Given({one, two, none}, concat).Fails({"never set", "[?]"});
  Given({one, two, Constant({1, -5}, kInt64)}, concat).Fails({"negative"});
  Given({one, Constant(2), none}, concat).Fails({"scalar"});
  Given({Counting({1, 2}), Counting({1, 3}), none}, concat)
      .Fails({"[1,3]", "[?,2]"});
  Given({two, two}, [&](const Tensor& a, const Tensor& b) -> Tensors {
    return RawOp("TensorListConcat")
        .Input(list_of(a, b))
        .Attr("element_dtype", kInt32)
        .RunAll();
  }).GivesAll({Constant({2, 3, 0, 0, 2, 3}), Constant({2, 2, 2}, kInt64)});
}

OP_CASE(TensorList, IsALoopsStateAndABranchesResult) {
  const auto squares = [](const Tensor& count) {
    const auto [n, list] =
        While([&](const Tensor& i, const TensorList&) { return i < count; },
              [](const Tensor& i, const TensorList& odd) {
                return std::tuple(
                    i + 1, Cond(
                               i % 2 == 1, [&] { return odd.Push(i * i); },
                               [&] { return odd; }));
              },
              std::tuple(Constant(0), TensorList::Empty(kInt32, {})));
    return list.Stack();
  };
  Given({Constant(6)}, squares).Gives({1, 9, 25});
  Given({Constant(0)}, squares).Gives(Counting({0}));
}

OP_CASE(TensorList, HoldsLists) {
  const auto nested = [](const Tensor& x) {
    return TensorList::Empty(kVariant).Push(TensorList::Unstack(x).handle());
  };
  Given({Constant({1.0, 2.0})}, [&](const Tensor& x) {
    return AnyFloats(nested(x).Get(0)).Get(1);
  }).Gives(2.0);
  Given({Constant({1.0})}, [&](const Tensor& x) {
    return nested(x).Stack();
  }).Fails({"variant"}, absl::StatusCode::kUnimplemented);
}

OP_CASE(Optional, HoldsTensorsOrNone) {
  const auto maybe = [](const Tensor& given, const Tensor& x) {
    return Cond(
        given, [&] { return OptionalFromValue({x, Constant("a")}); },
        [] { return OptionalNone(); });
  };
  const auto has = [&](const Tensor& given, const Tensor& x) {
    return OptionalHasValue(maybe(given, x));
  };
  const auto get = [&](const Tensor& given, const Tensor& x) {
    return OptionalGetValue(maybe(given, x), {{kInt32, {kAny}}, {kString}});
  };
  const Tensor x = Constant({1, 2});
  Given({Constant(true), x}, has).Gives(true);
  Given({Constant(false), x}, has).Gives(false);
  Given({Constant(true), x}, get).GivesAll({x, Constant("a")});
  Given({Constant(false), x}, get).Fails({"GetValue", "without a value"});
  Given({Constant(true), Constant(1)}, get).Fails({"int32[?] as tensor 0"});
  Given({Constant(true), Constant({1.0})}, get).Fails({"float32[1]"});
}

OP_CASE(Optional, IsNotAList) {
  Given({Constant(1)}, [](const Tensor& x) -> Tensors {
    return {OptionalHasValue(OptionalFromValue({x})),
            OptionalHasValue(OptionalNone())};
  }).GivesAll({Constant(true), Constant(false)});
  Given({Constant(1)}, [](const Tensor& x) {
    return AnyFloats(OptionalFromValue({x})).Size();
  }).Fails({"must be a list", "optional of (int32[])"});
  Given({Constant({1})}, [](const Tensor& x) {
    return OptionalHasValue(TensorList::Unstack(x).handle());
  }).Fails({"must be an optional", "list of 1 item"});
}

}  // namespace
}  // namespace unified
