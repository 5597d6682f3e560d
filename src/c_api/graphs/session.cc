// TF_Session and its options.

#include "runtime/session.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/fixed_array.h"
#include "c_api/buffer.h"
#include "c_api/config.h"
#include "c_api/devices.h"
#include "c_api/graphs/graph.h"
#include "c_api/messages.h"
#include "c_api/status.h"
#include "c_api/tensor.h"
#include "core/system/per_thread.h"
#include "formats/saved_model/cutting.h"
#include "formats/saved_model/meta_graph.h"
#include "runtime/partial_run.h"
#include "unified_api/cancellation.h"
#include "unified_api/debugging.h"

struct TF_SessionOptions {
  unified::c_api::Config config;
  bool is_remote = false;
};

struct TF_Session {
  unified::Ref<TF_Graph> graph;
  unified::Session inner;
  int64_t timeout_ms;
  uint64_t incarnation = unified::c_api::NewIncarnation();
  unified::Cancellation closing;
  // Its children, so that threads do not count references on one cache line.
  unified::PerThread<std::optional<unified::Cancellation>> closing_by_thread;

  // By the text of their handles, since some bindings pass a copy of that. A
  // run stays until it is finished or the session is deleted.
  std::mutex partial_runs_mutex;
  std::map<std::string, std::shared_ptr<unified::PartialRun>, std::less<>>
      partial_runs;
};

namespace unified::c_api {
namespace {

// The arguments that every kind of run has.
struct RunArguments {
  const TF_Output* inputs;
  int ninputs;
  const TF_Output* outputs;
  int noutputs;
  const TF_Operation* const* targets;
  int ntargets;
};

// The same in the library's terms.
struct Request {
  RunSignature signature() const { return {feeds, fetches, targets}; }

  absl::InlinedVector<Port, 8> feeds;
  absl::InlinedVector<Port, 8> fetches;
  std::vector<Node*> targets;
};

absl::Status ReadRequest(const TF_Session* session, const RunArguments& given,
                         Request& request) {
  UNIFIED_REQUIRE_NON_NULL(session);
  UNIFIED_RETURN_IF_ERROR(session->closing.status());
  const TF_Graph* graph = session->graph.get();
  const auto& [inputs, ninputs, outputs, noutputs, targets, ntargets] = given;
  UNIFIED_REQUIRE_ARRAY(inputs, ninputs);
  for (const TF_Output input : absl::MakeSpan(inputs, ninputs)) {
    UNIFIED_ASSIGN_OR_RETURN(request.feeds.emplace_back(),
                             ToPort(graph, input));
  }
  UNIFIED_REQUIRE_ARRAY(outputs, noutputs);
  for (const TF_Output output : absl::MakeSpan(outputs, noutputs)) {
    UNIFIED_ASSIGN_OR_RETURN(request.fetches.emplace_back(),
                             ToPort(graph, output));
  }
  if (ntargets != 0) {
    UNIFIED_ASSIGN_OR_RETURN(request.targets,
                             ToNodes(graph, targets, ntargets));
  }
  return absl::OkStatus();
}

// Stops this thread's ops after `timeout_ms`, if that is positive.
std::optional<CancellationScope> TimeLimit(int64_t timeout_ms) {
  if (timeout_ms <= 0) return std::nullopt;
  // More would overflow a count of nanoseconds.
  constexpr int64_t kMostMs = int64_t{1} << 42;
  return std::optional<CancellationScope>(
      std::in_place, Cancellation::After(std::chrono::milliseconds(
                         std::min(timeout_ms, kMostMs))));
}

// Stops this thread's ops when the session is closed.
CancellationScope UntilClosed(TF_Session& session) {
  std::optional<Cancellation>& own = session.closing_by_thread.Local();
  if (!own) own = session.closing.Child();
  return CancellationScope(*own);
}

// Converts around `run`, which is like Session::Run.
template <typename Run>
absl::Status RunWith(const TF_Session* session, const RunArguments& given,
                     TF_Tensor* const* input_values, TF_Tensor** output_values,
                     Run run) {
  UNIFIED_REQUIRE_ARRAY(output_values, given.noutputs);
  std::fill_n(output_values, given.noutputs, nullptr);
  UNIFIED_REQUIRE_ARRAY(input_values, given.ninputs);
  Request request;
  UNIFIED_RETURN_IF_ERROR(ReadRequest(session, given, request));
  absl::FixedArray<Array, 8> feeds(given.ninputs);
  for (int i = 0; i < given.ninputs; ++i) {
    UNIFIED_ASSIGN_OR_RETURN(feeds[i], ShareValue(input_values[i]));
  }
  UNIFIED_ASSIGN_OR_RETURN(std::vector<Array> values,
                           run(request.signature(), feeds));
  absl::InlinedVector<std::unique_ptr<TF_Tensor>, 4> tensors(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    UNIFIED_ASSIGN_OR_RETURN(TF_Tensor * tensor,
                             NewTensor(std::move(values[i])));
    tensors[i].reset(tensor);
  }
  for (auto& tensor : tensors) *output_values++ = tensor.release();
  return absl::OkStatus();
}

absl::StatusOr<std::vector<Array>> StepPartialRun(
    TF_Session& session, const char* handle, const RunSignature& step,
    absl::Span<const Array> feeds) {
  UNIFIED_REQUIRE_NON_NULL(handle);
  std::unique_lock lock(session.partial_runs_mutex);
  const auto found = session.partial_runs.find(handle);
  if (found == session.partial_runs.end()) {
    return InvalidArgument("no partial run of this session is under way with ",
                           "the handle ", Quoted(handle));
  }
  const std::shared_ptr<PartialRun> run = found->second;
  lock.unlock();
  const CancellationScope open = UntilClosed(session);
  const auto limit = TimeLimit(session.timeout_ms);
  absl::StatusOr<std::vector<Array>> values = run->Step(step, feeds);
  if (run->is_finished()) {
    lock.lock();
    session.partial_runs.erase(handle);
  }
  return values;
}

absl::StatusOr<std::unique_ptr<EagerContext>> NewContext(
    const TF_SessionOptions& options) {
  if (options.is_remote) {
    return NotFound("sessions run in this process only: set no target");
  }
  UNIFIED_ASSIGN_OR_RETURN(
      auto context, EagerContext::Create(options.config.runtime_options()));
  SetPlacementLogging(*context, options.config.log_device_placement);
  return context;
}

absl::StatusOr<LoadOptions> ToLoadOptions(const char* const* tags,
                                          int tags_len) {
  UNIFIED_REQUIRE_ARRAY(tags, tags_len);
  LoadOptions options{.tags = Tags()};
  for (const char* tag : absl::MakeSpan(tags, tags_len)) {
    UNIFIED_REQUIRE_NON_NULL(tag);
    options.tags->emplace_back(tag);
  }
  return options;
}

// Needs the graph's lock.
absl::Status CheckEmpty(const TF_Graph& graph) {
  const int size = graph.editable.graph().size();
  if (size == 0) return absl::OkStatus();
  return InvalidArgument("a SavedModel needs an empty graph, but this one has ",
                         Count(size, "operation"));
}

}  // namespace

extern "C" {

TF_SessionOptions* TF_NewSessionOptions() {
  return NewOrNull<TF_SessionOptions>();
}

void TF_DeleteSessionOptions(TF_SessionOptions* options) { delete options; }

void TF_SetTarget(TF_SessionOptions* options, const char* target) {
  if (options == nullptr) return;
  const std::string_view name = target == nullptr ? "" : target;
  options->is_remote = !name.empty() && name != "local";
}

void TF_SetConfig(TF_SessionOptions* options, const void* proto,
                  size_t proto_len, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(options);
    UNIFIED_ASSIGN_OR_RETURN(options->config, ParseConfig(proto, proto_len));
    return absl::OkStatus();
  });
}

TF_Session* TF_NewSession(TF_Graph* graph, const TF_SessionOptions* opts,
                          TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_Session*> {
    UNIFIED_REQUIRE_NON_NULL(graph, opts);
    UNIFIED_ASSIGN_OR_RETURN(auto context, NewContext(*opts));
    return new TF_Session{Ref<TF_Graph>::Share(graph),
                          Session(graph->editable, std::move(context)),
                          opts->config.timeout_ms};
  });
}

TF_Session* TF_LoadSessionFromSavedModel(
    const TF_SessionOptions* session_options, const TF_Buffer* run_options,
    const char* export_dir, const char* const* tags, int tags_len,
    TF_Graph* graph, TF_Buffer* meta_graph_def, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_Session*> {
    UNIFIED_REQUIRE_NON_NULL(session_options, export_dir, graph);
    const int64_t config_ms = session_options->config.timeout_ms;
    UNIFIED_ASSIGN_OR_RETURN(const int64_t timeout_ms,
                             ReadTimeout(run_options, config_ms));
    if (meta_graph_def != nullptr && meta_graph_def->data != nullptr) {
      return InvalidArgument("meta_graph_def must be an empty buffer");
    }
    const auto lock = graph->LockToWrite();
    UNIFIED_RETURN_IF_ERROR(CheckEmpty(*graph));
    UNIFIED_ASSIGN_OR_RETURN(const auto options, ToLoadOptions(tags, tags_len));
    UNIFIED_ASSIGN_OR_RETURN(auto context, NewContext(*session_options));
    std::string bytes;
    UNIFIED_ASSIGN_OR_RETURN(
        const MetaGraph meta,
        ReadMetaGraph(export_dir, options, meta_graph_def ? &bytes : nullptr));
    const auto limit = TimeLimit(timeout_ms);
    // The graph changes last, so that a failure leaves it empty.
    const auto as_it_is = [](GraphFunctionPtr step) { return step; };
    UNIFIED_RETURN_IF_ERROR(
        RestoreAndInitialize(meta, *context, as_it_is).status());
    UNIFIED_RETURN_IF_ERROR(
        graph->editable.Import(meta.graph, {.check_colocation = false})
            .status());
    graph->AddOperations();
    if (meta_graph_def != nullptr) {
      UNIFIED_RETURN_IF_ERROR(FillBuffer(bytes, meta_graph_def));
    }
    return new TF_Session{Ref<TF_Graph>::Share(graph),
                          Session(graph->editable, std::move(context)),
                          config_ms};
  });
}

void TF_CloseSession(TF_Session* session, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(session);
    session->closing.Cancel(absl::CancelledError("the session is closed"));
    return absl::OkStatus();
  });
}

void TF_DeleteSession(TF_Session* session, TF_Status* status) {
  delete session;
  SetStatus(status, absl::OkStatus());
}

TF_DeviceList* TF_SessionListDevices(TF_Session* session, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_DeviceList*> {
    UNIFIED_REQUIRE_NON_NULL(session);
    return new TF_DeviceList{session->inner.context().ListDevices(),
                             session->incarnation};
  });
}

void TF_SessionRun(TF_Session* session, const TF_Buffer* run_options,
                   const TF_Output* inputs, TF_Tensor* const* input_values,
                   int ninputs, const TF_Output* outputs,
                   TF_Tensor** output_values, int noutputs,
                   const TF_Operation* const* target_opers, int ntargets,
                   TF_Buffer* run_metadata, TF_Status* status) {
  const auto run =
      [&](const RunSignature& signature,
          absl::Span<const Array> feeds) -> absl::StatusOr<std::vector<Array>> {
    UNIFIED_ASSIGN_OR_RETURN(const int64_t timeout_ms,
                             ReadTimeout(run_options, session->timeout_ms));
    if (run_metadata != nullptr && run_metadata->data != nullptr) {
      return InvalidArgument("run_metadata must be an empty buffer");
    }
    const CancellationScope open = UntilClosed(*session);
    const auto limit = TimeLimit(timeout_ms);
    return session->inner.Run(signature, feeds);
  };
  Guard(status, [&] {
    return RunWith(session,
                   {inputs, ninputs, outputs, noutputs, target_opers, ntargets},
                   input_values, output_values, run);
  });
}

void TF_SessionPRunSetup(TF_Session* session, const TF_Output* inputs,
                         int ninputs, const TF_Output* outputs, int noutputs,
                         const TF_Operation* const* target_opers, int ntargets,
                         const char** handle, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(handle);
    *handle = nullptr;
    Request request;
    UNIFIED_RETURN_IF_ERROR(ReadRequest(
        session, {inputs, ninputs, outputs, noutputs, target_opers, ntargets},
        request));
    UNIFIED_ASSIGN_OR_RETURN(
        auto run, PartialRun::Start(session->inner, request.signature()));
    static std::atomic<int64_t> count = 0;
    const std::string name = Cat("partial_run_", ++count);
    const std::lock_guard lock(session->partial_runs_mutex);
    session->partial_runs[name] = std::move(run);
    UNIFIED_ASSIGN_OR_RETURN(*handle, NewText(name, nullptr));
    return absl::OkStatus();
  });
}

void TF_SessionPRun(TF_Session* session, const char* handle,
                    const TF_Output* inputs, TF_Tensor* const* input_values,
                    int ninputs, const TF_Output* outputs,
                    TF_Tensor** output_values, int noutputs,
                    const TF_Operation* const* target_opers, int ntargets,
                    TF_Status* status) {
  const auto run = [&](const RunSignature& step,
                       absl::Span<const Array> feeds) {
    return StepPartialRun(*session, handle, step, feeds);
  };
  Guard(status, [&] {
    return RunWith(session,
                   {inputs, ninputs, outputs, noutputs, target_opers, ntargets},
                   input_values, output_values, run);
  });
}

void TF_DeletePRunHandle(const char* handle) {
  std::free(const_cast<char*>(handle));
}

}  // extern "C"
}  // namespace unified::c_api
