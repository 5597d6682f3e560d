#include "devices/cpu/fused/scalars_kernel.h"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "core/status.h"
#include "devices/cpu/map/instruction.h"

namespace unified {
namespace {

using Cell = std::array<std::byte, 8>;

// Each handler ends by calling the next, which compiles to a jump. That gives
// every instruction a branch of its own to be predicted.
struct Action {
  using Handler = void (*)(const Action*, Cell* cells, void* const* operands);

  Handler handler;
  uint16_t result = 0;
  std::array<uint16_t, 3> sources = {};
  // For loads and stores, in bytes within the operand `sources[0]`.
  int64_t offset = 0;
  InstructionFn function = nullptr;
};

[[gnu::always_inline]] inline void Continue(const Action* action, Cell* cells,
                                            void* const* operands) {
  action[1].handler(action + 1, cells, operands);
}

void Stop(const Action* /*action*/, Cell* /*cells*/,
          void* const* /*operands*/) {}

template <size_t kSize, bool kStores>
void Move(const Action* action, Cell* cells, void* const* operands) {
  void* element =
      static_cast<std::byte*>(operands[action->sources[0]]) + action->offset;
  void* cell = &cells[action->result];
  std::memcpy(kStores ? element : cell, kStores ? cell : element, kSize);
  Continue(action, cells, operands);
}

template <bool kStores>
Action::Handler MoveFor(DType dtype) {
  const size_t size = ElementSize(dtype);
  return size == 1   ? Move<1, kStores>
         : size == 4 ? Move<4, kStores>
                     : Move<8, kStores>;
}

template <typename T, typename Function>
void Compute(const Action* action, Cell* cells, void* const* operands) {
  T x;
  T y;
  std::memcpy(&x, &cells[action->sources[0]], sizeof(T));
  std::memcpy(&y, &cells[action->sources[1]], sizeof(T));
  const auto result = Function()(x, y);
  std::memcpy(&cells[action->result], &result, sizeof(result));
  Continue(action, cells, operands);
}

// second(first(x, y), z), or with `kSwapped`, second(z, first(x, y)).
template <typename First, typename Second, bool kSwapped>
void ComputePair(const Action* action, Cell* cells, void* const* operands) {
  std::array<float, 3> values;
#pragma GCC unroll 3
  for (size_t i = 0; i < values.size(); ++i)
    std::memcpy(&values[i], &cells[action->sources[i]], sizeof(float));
  const auto [x, y, z] = values;
  const float result =
      kSwapped ? Second()(z, First()(x, y)) : Second()(First()(x, y), z);
  std::memcpy(&cells[action->result], &result, sizeof(result));
  Continue(action, cells, operands);
}

template <typename First>
Action::Handler PairHandlerFor(Action::Handler second, bool swapped) {
  if (second == Compute<float, std::plus<>>)
    return ComputePair<First, std::plus<>, false>;
  if (second == Compute<float, std::multiplies<>>)
    return ComputePair<First, std::multiplies<>, false>;
  if (second != Compute<float, std::minus<>>) return nullptr;
  return swapped ? ComputePair<First, std::minus<>, true>
                 : ComputePair<First, std::minus<>, false>;
}

// Null unless both are float additions, subtractions or products.
Action::Handler PairHandlerFor(Action::Handler first, Action::Handler second,
                               bool swapped) {
  if (first == Compute<float, std::plus<>>)
    return PairHandlerFor<std::plus<>>(second, swapped);
  if (first == Compute<float, std::minus<>>)
    return PairHandlerFor<std::minus<>>(second, swapped);
  if (first == Compute<float, std::multiplies<>>)
    return PairHandlerFor<std::multiplies<>>(second, swapped);
  return nullptr;
}

void CallFunction(const Action* action, Cell* cells, void* const* operands) {
  const auto [x, y, z] = action->sources;
  action->function(&cells[action->result], 1, 0, &cells[x], &cells[y],
                   &cells[z]);
  Continue(action, cells, operands);
}

// Integers wrap around as `Arithmetic`, their unsigned type.
template <typename T, typename Arithmetic = T>
Action::Handler HandlerFor(MapOp op) {
  if (op == MapOp::kAdd) return Compute<Arithmetic, std::plus<>>;
  if (op == MapOp::kSub) return Compute<Arithmetic, std::minus<>>;
  if (op == MapOp::kMul) return Compute<Arithmetic, std::multiplies<>>;
  if (op == MapOp::kLess) return Compute<T, std::less<>>;
  if constexpr (std::is_floating_point_v<T>) {
    if (op == MapOp::kDiv) return Compute<T, std::divides<>>;
  }
  return CallFunction;
}

Action::Handler HandlerFor(MapOp op, DType operand) {
  if (operand == kFloat) return HandlerFor<float>(op);
  if (operand == kDouble) return HandlerFor<double>(op);
  if (operand == kInt32) return HandlerFor<int32_t, uint32_t>(op);
  if (operand == kInt64) return HandlerFor<int64_t, uint64_t>(op);
  return CallFunction;
}

struct Code {
  std::vector<Action> actions;
  // The values of the last cells.
  std::vector<Cell> constants;
};

class ScalarsKernel final : public Kernel {
 public:
  explicit ScalarsKernel(Code code) : code_(std::move(code)) {}

  absl::Status Run(Device& /*device*/, void* const* operands) const override {
    alignas(int64_t) std::array<Cell, kMaxScalarValues> cells;
    std::ranges::copy_backward(code_.constants, cells.end());
    code_.actions[0].handler(code_.actions.data(), cells.data(), operands);
    return absl::OkStatus();
  }

 private:
  Code code_;
};

class ScalarsCompiler {
 public:
  ScalarsCompiler(const FusedStep& step, const CompileContext& context,
                  SimdTarget target)
      : step_(step), context_(context), target_(target) {}

  absl::StatusOr<Code> Compile() && {
    for (const Step& part : step_.parts) {
      const auto* map = std::get_if<MapPrimitive>(&part.primitive);
      for (int64_t i = 0; i < part.outputs[0].num_elements(); ++i) {
        if (map == nullptr) {
          Write(part.outputs[0], i, Read(part.inputs[0], i));
        } else {
          UNIFIED_RETURN_IF_ERROR(AddElement(part, *map, i));
        }
      }
    }
    JoinPairs();
    actions_.push_back({Stop});
    std::ranges::reverse(constants_);
    return Code{std::move(actions_), std::move(constants_)};
  }

 private:
  // Going from one action to the next takes longer than the arithmetic does.
  void JoinPairs() {
    std::vector<Action*> writers(reads_.size());
    for (Action& action : actions_) {
      for (int i = 0; i < 2; ++i) {
        const uint16_t source = action.sources[i];
        if (source >= writers.size() || writers[source] == nullptr ||
            reads_[source] != 1)
          continue;
        Action& first = *writers[source];
        const Action::Handler pair =
            PairHandlerFor(first.handler, action.handler, i == 1);
        if (pair == nullptr) continue;
        action = {pair,
                  action.result,
                  {first.sources[0], first.sources[1], action.sources[1 - i]}};
        first.handler = nullptr;
        break;
      }
      if (action.result < writers.size() && writers[action.result] == nullptr) {
        writers[action.result] = &action;
      }
    }
    std::erase_if(actions_, [](const Action& action) {
      return action.handler == nullptr;
    });
  }

  uint16_t NewCell() {
    reads_.push_back(0);
    return static_cast<uint16_t>(reads_.size() - 1);
  }

  // In its storage, of the element `index` in row-major order.
  static int64_t PositionOf(const View& view, int64_t index) {
    int64_t position = view.offset;
    for (int axis = view.rank(); axis-- > 0; index /= view.dims[axis]) {
      position += index % view.dims[axis] * view.strides[axis];
    }
    return position;
  }

  void AddMove(Action::Handler handler, const View& view, int64_t position,
               uint16_t cell) {
    actions_.push_back(
        {handler,
         cell,
         {static_cast<uint16_t>(step_.OperandOf(view))},
         position * static_cast<int64_t>(ElementSize(view.dtype))});
  }

  // Null unless the view looks into a constant that cannot change.
  const Array* ConstantOf(const View& view) const {
    const int operand = step_.OperandOf(view);
    if (operand < 0 || operand >= std::ssize(context_.constants))
      return nullptr;
    const Array* constant = context_.constants[operand];
    return constant != nullptr && !constant->buffer()->is_borrowed() ? constant
                                                                     : nullptr;
  }

  void CountRead(uint16_t cell) {
    if (cell < reads_.size()) ++reads_[cell];
  }

  uint16_t Read(const View& view, int64_t index) {
    const int64_t position = PositionOf(view, index);
    const auto [entry, is_new] = cell_of_.try_emplace({view.storage, position});
    if (!is_new) return entry->second;
    if (const Array* constant = ConstantOf(view)) {
      const size_t size = ElementSize(view.dtype);
      std::memcpy(
          constants_.emplace_back().data(),
          static_cast<const std::byte*>(constant->data()) + (position * size),
          size);
      entry->second =
          static_cast<uint16_t>(kMaxScalarValues - constants_.size());
    } else {
      entry->second = NewCell();
      AddMove(MoveFor<false>(view.dtype), view, position, entry->second);
    }
    return entry->second;
  }

  void Write(const View& view, int64_t index, uint16_t cell) {
    const int64_t position = PositionOf(view, index);
    cell_of_[{view.storage, position}] = cell;
    if (step_.OperandOf(view) < 0) return;
    CountRead(cell);
    AddMove(MoveFor<true>(view.dtype), view, position, cell);
  }

  absl::Status AddElement(const Step& part, const MapPrimitive& map,
                          int64_t index) {
    registers_.clear();
    for (const View& input : part.inputs)
      registers_.emplace_back(Read(input, index), input.dtype);
    for (const auto& [op, dtype, operands] : map.code) {
      Action action{.result = NewCell()};
      DType last = dtype;
      for (size_t i = 0; i < operands.size() && operands[i] >= 0; ++i) {
        std::tie(action.sources[i], last) = registers_[operands[i]];
        CountRead(action.sources[i]);
      }
      action.handler = HandlerFor(op, last);
      if (action.handler == CallFunction) {
        UNIFIED_ASSIGN_OR_RETURN(const FoundInstruction found,
                                 FindInstruction(target_, op, last, dtype));
        action.function = found.function;
      }
      actions_.push_back(action);
      registers_.emplace_back(action.result, dtype);
    }
    for (size_t i = 0; i < map.results.size(); ++i) {
      Write(part.outputs[i], index, registers_[map.results[i]].first);
    }
    return absl::OkStatus();
  }

  const FusedStep& step_;
  const CompileContext& context_;
  SimdTarget target_;
  std::vector<Action> actions_;
  // From the last cell down.
  std::vector<Cell> constants_;
  // By storage and position.
  absl::flat_hash_map<std::pair<int, int64_t>, uint16_t> cell_of_;
  // For each cell, the actions that read it.
  std::vector<int> reads_;
  // The cell and the dtype of each register of the current map.
  std::vector<std::pair<uint16_t, DType>> registers_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Kernel>> CompileScalars(
    const FusedStep& step, const CompileContext& context, SimdTarget target) {
  UNIFIED_ASSIGN_OR_RETURN(Code code,
                           ScalarsCompiler(step, context, target).Compile());
  return std::make_unique<ScalarsKernel>(std::move(code));
}

}  // namespace unified
