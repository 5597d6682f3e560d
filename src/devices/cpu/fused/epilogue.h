// A Map that follows a product or a convolution, applied to its sums while they
// are still in the cache.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_FUSED_EPILOGUE_H_
#define UNIFIED_API_SRC_DEVICES_CPU_FUSED_EPILOGUE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <variant>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "devices/cpu/fused/column_chain.h"
#include "devices/cpu/map/register_map.h"
#include "devices/cpu/simd.h"
#include "exec/device.h"
#include "exec/fused_step.h"

namespace unified {

using EpilogueCode = std::variant<std::monostate, ColumnChain, RegisterMap>;

// Offers a map to the kernel of a step with two inputs and an output. If that
// takes it, the map's operands follow the kernel's own.
class EpilogueOffer {
 public:
  // Offers nothing.
  EpilogueOffer() = default;
  EpilogueOffer(const Step& map, const RegisterMap::Options& options)
      : map_(&map), options_(options) {}

  // The map for an output that is seen as a matrix of so many columns, or
  // nothing if it cannot run in parts. The kernel must apply what it gets.
  EpilogueCode Take(int64_t columns);

  bool is_taken() const { return is_taken_; }

 private:
  const Step* map_ = nullptr;
  RegisterMap::Options options_ = {};
  bool is_taken_ = false;
};

// One thread's use of what a kernel has taken, which may be nothing.
class Epilogue {
 public:
  // Parts of about this size are still in the first-level cache.
  static constexpr int64_t kPartElements = 3 << 10;

  Epilogue() = default;
  // `operands` are the kernel's.
  Epilogue(const EpilogueCode& code, void* const* operands)
      : chain_(std::get_if<ColumnChain>(&code)), operands_(operands + 3) {
    if (const auto* map = std::get_if<RegisterMap>(&code))
      runner_.emplace(*map, operands_);
  }

  bool exists() const { return chain_ != nullptr || runner_.has_value(); }

  // For a part of the output whose sums are finished.
  void Apply(int64_t row, int64_t rows, int64_t column, int64_t columns) {
    if (chain_ != nullptr) chain_->Run(operands_, row, rows, column, columns);
    if (runner_) runner_->Run(row, rows, column, columns);
  }

 private:
  const ColumnChain* chain_ = nullptr;
  void* const* operands_ = nullptr;
  std::optional<RegisterMap::Runner> runner_;
};

using CompileWithOffer =
    absl::FunctionRef<absl::StatusOr<std::unique_ptr<Kernel>>(
        const Step&, const CompileContext&, EpilogueOffer&)>;

// For Fusion::kEpilogue. `compile` gives the kernel of the first part.
absl::StatusOr<std::unique_ptr<Kernel>> CompileEpilogue(
    const FusedStep& step, const CompileContext& context, SimdTarget target,
    CompileWithOffer compile);

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_FUSED_EPILOGUE_H_
