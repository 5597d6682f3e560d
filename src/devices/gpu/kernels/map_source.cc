// Each register holds what its instruction alone would have stored, and every
// variant computes an element with the same statements. So neither fusion nor
// layout changes a bit.

#include "devices/gpu/kernels/map_source.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "core/rounding.h"
#include "devices/gpu/kernels/elements.h"
#include "devices/gpu/kernels/indexing.h"

namespace unified::gpu {
namespace {

bool IsUniform(const View& view) {
  return std::ranges::all_of(view.strides,
                             [](int64_t stride) { return stride == 0; });
}

// Roughly, the length of an instruction's code.
int CostOf(MapOp op) {
  const bool is_long = (op >= MapOp::kExp && op <= MapOp::kDigamma) ||
                       (op >= MapOp::kFloorMod && op <= MapOp::kAtan2);
  return is_long ? 20 : 1;
}

int64_t ReachOfAll(const std::vector<View>& views) {
  int64_t reach = 0;
  for (const View& view : views) reach = std::max(reach, ReachOf(view));
  return reach;
}

// A thread has the elements from `first` on, and computes them lane by lane.
class MapWriter {
 public:
  MapWriter(const MapPrimitive& map, const std::vector<View>& views, int width,
            uint64_t packed)
      : map_(map),
        views_(views),
        num_inputs_(static_cast<int>(views.size() - map.results.size())),
        count_(views[0].num_elements()),
        width_(width),
        packed_(packed),
        index_(ReachOfAll(views)),
        is_generic_(count_ < kFewElements && num_inputs_ <= kFewInputs),
        stays_in_row_(views[0].dims.back() % width == 0) {}

  LaunchSpec Write() && {
    spec_.source.name = "map";
    spec_.grid[0] = DivideRoundingUp(count_, int64_t{kGroupSize} * width_);
    spec_.AddInt("count", count_);
    for (int i = 0; i < num_inputs_; ++i) AddInput(i);
    for (const MapPrimitive::Instruction& instruction : map_.code) {
      AddInstruction(instruction);
    }
    for (int i = num_inputs_; i < std::ssize(views_); ++i) AddOutput(i);
    if (CanFail(map_)) spec_.source.buffers.push_back({"i64", "report"});

    absl::StrAppend(&spec_.source.definitions, "#define WIDTH ", width_, "\n",
                    index_.definitions(), functions_.definitions());
    spec_.source.body = Body();
    return std::move(spec_);
  }

 private:
  // So many strides are still few enough arguments.
  static constexpr int kFewInputs = 4;

  bool is_ragged() const { return count_ % width_ != 0; }

  std::string Body() const {
    // Lanes past the end repeat the last element, so none fails by itself.
    const std::string element =
        is_ragged() ? "MIN(first + lane, (idx)count - 1)" : "first + lane";
    const std::string coordinates =
        coordinates_ ? coordinates_->Declare(stays_in_row_ ? "first" : "i")
                     : "";
    return absl::StrCat(
        "const idx first = ((idx)GROUP_X * THREADS + THREAD) * WIDTH;\n"
        "if (first >= (idx)count) return;\n",
        stays_in_row_ ? coordinates : "", loads_,
        "UNROLL for (int lane = 0; lane < WIDTH; ++lane) {\n"
        "const idx i = ",
        element, ";\n", stays_in_row_ ? "" : coordinates, lane_, "}\n",
        stores_);
  }

  std::string OffsetOf(const std::string& name, const View& view) {
    if (!coordinates_) {
      coordinates_.emplace(view.dims, is_generic_ ? kGenericRank : 1, index_,
                           spec_);
    }
    return coordinates_->Offset(name, view.strides, spec_);
  }

  void DeclarePack(const std::string& name, DType dtype) {
    spec_.source.definitions += DefinePack(name + "_type", dtype, width_);
    loads_ += absl::Substitute("$0_type $0_pack;\n", name);
  }

  std::string WordOf(const View& view) const {
    return WordType(width_ * ElementSize(view.dtype));
  }

  // A statement that moves a whole pack, or at the end its elements one by one.
  std::string WholeOrByLane(const std::string& whole,
                            const std::string& by_lane) const {
    if (!is_ragged()) return whole;
    return absl::StrCat("if (first + WIDTH <= (idx)count) ", whole,
                        "else UNROLL for (int lane = 0; lane < WIDTH; ++lane) ",
                        by_lane);
  }

  // Returns an expression of the input's element in a lane.
  std::string Read(const std::string& name, const View& view, bool is_packed) {
    if (is_packed) {
      DeclarePack(name, view.dtype);
      loads_ += WholeOrByLane(
          absl::Substitute("$0_pack.word = *(GLOBAL const $1*)($0 + $2);\n",
                           name, WordOf(view),
                           view.is_dense() ? "first" : OffsetOf(name, view)),
          absl::Substitute(
              "$0_pack.at[lane] = $0[MIN(first + lane, (idx)count - 1)];\n",
              name));
      return name + "_pack.at[lane]";
    }
    if (!is_generic_ && IsUniform(view)) return name + "[0]";
    if (!is_generic_ && view.is_dense()) return name + "[i]";
    std::string offset = OffsetOf(name, view);
    if (width_ > 1 && stays_in_row_ && view.strides.back() != 0) {
      absl::StrAppend(&offset, " + lane * (idx)", name, "_stride",
                      view.rank() - 1);
    }
    return absl::StrCat(name, "[", offset, "]");
  }

  void AddRegister(Expression value) {
    const std::string name = absl::StrCat("r", registers_.size());
    absl::StrAppend(&lane_, "const ", StorageType(value.dtype), " ", name,
                    " = ", value.text, ";\n");
    value.text = name;
    registers_.push_back(std::move(value));
  }

  void AddInput(int i) {
    const View& view = views_[i];
    const std::string name = absl::StrCat("in", i);
    spec_.source.buffers.push_back({"const " + StorageType(view.dtype), name});
    const bool is_packed = width_ > 1 && (packed_ >> i & 1U) != 0;
    AddRegister({Read(name, view, is_packed), view.dtype});
  }

  void AddInstruction(const MapPrimitive::Instruction& instruction) {
    std::vector<Expression> operands;
    for (const int operand : instruction.operands) {
      if (operand >= 0) operands.push_back(registers_[operand]);
    }
    if (MapOpCanFail(instruction.op, instruction.dtype)) {
      const bool is_power = instruction.op == MapOp::kPow;
      lane_ +=
          absl::Substitute("if ($0 $1 0) report[$2] = 1;\n", operands[1].text,
                           is_power ? "<" : "==",
                           is_power ? kRaisedToNegativePower : kDividedByZero);
    }
    AddRegister(functions_.Apply(instruction.op, instruction.dtype, operands));
  }

  // A thread stores after all its loads, so an output may be an input.
  void AddOutput(int i) {
    const View& view = views_[i];
    const std::string name = absl::StrCat("out", i - num_inputs_);
    const std::string& result = registers_[map_.results[i - num_inputs_]].text;
    spec_.source.buffers.push_back({StorageType(view.dtype), name});
    if (width_ == 1) {
      absl::StrAppend(&lane_, name, "[i] = ", result, ";\n");
      return;
    }
    DeclarePack(name, view.dtype);
    absl::StrAppend(&lane_, name, "_pack.at[lane] = ", result, ";\n");
    stores_ += WholeOrByLane(
        absl::Substitute("*(GLOBAL $1*)($0 + first) = $0_pack.word;\n", name,
                         WordOf(view)),
        absl::Substitute("if (first + lane < (idx)count) "
                         "$0[first + lane] = $0_pack.at[lane];\n",
                         name));
  }

  const MapPrimitive& map_;
  const std::vector<View>& views_;
  const int num_inputs_;
  const int64_t count_;
  const int width_;
  const uint64_t packed_;
  const IndexType index_;
  // Whether every input counts as strided, so that one text serves them all.
  const bool is_generic_;
  // Whether a thread's elements differ in their last coordinate alone.
  const bool stays_in_row_;

  LaunchSpec spec_;
  ElementFunctions functions_;
  std::optional<Coordinates> coordinates_;
  std::vector<Expression> registers_;
  // The statements before, in and after the loop over the lanes.
  std::string loads_;
  std::string lane_;
  std::string stores_;
};

}  // namespace

bool CanFail(const MapPrimitive& map) {
  return std::ranges::any_of(
      map.code, [](const MapPrimitive::Instruction& instruction) {
        return MapOpCanFail(instruction.op, instruction.dtype);
      });
}

int PreferredWidth(const MapPrimitive& map, const std::vector<View>& views) {
  if (views[0].num_elements() < kFewElements) return 1;
  size_t widest = 1;
  int streams = 0;
  for (const View& view : views) {
    if (IsUniform(view)) continue;
    widest = std::max(widest, ElementSize(view.dtype));
    ++streams;
  }
  int cost = 0;
  for (const MapPrimitive::Instruction& instruction : map.code) {
    cost += CostOf(instruction.op);
  }
  // Each lane repeats the code and takes registers. A long program is not bound
  // by memory, and many operands keep enough loads in flight by themselves.
  constexpr int kMaxCost = 320;
  constexpr int kMaxHeldElements = 64;
  int width = static_cast<int>(16 / widest);
  while (width > 1 &&
         (width * cost > kMaxCost || width * streams > kMaxHeldElements)) {
    width /= 2;
  }
  return width;
}

bool HasPacks(const View& view, int width) {
  return view.is_dense() ||
         (view.strides.back() == 1 && view.dims.back() % width == 0 &&
          std::all_of(view.strides.begin(), view.strides.end() - 1,
                      [&](int64_t stride) { return stride % width == 0; }));
}

LaunchSpec DescribeMap(const MapPrimitive& map, const std::vector<View>& views,
                       int width, uint64_t packed) {
  return MapWriter(map, views, width, packed).Write();
}

}  // namespace unified::gpu
