// Graphs that grow in one direction each, and what users do with them. The
// tests and benchmarks/growth_benchmark.cc share these.

#ifndef UNIFIED_API_TESTS_SAFETY_LARGE_GRAPHS_H_
#define UNIFIED_API_TESTS_SAFETY_LARGE_GRAPHS_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "unified_api/function.h"

namespace unified {

struct LargeGraph {
  std::string_view name;
  int full_size;
  // Enough to take the paths for large graphs, or to overflow a small stack by
  // recursion.
  int quick_size;
  // A linear function of float64 scalars. If those are ones, its results add up
  // to `size`, and so do its gradients.
  Function (*make)(int size);
};

absl::Span<const LargeGraph> LargeGraphs();

// Hears of each stage as it ends. One that ran the function or its gradient has
// a `sum`, which must be the size.
using StageObserver =
    absl::FunctionRef<void(std::string_view stage, std::optional<double> sum)>;

// Traces, exports, imports, runs, differentiates and destroys.
void TakeThroughLife(const LargeGraph& graph, int size, StageObserver observer);

// Writes and reads the other formats, with files in `folder`.
void TakeThroughFormats(const LargeGraph& graph, int size,
                        const std::string& folder, StageObserver observer);

}  // namespace unified

#endif  // UNIFIED_API_TESTS_SAFETY_LARGE_GRAPHS_H_
