// Functions that take and give tuples, vectors, maps and optionals.

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "tests/support/matchers.h"
#include "unified_api/unified_api.h"

namespace unified {
namespace {

using T = const Tensor&;
using Named = std::map<std::string, Tensor>;

struct Moments {
  auto tensors() { return std::tie(mean, squares); }

  Tensor mean;
  std::vector<Tensor> squares;
};

class Structures : public ::testing::Test {
 protected:
  Runtime runtime_;
  Spec number_{kInt32, {}};
  Function affine_ = Trace(
      "affine",
      [](T x, const Named& w) {
        return Named{{"y", x * w.at("scale") + w.at("bias")}, {"x", x}};
      },
      std::tuple(
          Spec{kInt32, {}, "in"},
          std::map<std::string, Spec>{{"scale", number_}, {"bias", number_}}));
  Named weights_ = {{"scale", Constant(3)}, {"bias", Constant(1)}};
};

TEST_F(Structures, MapsNameInputsAndOutputs) {
  const Outputs results = affine_(Constant(2), weights_);
  EXPECT_IDENTICAL(results.As<Named>().at("y"), Constant(7));
  EXPECT_IDENTICAL(results["x"], Constant(2));

  const Function imported = Function::FromGraphDef(affine_.ToGraphDef());
  const Outputs again = imported.CallByName(
      {{"in", Constant(2)}, {"scale", Constant(5)}, {"bias", Constant(0)}});
  EXPECT_IDENTICAL(again.As<Named>().at("y"), Constant(10));
  EXPECT_THROWS(imported(Constant(2), weights_), kInvalidArgument,
                "CallByName");
}

TEST_F(Structures, ACallMustBeNestedAsTheTraceWas) {
  weights_.erase("bias");
  weights_["shift"] = Constant(1);
  EXPECT_THROWS(affine_(Constant(2), weights_), kInvalidArgument, "'affine'",
                "shift", "bias");
}

TEST_F(Structures, OutputsMayBeAbsent) {
  using Gradients = std::vector<std::optional<Tensor>>;
  const Function f =
      Trace("f", [](T x) { return Gradients{x, std::nullopt, -x}; }, {number_});
  EXPECT_EQ(f.outputs().size(), 2);
  const Function outer =
      Trace("outer", [&](T x) { return f(x).As<Gradients>(); }, {number_});
  const auto gradients = outer(4).As<Gradients>();
  ASSERT_EQ(gradients.size(), 3);
  EXPECT_FALSE(gradients[1].has_value());
  EXPECT_IDENTICAL(gradients[2].value_or(Constant(0)), Constant(-4));
  EXPECT_THROWS(f(4).As<std::vector<Tensor>>(), kInvalidArgument, "absent");
}

TEST_F(Structures, AClassTakesPartThroughItsTensors) {
  const Function f =
      Trace("f", [](T x) { return std::pair(Moments{x, {x * x, x + x}}, x); },
            {number_});
  const auto [moments, same] = f(3).As<std::pair<Moments, Tensor>>();
  EXPECT_IDENTICAL(moments.squares.at(0), Constant(9));
  EXPECT_IDENTICAL(same, Constant(3));
  EXPECT_THROWS(f(3).As<Named>(), kInvalidArgument, "map");
}

TEST_F(Structures, AHashMapKeepsEachTensorWithItsKey) {
  using Hashed = absl::flat_hash_map<std::string, Tensor>;
  Hashed state;
  for (int i = 0; i < 40; ++i) state[std::to_string(i)] = Constant(i);
  const auto turn = [](Hashed s) {
    s["0"] += 1;
    return s;
  };
  const Hashed last =
      While([](const Hashed& s) { return s.at("0") < 2; }, turn, state);
  for (int i = 0; i < 40; ++i) {
    EXPECT_IDENTICAL(last.at(std::to_string(i)), Constant(i == 0 ? 2 : i));
  }
}

TEST_F(Structures, ReadingReplacesAClassesDefaults) {
  struct Layers {
    auto tensors() { return std::tie(weights, bias); }

    std::vector<Tensor> weights = std::vector<Tensor>(2);
    std::optional<Tensor> bias = Constant(0);
  };
  const Function f =
      Trace("f", [](T x) { return Layers{{x, x}, std::nullopt}; }, {number_});
  const auto layers = f(3).As<Layers>();
  EXPECT_EQ(layers.weights.size(), 2);
  EXPECT_FALSE(layers.bias.has_value());
}

}  // namespace
}  // namespace unified
