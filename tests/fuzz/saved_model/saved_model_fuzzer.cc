// Loads a model's folder and calls its signatures. A checksum of the input
// picks one more thing to do with it, which keeps each input quick.

#include <array>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "formats/model.h"
#include "formats/model_export.h"
#include "formats/model_run.h"
#include "formats/model_summary.h"
#include "formats/saved_model/freeze.h"
#include "formats/saved_model/meta_graph.h"
#include "tests/fuzz/dice.h"
#include "tests/fuzz/function_checks.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/fuzz/saved_model/model_folder.h"
#include "unified_api/cancellation.h"
#include "unified_api/runtime.h"
#include "unified_api/saved_model.h"

namespace unified::fuzz {
namespace {

class Trial {
 public:
  explicit Trial(std::string_view bytes)
      : files_(Unpacked(bytes)), seed_(SeedOf(bytes)), dice_(seed_) {}

  void Run() {
    const Runtime runtime(SmallRuntime());
    PutFolder(files_, folder_);
    std::optional<SavedModel> model;
    const bool is_loaded = Accepts("load", [&] {
      MetaGraph meta = dice_.OneIn(4) && files_.contains("saved_model.pb")
                           ? OrThrow(ReadMetaGraph(
                                 FilesInMemory(files_.begin(), files_.end())))
                           : OrThrow(ReadMetaGraph(folder_));
      for (const SignatureInfo& each : meta.signatures)
        names_.push_back(each.name);
      model = OrThrow(StartModel(std::move(meta)));
    });
    if (!CancellationScope::Check().ok()) return;
    if (!is_loaded || names_.empty()) {
      Describe();
      return RunAsTool();
    }
    // These see the state before any call changes it.
    static constexpr std::array kExtras = {
        &Trial::CallFrozen, &Trial::CallSavedAgain, &Trial::Differentiate,
        &Trial::UseAsTool};
    Accepts("signature", [&] {
      (this->*dice_.Among(kExtras))(model->signature(dice_.Among(names_)));
    });
    for (const std::string& name : names_) {
      Accepts("signature", [&] { TryCall(model->signature(name), seed_); });
    }
    Accepts("defaults", [&] { model->signature()({}, SourceLocation()); });
    for (const Variable& variable : model->variables()) {
      Accepts("variable", [&] { model->variable(variable.name()).Read(); });
    }
  }

 private:
  void CallFrozen(const Function& function) {
    const Function frozen = OrThrow(Freeze(function));
    const std::string written = frozen.ToGraphDef();
    const Results results = TryCall(function, seed_);
    const Results again = TryCall(Function::FromGraphDef(written), seed_);
    if (IsRepeatable(function)) CheckSame("freezing", results, again);
  }

  void CallSavedAgain(const Function& function) {
    const std::string saved = ScratchFolder() + "/saved";
    std::filesystem::remove_all(saved);
    Save(saved, {{"serving_default", function}});
    const Results results = TryCall(function, seed_);
    const absl::StatusOr<Function> loaded =
        Try([&] { return Function(Load(saved).signature().get()); });
    if (loaded.ok()) {
      const Results again = TryCall(*loaded, seed_);
      if (IsRepeatable(function)) CheckSame("saving", results, again);
    } else if (results && !absl::IsResourceExhausted(loaded.status()) &&
               !absl::IsDeadlineExceeded(loaded.status())) {
      Fail("a saved model cannot be loaded: " + loaded.status().ToString());
    }
  }

  void Differentiate(const Function& function) {
    fuzz::Differentiate(function, seed_, /*traced=*/dice_.OneIn(3));
  }

  void UseAsTool(const Function& /*function*/) {
    if (dice_.OneIn(2)) return Describe();
    RunAsTool();
  }

  void Describe() const {
    Accepts("summary", [&] { Summarize({folder_}); });
  }

  void RunAsTool() {
    if (dice_.OneIn(4)) {
      const std::string path =
          ScratchFolder() + dice_.OneOf({"/out.dot", "/out.pb"});
      Accepts("export", [&] { ExportModel({folder_}, {path}); });
      return;
    }
    Accepts("run", [&] {
      Model model = Model::Open({folder_});
      CallRequest request = {.random_inputs = true, .seed = seed_};
      const Graph& graph = model.meta()->graph.graph;
      if (graph.size() > 0 && dice_.OneIn(2)) {
        request.outputs = {graph.node(dice_.Below(graph.size()))->name()};
      }
      BindCall(std::move(model), request, [](std::string_view) {}).Run();
    });
  }

  const std::string folder_ = ScratchFolder() + "/model";
  const ModelFolder files_;
  const uint64_t seed_;
  Dice dice_;
  std::vector<std::string> names_;
};

}  // namespace

void RunInput(std::string_view bytes) {
  // The limit on run time is for one call, and an input makes many.
  const CancellationScope deadline(
      Cancellation::After(std::chrono::seconds(1)));
  Trial(bytes).Run();
}

}  // namespace unified::fuzz
