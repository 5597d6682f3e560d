// A Map over matrices of floats, run by the register machine.

#ifndef UNIFIED_API_SRC_DEVICES_CPU_MAP_REGISTER_MAP_H_
#define UNIFIED_API_SRC_DEVICES_CPU_MAP_REGISTER_MAP_H_

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "core/program/primitives.h"
#include "devices/cpu/map/register_loop.h"
#include "devices/cpu/simd.h"
#include "unified_api/array.h"

namespace unified {

// A bit for each input that repeats one constant float, which is not NaN.
uint64_t InputsThatAreNumbers(absl::Span<const View> views,
                              absl::Span<const Array* const> constants);

class RegisterMap {
 public:
  class Runner;

  struct Options {
    SimdTarget target;
    // Empty, or as CompileContext's.
    absl::Span<const Array* const> constants = {};
    // Whether the operands are too large to be in a cache.
    bool fetches_ahead = false;
    // So many dense operands follow the outputs, only to be fetched. They need
    // not exist.
    int num_fetched = 0;
  };

  // `views` are the inputs and then the outputs, as matrices. Gives nothing if
  // the machine cannot run the map, or would be slow at it.
  static std::optional<RegisterMap> Compile(const MapPrimitive& map,
                                            absl::Span<const View> views,
                                            const Options& options);

 private:
  static constexpr int kMostPlaces = 96;
  static constexpr int64_t kScratchFloats = 24 * kRegisterBlock;

  // An input or an output.
  struct Operand {
    enum class Kind : uint8_t {
      // One element stands for each row, or for all.
      kUniform,
      // Its rows are all the same one, and short.
      kRepeatedRow,
      kRows,
    };
    Kind kind;
    int64_t row_stride;
    // Where its elements are repeated, for kRepeatedRow.
    int64_t scratch_offset = 0;
  };

  struct Fetched {
    int operand;
    int64_t distance;
  };

  RegisterMap() = default;

  bool AddOperands(absl::Span<const View> views);
  void Fetch(Fetched fetched);

  RegisterLoop loop_ = nullptr;
  std::vector<Link> links_;
  std::vector<Operand> operands_;
  // The operands whose later elements are asked for, each at a place of its
  // own after the temporaries.
  std::vector<Fetched> fetched_;
  int num_temporaries_ = 0;
  int64_t scratch_used_ = 0;
  int64_t columns_ = 0;
  // Whether whole rows can be run as if they were one.
  bool joins_rows_ = true;
  int64_t period_ = kRegisterBlock;
};

// Runs parts of a map on one thread.
class RegisterMap::Runner {
 public:
  // `operands` are as a Kernel's, and must outlive it.
  Runner(const RegisterMap& map, void* const* operands);
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  void Run(int64_t row, int64_t rows, int64_t column, int64_t columns);

 private:
  void RunFrom(int64_t row, int64_t column, int64_t count);

  const RegisterMap& map_;
  void* const* operands_;
  std::array<float*, kMostPlaces> places_;
  alignas(Buffer::kAlignment) std::array<float, kScratchFloats> scratch_;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_DEVICES_CPU_MAP_REGISTER_MAP_H_
