// Building loops with TF_NewWhile.

#ifndef UNIFIED_API_TESTS_C_API_LOOP_FIXTURE_H_
#define UNIFIED_API_TESTS_C_API_LOOP_FIXTURE_H_

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "tests/c_api/graph_fixture.h"

namespace unified::client {

using Values = std::vector<TF_Output>;

class LoopTest : public GraphTest {
 protected:
  using Part = std::function<Values(const Values&)>;

  TF_Output Number(const char* name, float value) {
    return Const(name, Floats({value}, {}));
  }

  // Builds each part with `graph` set to its graph.
  TF_WhileParams Begin(const char* name, Values initial, const Part& condition,
                       const Part& body) {
    const int count = static_cast<int>(initial.size());
    TF_WhileParams params = TF_NewWhile(graph, initial.data(), count, status);
    params.name = name;
    TF_Graph* const parent = std::exchange(graph, params.cond_graph);
    params.cond_output =
        condition({params.cond_inputs, params.cond_inputs + count})[0];
    graph = params.body_graph;
    const Values next = body({params.body_inputs, params.body_inputs + count});
    std::ranges::copy(next, params.body_outputs);
    graph = parent;
    return params;
  }

  Values End(const TF_WhileParams& params) {
    Values outputs(params.ninputs);
    TF_FinishWhile(&params, status, outputs.data());
    return outputs;
  }

  // The first value counts down to 0, and `step` gives the next second one.
  TF_WhileParams Countdown(
      const char* name, const Values& initial,
      const std::function<TF_Output(const Values&)>& step) {
    return Begin(
        name, initial,
        [&](const Values& v) -> Values {
          return {Op("Greater", "more", {v[0], Number("zero", 0)})};
        },
        [&](const Values& v) -> Values {
          return {Op("Sub", "less", {v[0], Number("one", 1)}), step(v)};
        });
  }
};

}  // namespace unified::client

#endif  // UNIFIED_API_TESTS_C_API_LOOP_FIXTURE_H_
