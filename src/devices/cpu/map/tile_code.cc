#include "devices/cpu/map/tile_code.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "core/status.h"
#include "devices/cpu/map/tiling.h"

namespace unified {
namespace {

using Instruction = MapPrimitive::Instruction;

bool IsFloat16(DType dtype) { return dtype == kHalf || dtype == kBFloat16; }

// The dtype as which elements are moved without being looked at.
DType CarrierOf(DType dtype) {
  if (dtype == kString || dtype == kBool) return dtype;
  switch (ElementSize(dtype)) {
    case 1:
      return kUInt8;
    case 2:
      return kUInt16;
    case 4:
      return kUInt32;
    case 8:
      return kUInt64;
    default:
      return dtype;
  }
}

int CostOf(MapOp op, bool is_vectorised) {
  constexpr int kLanesLost = 8;
  int cost = 1;
  switch (op) {
    case MapOp::kSqrt:
    case MapOp::kRsqrt:
    case MapOp::kReciprocal:
    case MapOp::kDiv:
    case MapOp::kFloorDiv:
      cost = 3;
      break;
    case MapOp::kExp:
    case MapOp::kLog:
    case MapOp::kSin:
    case MapOp::kCos:
    case MapOp::kTanh:
    case MapOp::kSigmoid:
    case MapOp::kErf:
    case MapOp::kPow:
    case MapOp::kFloorMod:
    case MapOp::kTruncateMod:
    case MapOp::kExpm1:
    case MapOp::kLog1p:
    case MapOp::kTan:
    case MapOp::kAsin:
    case MapOp::kAcos:
    case MapOp::kAtan:
    case MapOp::kAtan2:
    case MapOp::kSinh:
    case MapOp::kCosh:
    case MapOp::kAsinh:
    case MapOp::kAcosh:
    case MapOp::kAtanh:
    case MapOp::kErfc:
      cost = 8;
      break;
    case MapOp::kErfinv:
    case MapOp::kLgamma:
    case MapOp::kDigamma:
      cost = 32;
      break;
    default:
      break;
  }
  return is_vectorised ? cost : cost * kLanesLost;
}

// Rewrites a program so that every instruction has a function, then gives each
// register a place.
class Compiler {
 public:
  Compiler(const Step& step, SimdTarget target)
      : step_(step), target_(target) {}

  absl::StatusOr<TileCode> Compile() && {
    const auto& map = std::get<MapPrimitive>(step_.primitive);
    // Our register for each of the program's.
    std::vector<int> renamed;
    for (const View& input : step_.inputs) {
      renamed.push_back(AddRegister(input.dtype));
      registers_.back().place = {Place::Kind::kOperand, renamed.back()};
    }
    for (Instruction instruction : map.code) {
      for (int& operand : instruction.operands) {
        if (operand >= 0) operand = renamed[operand];
      }
      renamed.push_back(AppendThroughFloat(instruction));
    }
    int operand = static_cast<int>(step_.inputs.size());
    for (const int result : map.results) {
      registers_[renamed[result]].place = {Place::Kind::kOperand, operand++};
    }
    for (int i = 0; i < std::ssize(instructions_); ++i) {
      if (const InstructionFn pair = JoinWithNext(i)) {
        AddCall(++i, pair);
        continue;
      }
      UNIFIED_ASSIGN_OR_RETURN(const InstructionFn lone,
                               FunctionFor(instructions_[i]));
      AddCall(i, lone);
    }
    return std::move(code_);
  }

 private:
  struct Register {
    DType dtype;
    int last_reader = -1;
    std::optional<Place> place = {};
  };

  int AddRegister(DType dtype) {
    code_.widest_element = std::max(code_.widest_element, ElementSize(dtype));
    code_.has_strings |= dtype == kString;
    registers_.push_back({dtype});
    return static_cast<int>(registers_.size()) - 1;
  }

  int Append(const Instruction& instruction) {
    for (const int operand : instruction.operands) {
      if (operand >= 0)
        registers_[operand].last_reader =
            static_cast<int>(instructions_.size());
    }
    instructions_.push_back(instruction);
    return AddRegister(instruction.dtype);
  }

  // Computes on 16-bit floats as floats, and rounds the result back.
  int AppendThroughFloat(Instruction instruction) {
    const MapOp op = instruction.op;
    const DType result = instruction.dtype;
    const DType first = registers_[instruction.operands[0]].dtype;
    if (op == MapOp::kSelect || op == MapOp::kBitcast ||
        (op == MapOp::kCast && (first == kFloat || result == kFloat))) {
      return Append(instruction);
    }
    for (int& operand : instruction.operands) {
      if (operand >= 0 && IsFloat16(first))
        operand = Append({MapOp::kCast, kFloat, {operand, -1, -1}});
    }
    if (!IsFloat16(result)) return Append(instruction);
    instruction.dtype = kFloat;
    return Append({MapOp::kCast, result, {Append(instruction), -1, -1}});
  }

  InstructionFn FindFunction(MapOp op, DType operand, DType result) {
    if (op == MapOp::kSelect || op == MapOp::kBitcast) {
      operand = result = CarrierOf(result);
      if (op == MapOp::kBitcast) op = MapOp::kCast;
    }
    const InstructionFn vector =
        FindVectorInstruction(target_, op, operand, result);
    code_.cost += CostOf(op, vector != nullptr);
    if (vector != nullptr) return vector;
    return op == MapOp::kCast ? FindPlainCast(operand, result)
                              : FindPlainInstruction(op, operand);
  }

  absl::StatusOr<InstructionFn> FunctionFor(const Instruction& instruction) {
    DType dtype = DType::kInvalid;
    for (const int operand : instruction.operands) {
      if (operand >= 0) dtype = registers_[operand].dtype;
    }
    const InstructionFn function =
        FindFunction(instruction.op, dtype, instruction.dtype);
    if (function == nullptr) {
      return Unimplemented("the CPU has no ", MapOpName(instruction.op),
                           " from ", dtype, " to ", instruction.dtype);
    }
    return function;
  }

  // If one function can do instruction `index` and the next, which alone reads
  // its result, gives the next the operands of both and returns that function.
  InstructionFn JoinWithNext(int index) {
    const int link = static_cast<int>(step_.inputs.size()) + index;
    const Register& between = registers_[link];
    if (between.dtype != kFloat || between.place ||
        between.last_reader != index + 1) {
      return nullptr;
    }
    const Instruction& first = instructions_[index];
    Instruction& second = instructions_[index + 1];
    int left = second.operands[0];
    int z = second.operands[1];
    if (z == link && second.op != MapOp::kSub) std::swap(left, z);
    const InstructionFn pair = FindFloatPair(target_, first.op, second.op);
    if (pair == nullptr || z == link) return nullptr;

    int x = first.operands[0];
    int y = first.operands[1];
    // Pairs are fastest if their first operand is not the uniform one.
    if (first.op != MapOp::kSub && x < std::ssize(step_.inputs) &&
        IsUniform(step_.inputs[x])) {
      std::swap(x, y);
    }
    second.operands = {x, y, z};
    code_.cost += CostOf(second.op, /*is_vectorised=*/true);
    return pair;
  }

  Place NewPlace(DType dtype) {
    if (dtype == kString) return {Place::Kind::kText, code_.num_texts++};
    if (free_slots_.empty()) return {Place::Kind::kSlot, code_.num_slots++};
    const int slot = free_slots_.back();
    free_slots_.pop_back();
    return {Place::Kind::kSlot, slot};
  }

  void FreeUnlessReadAfter(int index, Register& held) {
    if (held.last_reader > index || !held.place) return;
    if (held.place->kind == Place::Kind::kSlot)
      free_slots_.push_back(held.place->index);
    held.place.reset();
  }

  void AddCall(int index, InstructionFn function) {
    const Instruction& instruction = instructions_[index];
    TileCode::Call call{.function = function, .op = instruction.op};
    for (const int operand : instruction.operands) {
      if (operand < 0) break;
      call.operands[call.num_operands++] =
          registers_[operand].place.value_or(Place());
    }

    // The result is placed before the operands are freed: it may overlap none.
    Register& result = registers_[step_.inputs.size() + index];
    if (!result.place) result.place = NewPlace(result.dtype);
    call.result = *result.place;
    for (int i = 0; i < call.num_operands; ++i) {
      FreeUnlessReadAfter(index, registers_[instruction.operands[i]]);
    }
    FreeUnlessReadAfter(index, result);
    code_.calls.push_back(call);
  }

  const Step& step_;
  SimdTarget target_;
  std::vector<Register> registers_;
  std::vector<Instruction> instructions_;
  std::vector<int> free_slots_;
  TileCode code_;
};

}  // namespace

absl::StatusOr<TileCode> CompileTileCode(const Step& step, SimdTarget target) {
  return Compiler(step, target).Compile();
}

}  // namespace unified
