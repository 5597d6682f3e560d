#include <tuple>
#include <utility>
#include <vector>

#include "tests/ops/op_case.h"
#include "tests/ops/raw_gradients.h"
#include "unified_api/control_flow.h"
#include "unified_api/ops/arithmetic.h"
#include "unified_api/ops/filling.h"
#include "unified_api/ops/operators.h"
#include "unified_api/ops/optionals.h"
#include "unified_api/tensor_list.h"

namespace unified {
namespace {

using T = const Tensor&;
using Tensors = std::vector<Tensor>;

TensorList ListOf(T handle, DType dtype = kDouble) {
  return TensorList::FromHandle(handle, {dtype});
}

TensorList Lists() { return TensorList::Empty(kVariant); }

OP_CASE(ZerosLike, KeepsTheStructureOfVariants) {
  Given({Constant({1, 2}), Constant({3})},
        [](T a, T b) -> Tensors {
          const TensorList inner = TensorList::Empty(kInt32).Push(a).Push(b);
          const Tensor optional = OptionalFromValue(
              {inner.handle(), Constant("a"), Constant(true)});
          const TensorList zeros = ListOf(
              ZerosLike(Lists().Push(optional).Resize(2).handle()), kVariant);
          const Tensors values =
              OptionalGetValue(zeros.Get(0), {{kVariant}, {kString}, {kBool}});
          return {zeros.Size(), ListOf(values[0], kInt32).Concat(), values[1],
                  values[2], OptionalHasValue(ZerosLike(OptionalNone()))};
        })
      .GivesAll({Constant(2), Constant({0, 0, 0}), Constant(""),
                 Constant(false), Constant(false)});
}

OP_CASE(AddN, AddsVariantsItemByItem) {
  Given({Constant({1, 2})}, [](T x) -> Tensors {
    const TensorList unset = TensorList::Reserve(4, kInt32);
    const auto wrap = [](const TensorList& list, bool flag) {
      return OptionalFromValue(
          {Lists().Push(list.handle()).handle(), Constant(flag)});
    };
    const Tensor a = wrap(unset.Set(0, x).Set(1, x), false);
    const Tensor b = wrap(unset.Set(1, x).Set(2, x), true);
    const Tensors sums =
        OptionalGetValue(AddN({a, b, a}), {{kVariant}, {kBool}});
    return {ListOf(ListOf(sums[0], kVariant).Get(0), kInt32).Stack(), sums[1]};
  }).GivesAll({Constant({{2, 4}, {3, 6}, {1, 2}, {0, 0}}), Constant(true)});
}

OP_CASE(AddN, RefusesVariantsThatDiffer) {
  const auto plus_one_item = [](auto other) {
    return [other](T x) {
      const Tensor list = TensorList::Empty(kInt32).Push(x).handle();
      return ListOf(AddN({list, other()}), kInt32).Size();
    };
  };
  const Tensor x = Constant({1});
  Given({x}, plus_one_item([] { return TensorList::Empty(kInt32).handle(); }))
      .Fails({"AddN", "1 item", "0 items"});
  Given({x}, plus_one_item([] { return OptionalNone(); }))
      .Fails({"AddN", "optional without a value"});
  Given({x},
        plus_one_item([] { return TensorList::Reserve(1, kFloat).handle(); }))
      .Fails({"AddN", "int32", "float32"});
  Given({x}, plus_one_item([] {
          return TensorList::Empty(kInt32).Push(Constant({1, 2})).handle();
        }))
      .Fails({"AddN", "int32[1] and int32[2]"});
}

OP_CASE(ZerosLike, VisitsASharedVariantOnceAndLimitsTheDepth) {
  const auto nested = [](int depth) {
    return [depth] {
      Tensor optional = OptionalNone();
      for (int i = 0; i < depth; ++i) {
        optional = OptionalFromValue({optional, optional});
      }
      return OptionalHasValue(ZerosLike(optional));
    };
  };
  Given({}, nested(64)).Gives(true);
  Given({}, nested(100))
      .Fails({"ZerosLike", "nesting=100"},
             absl::StatusCode::kResourceExhausted);
}

OP_CASE(TensorListPushBack, AndPopBackHaveGradients) {
  const Tensors inputs = {Doubles({2}), Doubles({3})};
  Given(inputs, [](T a, T b) -> Tensors {
    const TensorList list = TensorList::Empty(kDouble).Push(a).Push(b);
    return {list.Pop().second, list.Pop().first.Pop().second, list.Get(0)};
  }).HasGradients();
  Given(inputs, [](T a, T b) {
    const TensorList list = TensorList::Empty(kDouble).Push(a);
    const TensorList lists = Lists()
                                 .Push(list.handle())
                                 .Push(list.Push(b).handle())
                                 .Push(list.handle());
    return ListOf(lists.Pop().first.Get(1)).Concat();
  }).HasGradients();
}

OP_CASE(TensorListSetItem, HidesWhatItOverwrites) {
  Given({Doubles({3, 2}), Doubles({2}), Constant(1)}, [](T x, T item, T i) {
    return TensorList::Unstack(x).Set(i, item).Stack();
  }).HasGradients();
  Given({Doubles({1, 2}), Doubles({2})}, [](T x, T item) {
    return ListOf(RawOp("TensorListSetItem")
                      .Input(TensorList::Unstack(x).handle())
                      .Input(2)
                      .Input(item)
                      .Attr("resize_if_index_out_of_bounds", true)
                      .Run())
        .Stack();
  }).HasGradients();
}

OP_CASE(TensorListResize, HasGradients) {
  for (const int size : {0, 1, 3}) {
    Given({Doubles({2, 2}), Constant(size)}, [](T x, T count) {
      return TensorList::Unstack(x).Resize(count).Stack();
    }).HasGradients();
  }
}

OP_CASE(TensorListGather, AndTheScattersHaveGradients) {
  const Tensor rows = Doubles({2, 2});
  Given({Doubles({3, 2}), Constant({2, 0, 2})}, [](T x, T indices) {
    return TensorList::Unstack(x).Gather(indices);
  }).HasGradients();
  Given({rows, rows, Constant({3, 0})}, [](T x, T y, T indices) {
    return TensorList::Unstack(x).Scatter(indices, y).Stack();
  }).HasGradients();
  for (const bool has_size : {false, true}) {
    Given({rows}, [&](T x) {
      RawOp op(has_size ? "TensorListScatterV2" : "TensorListScatter");
      op.Input(x).IntsInput({2, 0}).Input(-1);
      if (has_size) op.Input(4);
      return ListOf(op.Run()).Get(2);
    }).HasGradients();
  }
}

OP_CASE(TensorListSplit, AndConcatHaveGradients) {
  Given({Doubles({3, 2})}, [](T x) -> Tensors {
    const TensorList parts = TensorList::Split(x, {1, 0, 2});
    return {parts.Concat(), RawOp("TensorListConcat")
                                .Input(parts.handle())
                                .Attr("element_dtype", kDouble)
                                .RunAll()[0]};
  }).HasGradients();
  Given({Doubles({3, 2})}, [](T x) {
    return TensorList::Split(x, {1, 2}).Get(1);
  }).HasGradients();
}

OP_CASE(OptionalGetValue, HasGradients) {
  Given({Doubles({2}), Doubles({})}, [](T a, T b) -> Tensors {
    const Tensor optional = OptionalFromValue({a, Constant(true), b});
    const std::vector<Spec> specs = {{kDouble}, {kBool}, {kDouble}};
    return {OptionalGetValue(optional, specs)[0],
            OptionalGetValue(optional, specs)[0]};
  }).HasGradients();
}

OP_CASE(TensorListStack, CarriesGradientsThroughAScan) {
  Given({Doubles({2}), Doubles({3, 2})}, [](T initial, T xs) {
    const auto turn = [](T state, T x) {
      return std::pair(state * x, state * state);
    };
    return Scan(turn, initial, xs).second;
  }).HasGradients({.order = 3});
}

OP_CASE(TensorListPopBack, FeedsAScanTheSequencesThatNeedGradients) {
  for (const int length : {0, 2}) {
    Given({Doubles({length}), Doubles({length})},
          [&](T xs, T ys) {
            const auto turn = [](T sum, const Tensors& x) {
              return std::pair(sum * x[0] + x[1] * x[2], std::tuple<>());
            };
            const Tensors sequences = {xs, Noise({length}, kDouble, 1), ys};
            return Scan(turn, Constant(1.0, kDouble), sequences).first;
          })
        .Needing(Needs::kRanks)
        .HasGradients();
  }
}

}  // namespace
}  // namespace unified
