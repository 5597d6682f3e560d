// Whether time and memory are linear in a graph's size. Each graph is taken
// through its stages at a tenth of its size and at its size, each time in a
// process of its own and on a small stack. It fails on a wrong result, and if
// the peak memory grows much faster than the size. Times are only printed.
//
//   growth_benchmark [--formats | --c] [--tenth] [GRAPH...]
//
// --formats has the stages of the other file formats, and --c those of the C
// library. --tenth leaves out the full size.

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <exception>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tensorflow/c/c_api.h"
#include "tests/safety/large_graphs.h"
#include "tests/safety/small_stack.h"
#include "unified_api/runtime.h"

namespace unified {
namespace {

template <typename T>
std::unique_ptr<T, void (*)(T*)> Own(T* object, void (*deleter)(T*)) {
  return {object, deleter};
}

// A graph and a session of the C library. Its methods throw.
class CGraph {
 public:
  // Twice, so that the second meets its own names and functions.
  void Import(const std::string& bytes) {
    const TF_Buffer buffer{bytes.data(), bytes.size(), nullptr};
    const auto options =
        Own(TF_NewImportGraphDefOptions(), TF_DeleteImportGraphDefOptions);
    TF_ImportGraphDefOptionsSetUniquifyNames(options.get(), 1);
    for (int i = 0; i < 2; ++i) {
      TF_GraphImportGraphDef(graph_.get(), &buffer, options.get(), status());
      Check();
    }
  }

  std::vector<TF_Output> Find(absl::Span<const Spec> specs) const {
    std::vector<TF_Output> outputs;
    for (const Spec& spec : specs) {
      outputs.push_back(
          {TF_GraphOperationByName(graph_.get(), spec.name.c_str()), 0});
    }
    return outputs;
  }

  // The sum of `y`, where all `x` are one.
  double Run(const std::vector<TF_Output>& x, const std::vector<TF_Output>& y) {
    const auto options = Own(TF_NewSessionOptions(), TF_DeleteSessionOptions);
    TF_Session* session = TF_NewSession(graph_.get(), options.get(), status());
    Check();
    const auto one =
        Own(TF_AllocateTensor(TF_DOUBLE, nullptr, 0, sizeof(double)),
            TF_DeleteTensor);
    ValueOf(one.get()) = 1;
    const std::vector<TF_Tensor*> ones(x.size(), one.get());
    std::vector<TF_Tensor*> results(y.size());
    TF_SessionRun(session, nullptr, x.data(), ones.data(), Size(x), y.data(),
                  results.data(), Size(y), nullptr, 0, nullptr, status());
    Check();
    TF_DeleteSession(session, status());
    double sum = 0;
    for (TF_Tensor* result : results) {
      sum += ValueOf(Own(result, TF_DeleteTensor).get());
    }
    return sum;
  }

  void MakeFunction(const std::vector<TF_Output>& x,
                    const std::vector<TF_Output>& y) {
    TF_DeleteFunction(TF_GraphToFunction(graph_.get(), "whole", 1, -1, nullptr,
                                         Size(x), x.data(), Size(y), y.data(),
                                         nullptr, nullptr, nullptr, status()));
    Check();
  }

  std::vector<TF_Output> AddGradients(std::vector<TF_Output> x,
                                      std::vector<TF_Output> y) {
    std::vector<TF_Output> gradients(x.size());
    TF_AddGradients(graph_.get(), y.data(), Size(y), x.data(), Size(x), nullptr,
                    status(), gradients.data());
    Check();
    return gradients;
  }

 private:
  static int Size(const std::vector<TF_Output>& outputs) {
    return static_cast<int>(outputs.size());
  }
  static double& ValueOf(const TF_Tensor* tensor) {
    return *static_cast<double*>(TF_TensorData(tensor));
  }
  TF_Status* status() const { return status_.get(); }
  void Check() const {
    if (TF_GetCode(status()) != TF_OK) {
      throw std::runtime_error(TF_Message(status()));
    }
  }

  std::unique_ptr<TF_Status, void (*)(TF_Status*)> status_ =
      Own(TF_NewStatus(), TF_DeleteStatus);
  std::unique_ptr<TF_Graph, void (*)(TF_Graph*)> graph_ =
      Own(TF_NewGraph(), TF_DeleteGraph);
};

void TakeThroughC(const LargeGraph& graph, int size, StageObserver observer) {
  const Runtime runtime({.threads = 1});
  const Function function = graph.make(size);
  const std::string bytes = function.ToGraphDef();
  observer("export", {});
  {
    CGraph c;
    c.Import(bytes);
    const std::vector<TF_Output> x = c.Find(function.inputs());
    const std::vector<TF_Output> y = c.Find(function.outputs());
    observer("import x2", {});
    observer("run", c.Run(x, y));
    c.MakeFunction(x, y);
    observer("function", {});
    const std::vector<TF_Output> gradients = c.AddGradients(x, y);
    observer("gradient", {});
    observer("run it", c.Run(x, gradients));
  }
  observer("destroy", {});
}

void TakeThroughFiles(const LargeGraph& graph, int size,
                      StageObserver observer) {
  const std::filesystem::path folder = std::filesystem::temp_directory_path() /
                                       ("growth" + std::to_string(getpid()));
  std::filesystem::create_directory(folder);
  TakeThroughFormats(graph, size, folder, observer);
  std::filesystem::remove_all(folder);
}

using Stages = void (*)(const LargeGraph&, int size, StageObserver);

double CpuMilliseconds() {
  return 1e3 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

double PeakMegabytes(const rusage& usage) {
  return static_cast<double>(usage.ru_maxrss) / 1024;
}

void PrintRow(Stages stages, const LargeGraph& graph, int size,
              bool with_titles) {
  std::vector<std::pair<std::string, double>> times;
  double start = CpuMilliseconds();
  stages(graph, size, [&](std::string_view stage, std::optional<double> sum) {
    if (sum && *sum != size) {
      throw std::runtime_error(std::string(stage) + " gave " +
                               std::to_string(*sum));
    }
    times.emplace_back(stage, CpuMilliseconds() - start);
    start = CpuMilliseconds();
  });
  if (with_titles) {
    std::printf("%-15s %8s", "CPU ms", "size");
    for (const auto& [stage, time] : times) std::printf(" %10s", stage.c_str());
    std::printf(" %10s\n", "peak MB");
  }
  std::printf("%-15s %8d", std::string(graph.name).c_str(), size);
  for (const auto& [stage, time] : times) std::printf(" %10.0f", time);
  rusage usage = {};
  getrusage(RUSAGE_SELF, &usage);
  std::printf(" %10.0f\n", PeakMegabytes(usage));
}

// Returns the process's peak memory, or nothing if it failed.
std::optional<double> MeasureApart(Stages stages, const LargeGraph& graph,
                                   int size, bool with_titles) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    int code = EXIT_SUCCESS;
    try {
      RunOnSmallStack([&] { PrintRow(stages, graph, size, with_titles); });
    } catch (const std::exception& error) {
      std::printf("%s\n", error.what());
      code = EXIT_FAILURE;
    }
    std::fflush(stdout);
    _exit(code);
  }
  int status = -1;
  rusage usage = {};
  if (child > 0) wait4(child, &status, 0, &usage);
  if (status == 0) return PeakMegabytes(usage);
  std::printf("%s failed at size %d, with wait status %d\n",
              std::string(graph.name).c_str(), size, status);
  return std::nullopt;
}

// `small` and `large` are the peaks at a tenth of the size and at the size.
bool IsMemoryLinear(const LargeGraph& graph, double small, double large) {
  // Linear growth gives 10, give or take the containers that double.
  constexpr double kLargestRatio = 15;
  if (large <= kLargestRatio * small) return true;
  std::printf("%s takes %.1f times the memory at ten times the size\n",
              std::string(graph.name).c_str(), large / small);
  return false;
}

int Main(std::vector<std::string_view> words) {
  const bool only_tenth = std::erase(words, "--tenth") > 0;
  Stages stages = TakeThroughLife;
  if (std::erase(words, "--formats") > 0) stages = TakeThroughFiles;
  if (std::erase(words, "--c") > 0) stages = TakeThroughC;

  const absl::Span<const LargeGraph> all = LargeGraphs();
  std::vector<LargeGraph> graphs;
  for (const std::string_view name : words) {
    const LargeGraph* found = std::ranges::find(all, name, &LargeGraph::name);
    if (found == all.end()) {
      std::printf("there is no graph named %s\n", std::string(name).c_str());
      return EXIT_FAILURE;
    }
    graphs.push_back(*found);
  }
  if (words.empty()) graphs.assign(all.begin(), all.end());

  bool is_well = true;
  for (const LargeGraph& graph : graphs) {
    const bool is_first = &graph == graphs.data();
    const std::optional<double> small =
        MeasureApart(stages, graph, graph.full_size / 10, is_first);
    is_well &= small.has_value();
    if (only_tenth) continue;
    const std::optional<double> large =
        MeasureApart(stages, graph, graph.full_size, false);
    is_well &= small && large && IsMemoryLinear(graph, *small, *large);
  }
  return is_well ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace unified

int main(int argc, char** argv) {
  return unified::Main({argv + 1, argv + argc});
}
