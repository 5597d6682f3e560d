#include "devices/cpu/map/register_code.h"

#include <limits>
#include <utility>

namespace unified {
namespace {

using Instruction = MapPrimitive::Instruction;
using Op = Link::Op;

// The links for an instruction whose first, or second, operand is in the
// registers.
struct Spelling {
  Op from_first;
  std::optional<Op> from_second = {};
};

std::optional<Spelling> SpellingOf(MapOp op) {
  static constexpr std::pair<MapOp, Spelling> kSpellings[] = {
      {MapOp::kAdd, {Op::kAdd, Op::kAdd}},
      {MapOp::kMul, {Op::kMul, Op::kMul}},
      {MapOp::kSub, {Op::kSub, Op::kSubFrom}},
      {MapOp::kDiv, {Op::kDiv}},
      {MapOp::kMaximum, {Op::kMaximum}},
      {MapOp::kMinimum, {Op::kMinimum}},
      {MapOp::kLess, {Op::kLess, Op::kGreater}},
      {MapOp::kLessEqual, {Op::kLessEqual, Op::kGreaterEqual}},
      {MapOp::kEqual, {Op::kEqual, Op::kEqual}},
      {MapOp::kSelect, {Op::kSelect}},
      {MapOp::kCast, {Op::kTruthToFloat}},
      {MapOp::kNeg, {Op::kNeg}},
      {MapOp::kAbs, {Op::kAbs}},
      {MapOp::kSquare, {Op::kSquare}},
      {MapOp::kSqrt, {Op::kSqrt}},
      {MapOp::kRsqrt, {Op::kRsqrt}},
      {MapOp::kReciprocal, {Op::kReciprocal}},
      {MapOp::kExp, {Op::kExp}},
      {MapOp::kLog, {Op::kLog}},
      {MapOp::kTanh, {Op::kTanh}},
      {MapOp::kSigmoid, {Op::kSigmoid}},
      {MapOp::kErf, {Op::kErf}}};
  for (const auto& [known, spelling] : kSpellings) {
    if (known == op) return spelling;
  }
  return std::nullopt;
}

class RegisterCompiler {
 public:
  RegisterCompiler(const MapPrimitive& map, int num_inputs, uint64_t is_number)
      : map_(map),
        num_inputs_(num_inputs),
        num_operands_(num_inputs + static_cast<int>(map.results.size())),
        is_number_(is_number),
        values_(num_inputs + map.code.size()) {
    for (int i = 0; i < num_inputs; ++i) values_[i].place = i;
    for (int i = num_inputs; i < num_operands_; ++i) {
      values_[map.results[i - num_inputs]].place = i;
    }
    for (const Instruction& instruction : map.code) {
      for (const int operand : instruction.operands) {
        if (operand >= 0) ++values_[operand].reads_left;
      }
    }
  }

  std::optional<RegisterCode> Compile() && {
    SaveOverwrittenInputs();
    for (int i = 0; i < std::ssize(map_.code); ++i) {
      const std::optional<Spelling> spelling = SpellingOf(map_.code[i].op);
      if (!spelling || !TakesItsDTypes(map_.code[i])) return std::nullopt;
      Add(map_.code[i], *spelling);
      current_ = num_inputs_ + i;
      if (values_[current_].place >= 0) Emit(Op::kStore, current_);
    }
    if (num_operands_ + code_.num_temporaries >
        std::numeric_limits<uint8_t>::max()) {
      return std::nullopt;
    }
    code_.links.push_back({Op::kStop});
    return std::move(code_);
  }

 private:
  struct Value {
    int reads_left = 0;
    // -1 while it is only in the registers.
    int place = -1;
  };

  // Truth values can only be conditions, or be cast to floats.
  bool TakesItsDTypes(const Instruction& instruction) const {
    const bool is_cast = instruction.op == MapOp::kCast;
    for (int i = 0; i < 3 && instruction.operands[i] >= 0; ++i) {
      const int source = instruction.operands[i] - num_inputs_;
      const bool takes_truth =
          i == 0 && (is_cast || instruction.op == MapOp::kSelect);
      if ((source < 0 ? kFloat : map_.code[source].dtype) !=
          (takes_truth ? kBool : kFloat))
        return false;
    }
    return !is_cast || instruction.dtype == kFloat;
  }

  // A lone output is written last, when every input has been read.
  void SaveOverwrittenInputs() {
    if (map_.results.size() == 1 && map_.results[0] + 1 == std::ssize(values_))
      return;
    for (int i = 0; i < num_inputs_; ++i) {
      if ((map_.overwritten >> i & 1U) == 0) continue;
      Emit(Op::kLoad, i);
      current_ = i;
      values_[i].place = -1;
      Save();
    }
  }

  void Emit(Op op, int value) {
    code_.links.push_back(
        {.op = op, .place = static_cast<uint8_t>(values_[value].place)});
  }

  // Gives the value in the registers a place, if it has none.
  void Save() {
    if (values_[current_].place >= 0) return;
    if (free_places_.empty()) {
      free_places_.push_back(num_operands_ + code_.num_temporaries++);
    }
    values_[current_].place = free_places_.back();
    free_places_.pop_back();
    Emit(Op::kStore, current_);
  }

  void Add(const Instruction& instruction, const Spelling& spelling) {
    auto [x, y, z] = instruction.operands;
    Op op = spelling.from_first;
    if (y >= 0 && y == current_ && spelling.from_second) {
      std::swap(x, y);
      op = *spelling.from_second;
    }
    if (y >= 0 && y < num_inputs_ && (is_number_ >> y & 1U) != 0) {
      if (op == Op::kMaximum) op = Op::kAtLeast;
      if (op == Op::kMinimum) op = Op::kAtMost;
    }
    if (current_ >= 0 && values_[current_].reads_left > (x == current_ ? 1 : 0))
      Save();
    if (x != current_) Emit(Op::kLoad, x);
    if (y < 0) {
      code_.links.push_back({op});
    } else {
      Emit(op, y);
    }
    if (z >= 0) Emit(Op::kLoad, z);
    for (const int operand : instruction.operands) {
      if (operand >= 0 && --values_[operand].reads_left == 0 &&
          values_[operand].place >= num_operands_) {
        free_places_.push_back(values_[operand].place);
      }
    }
  }

  const MapPrimitive& map_;
  int num_inputs_;
  int num_operands_;
  uint64_t is_number_;
  std::vector<Value> values_;
  // The value in the registers.
  int current_ = -1;
  std::vector<int> free_places_;
  RegisterCode code_;
};

}  // namespace

std::optional<RegisterCode> CompileRegisterCode(const MapPrimitive& map,
                                                int num_inputs,
                                                uint64_t is_number) {
  return RegisterCompiler(map, num_inputs, is_number).Compile();
}

}  // namespace unified
