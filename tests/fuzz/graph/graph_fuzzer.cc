// Imports a GraphDef and runs it with and without optimising. A checksum of the
// input picks one more thing to do with it, which keeps each input quick.

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "autodiff/graph_gradients.h"
#include "formats/model_summary.h"
#include "formats/saved_model/freeze.h"
#include "graph/editable_graph.h"
#include "graph/graph_def.h"
#include "graph/graph_import.h"
#include "graph/proto/message.h"
#include "runtime/constant_value.h"
#include "runtime/session.h"
#include "tests/fuzz/dice.h"
#include "tests/fuzz/function_checks.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/graph_mutator.h"
#include "tests/fuzz/wire_mutator.h"
#include "unified_api/cancellation.h"
#include "unified_api/runtime.h"

namespace unified::fuzz {
namespace {

class Trial {
 public:
  explicit Trial(std::string_view bytes)
      : bytes_(bytes), seed_(SeedOf(bytes)), dice_(seed_) {}

  void Run() {
    const Runtime runtime(SmallRuntime());
    const std::optional<Function> function = Import();
    if (function) {
      is_repeatable_ = IsRepeatable(*function);
      results_ = TryCall(*function, seed_);
      if (!CancellationScope::Check().ok()) return;
    }
    if (results_) {
      // A second shape may run op by op, and is planned when it comes again.
      const Results first = TryCall(*function, seed_ + 1);
      if (!function->get()->call_record()->signature.is_stateful) {
        CheckSame("a plan", first, TryCall(*function, seed_ + 1));
      }
      const Runtime plain(SmallRuntime(/*optimize=*/false));
      Compare("not optimising", Import());
    }
    static constexpr std::array kExtras = {
        &Trial::Describe,      &Trial::RoundTrip,     &Trial::RoundTrip,
        &Trial::Differentiate, &Trial::Differentiate, &Trial::RunPart,
        &Trial::RunInSession,  &Trial::RunInSession,  &Trial::RunFromLibrary,
        &Trial::RunFrozen};
    (this->*dice_.Among(kExtras))();
  }

 private:
  // Each import has variables of its own.
  std::optional<Function> Import(const ImportOptions& options = {}) const {
    std::optional<Function> function;
    Accepts("import",
            [&] { function = Function::FromGraphDef(bytes_, options); });
    return function;
  }

  std::optional<GraphFile> Parse() const {
    std::optional<GraphFile> file;
    Accepts("parse", [&] { file = OrThrow(ParseGraphDef(bytes_)); });
    return file;
  }

  // The first call of `function` in a new runtime.
  void Compare(std::string_view what, const std::optional<Function>& function) {
    if (!function) return;
    const Results results = TryCall(*function, seed_);
    if (is_repeatable_) CheckSame(what, results_, results);
  }

  static void Print(const Function& function) {
    Accepts("drawing", [&] {
      std::ostringstream() << function << function.ToDot()
                           << function.ToDot({.inline_calls = true});
    });
  }

  void Describe() {
    const std::string path = ScratchFolder() + "/graph.pb";
    std::ofstream(path, std::ios::binary) << bytes_;
    Accepts("summary", [&] { Summarize({path}); });
    if (const auto function = Import()) Print(*function);
    if (const auto file = Parse()) {
      Accepts("writing back", [&] { OrThrow(SerializeGraphDef(*file)); });
    }
  }

  void RoundTrip() {
    const std::optional<Function> function = Import();
    const ExportOptions options = {
        dice_.OneIn(4) ? Encoding::kText : Encoding::kBinary, dice_.OneIn(3)};
    const bool as_function = dice_.OneIn(4);
    std::string written;
    if (!function || !Accepts("export", [&] {
          written = as_function ? function->ToFunctionDef(options.encoding)
                                : function->ToGraphDef(options);
        })) {
      return;
    }
    const Runtime fresh(SmallRuntime());
    const absl::StatusOr<Function> again = Try([&] {
      return as_function ? Function::FromFunctionDef(written)
                         : Function::FromGraphDef(written);
    });
    if (again.ok()) return Compare("a round trip", *again);
    // What export adds may pass a limit.
    if (results_ && !absl::IsResourceExhausted(again.status()) &&
        !absl::IsDeadlineExceeded(again.status())) {
      Fail("an export cannot be imported: " + again.status().ToString());
    }
  }

  void Differentiate() {
    if (const auto function = Import()) {
      fuzz::Differentiate(*function, seed_, /*traced=*/dice_.OneIn(2));
    }
  }

  // No node if the one that was drawn has no outputs.
  Port AnyPort(const Graph& graph) {
    if (graph.size() == 0) return {};
    Node* node = graph.node(dice_.Below(graph.size()));
    if (node->num_outputs() == 0) return {};
    return {node, dice_.Below(node->num_outputs())};
  }

  // Any one tensor is fed besides the Placeholders, and any one is fetched.
  bool ChooseCut(const Graph& graph, std::vector<Port>& feeds, Port& fetch) {
    for (const auto& node : graph.nodes()) {
      if (node->op() == "Placeholder" && node->num_outputs() > 0) {
        feeds.push_back({node.get()});
      }
    }
    const Port feed = AnyPort(graph);
    if (feed.node != nullptr && feed.node->op() != "Placeholder") {
      feeds.push_back(feed);
    }
    fetch = AnyPort(graph);
    return fetch.node != nullptr;
  }

  void RunPart() {
    const std::optional<GraphFile> file = Parse();
    std::vector<Port> feeds;
    Port fetch;
    if (!file || !ChooseCut(file->graph, feeds, fetch)) return;
    ImportOptions options;
    for (const Port& feed : feeds) options.inputs.push_back(feed.name());
    if (dice_.OneIn(2)) options.outputs = {fetch.name()};
    if (const auto function = Import(options)) TryCall(*function, seed_);
  }

  // As the C library does, which believes the shapes that a file notes.
  void RunInSession() {
    const std::optional<GraphFile> file = Parse();
    if (!file) return;
    Accepts("session", [&] {
      EditableGraph graph;
      OrThrow(graph.Import(*file, {.prefix = dice_.OneOf({"", "scope"})}));
      std::vector<Port> feeds;
      Port fetch;
      if (!ChooseCut(graph.graph(), feeds, fetch)) return;
      Accepts("constant", [&] { OrThrow(EvaluateConstant(graph, fetch)); });
      if (!feeds.empty() && dice_.OneIn(2)) {
        Accepts("added gradients", [&] {
          const Port gradient = OrThrow(AddGradients(
              graph, {.targets = {fetch}, .sources = {feeds[0]}}))[0];
          if (gradient.node != nullptr) fetch = gradient;
        });
      }
      std::vector<Spec> specs;
      specs.reserve(feeds.size());
      for (const Port& feed : feeds) {
        specs.push_back({feed.info().dtype, feed.info().shape});
      }
      std::vector<Array> values;
      for (const Tensor& value : DrawArguments(specs, seed_)) {
        values.push_back(value.array());
      }
      Node* const last = graph.graph().nodes().back().get();
      Session session(graph, OrThrow(EagerContext::Create(SmallRuntime())));
      OrThrow(session.Run({feeds, {&fetch, 1}, {&last, 1}}, values));
    });
  }

  void RunFromLibrary() {
    const std::optional<GraphFile> file = Parse();
    if (!file || file->functions.empty()) return RunPart();
    const Function function(dice_.Among(file->functions));
    TryCall(function, seed_);
    Print(function);
    Accepts("export of a library's function", [&] {
      TryCall(dice_.OneIn(2)
                  ? Function::FromFunctionDef(function.ToFunctionDef())
                  : Function::FromGraphDef(function.ToGraphDef()),
              seed_);
    });
  }

  void RunFrozen() {
    std::optional<Function> function = Import();
    if (function &&
        Accepts("freezing", [&] { function = OrThrow(Freeze(*function)); })) {
      const Runtime fresh(SmallRuntime());
      Compare("freezing", function);
    }
  }

  const std::string_view bytes_;
  const uint64_t seed_;
  Dice dice_;
  bool is_repeatable_ = false;
  // Of the first call.
  Results results_;
};

std::string_view View(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

std::string Mutated(std::string_view input, Dice& dice) {
  proto::GraphDef graph;
  std::string bytes(input);
  const int choice = dice.Below(40);
  if (choice == 0 || !ParseMessage(input, graph).ok()) {
    MutateBytes(bytes);
  } else if (choice == 1) {
    bytes = SerializeMessage(graph, Encoding::kText).value_or("");
    MutateBytes(bytes);
  } else if (choice < 8) {
    bytes = graph.SerializeAsString();
    MutateFields(bytes, dice);
  } else {
    MutateGraph(graph, dice);
    bytes = graph.SerializeAsString();
  }
  return bytes;
}

}  // namespace

void RunInput(std::string_view bytes) {
  // The limit on run time is for one call, and an input makes many.
  const CancellationScope deadline(
      Cancellation::After(std::chrono::milliseconds(600)));
  Trial(bytes).Run();
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size,
                                          size_t max_size, unsigned seed) {
  Dice dice(seed);
  return HandBack(Mutated(View(data, size), dice), data, max_size);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size,
                                            const uint8_t* other_data,
                                            size_t other_size, uint8_t* out,
                                            size_t max_size, unsigned seed) {
  Dice dice(seed);
  proto::GraphDef graph;
  proto::GraphDef other;
  // libFuzzer would cross every other time, and graphs would only grow.
  if (!dice.OneIn(16) || !ParseMessage(View(data, size), graph).ok() ||
      !ParseMessage(View(other_data, other_size), other).ok() ||
      !Try([&] { CrossGraphs(graph, std::move(other), dice); }).ok()) {
    return 0;
  }
  return HandBack(graph.SerializeAsString(), out, max_size);
}

}  // namespace unified::fuzz
