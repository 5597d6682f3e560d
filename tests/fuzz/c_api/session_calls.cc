// TF_Session.

#include <string>
#include <vector>

#include "tests/fuzz/c_api/choices.h"
#include "tests/fuzz/c_api/world.h"

namespace unified::fuzz {
namespace {

// Arguments 1 to 6 of a run: two fetches, two feeds, the first value, and the
// counts of fetches, feeds and targets in two bits each.
struct Request {
  Request(World& w, TF_Graph* graph, const Arguments& a)
      : num_fetches(a[6] >= 252 ? -1 : (a[6] + 1) % 4),
        num_feeds(a[6] / 4 % 4),
        num_targets(a[6] / 16 % 4) {
    for (int i = 0; i < 3; ++i) {
      fetches[i] = PickOutput(w, graph, a[1 + i]);
      feeds[i] = PickOutput(w, graph, a[3 + i]);
      targets[i] = PickOutput(w, graph, a[2 + i]).oper;
      values[i] = w.values[a[5] + i];
    }
  }

  int num_fetches;
  int num_feeds;
  int num_targets;
  TF_Output fetches[3];
  TF_Output feeds[3];
  const TF_Operation* targets[3];
  TF_Tensor* values[3];
};

void Session(World& w, const Arguments& a) {
  TF_SessionOptions* const options = TF_NewSessionOptions();
  for (const std::string& config :
       {SmallConfig(""), SmallConfig(a[1] < 192 ? "" : w.Message(a[1]))}) {
    TF_SetConfig(options, config.data(), config.size(), w.status());
  }
  TF_Graph* const graph = w.graphs[a[0]];
  TF_Session* const session = w.Made(TF_NewSession(graph, options, w.status()));
  if (session != nullptr) w.sessions.Add({session, graph});
  TF_DeleteSessionOptions(options);
}

void Run(World& w, const Arguments& a) {
  const auto [session, graph, type] = w.sessions[a[0]];
  const Request r(w, graph, a);
  const std::string bytes = w.Message(a[5]);
  const TF_Buffer options = {bytes.data(), bytes.size(), nullptr};
  TF_Tensor* results[3] = {};
  TF_SessionRun(session, a[0] < 224 ? nullptr : &options, r.feeds, r.values,
                r.num_feeds, r.fetches, results, r.num_fetches, r.targets,
                r.num_targets, nullptr, w.status());
  for (int i = 0; i < r.num_fetches; ++i) w.AddValue(w.Made(results[i]));
}

// It feeds and fetches one at a time, and may stop early or go on too long.
void PartialRun(World& w, const Arguments& a) {
  const auto [session, graph, type] = w.sessions[a[0]];
  const Request r(w, graph, a);
  const char* handle = nullptr;
  TF_SessionPRunSetup(session, r.feeds, r.num_feeds, r.fetches, r.num_fetches,
                      r.targets, r.num_targets, &handle, w.status());
  w.Made(handle);
  for (int i = 0; i < 3 - a[6] / 64; ++i) {
    TF_Tensor* result = nullptr;
    TF_SessionPRun(session, handle, &r.feeds[i], &r.values[i], i < r.num_feeds,
                   &r.fetches[i], &result, i <= r.num_fetches, &r.targets[i],
                   i < r.num_targets, w.status());
    w.AddValue(result);
  }
  TF_DeletePRunHandle(handle);
}

void EndSession(World& w, const Arguments& a) {
  if (a[1] % 2 == 1)
    return TF_CloseSession(w.sessions[a[0]].object, w.status());
  TF_DeleteSession(w.sessions.Take(a[0]).object, w.status());
}

}  // namespace

std::vector<Call> SessionCalls() {
  return {
      {"Session", Session},
      {"Run", Run},
      {"PartialRun", PartialRun},
      {"EndSession", EndSession},
  };
}

}  // namespace unified::fuzz
