#include "devices/cpu/map/tile_code.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include "core/status.h"

namespace unified {
namespace {

using Instruction = MapPrimitive::Instruction;

bool IsFloat16(DType dtype) { return dtype == kHalf || dtype == kBFloat16; }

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
      UNIFIED_ASSIGN_OR_RETURN(const InstructionFn function,
                               FunctionFor(instructions_[i]));
      AddCall(i, function);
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

  absl::StatusOr<InstructionFn> FunctionFor(const Instruction& instruction) {
    DType dtype = DType::kInvalid;
    for (const int operand : instruction.operands) {
      if (operand >= 0) dtype = registers_[operand].dtype;
    }
    UNIFIED_ASSIGN_OR_RETURN(
        const FoundInstruction found,
        FindInstruction(target_, instruction.op, dtype, instruction.dtype));
    code_.cost += found.cost;
    return found.function;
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
