// Making and changing scripts, from nothing but the ops' signatures.

#ifndef UNIFIED_API_TESTS_FUZZ_OP_COMPOSER_H_
#define UNIFIED_API_TESTS_FUZZ_OP_COMPOSER_H_

#include <cstdint>
#include <optional>

#include "core/op_record.h"
#include "core/op_signature.h"
#include "tests/fuzz/op/script.h"
#include "tests/fuzz/op/value_dice.h"
#include "unified_api/attr.h"
#include "unified_api/dtype.h"
#include "unified_api/shape.h"

namespace unified::fuzz {

class Composer {
 public:
  Composer(Script& script, ValueDice& dice);

  // Appends a call, after any that make the resources and variants it takes.
  void AddCall(const OpRecord& op);
  // Appends the calls of `other`, and feeds one of them from those before.
  void Splice(const Script& other);

  // These two need a script with a call.
  // Draws one attribute or argument of the last call anew.
  void Redraw();
  // Makes one change, of any kind.
  void Mutate();

 private:
  DType DrawType(const AttrSpec& spec);
  Shape DrawShape();
  AttrValue DrawAttr(const AttrSpec& spec);
  AttrValue Changed(const AttrSpec& spec, const AttrValue& value);
  Argument DrawLiteral(DType dtype);
  // An output of one of the first `count` calls, if one has that dtype.
  std::optional<Argument> FindOutput(DType dtype, int count);
  // For a call that is about to be appended. A handle that comes first is
  // mostly one that the script has already.
  Argument DrawArgument(const ArgSpec& input, DType dtype, bool is_first);
  Argument AddVariable(DType handle);

  void ChangeAttr(Call& call);
  void ChangeLiteral(Argument& literal);
  void ChangeSizeEverywhere(bool of_last_call);
  void ChangeTypeEverywhere(const Call& call);
  void ChangeOp(Call& call);
  void UseOldOps();
  void AddRelatedCall(const OpRecord& op);
  void Rewire(int number);
  void RemoveCall(int number);

  Script& script_;
  ValueDice& dice_;
  // What is drawn tends to share these, so that it fits together.
  DType dtype_;
  Dims dims_;
  int64_t length_;
};

}  // namespace unified::fuzz

#endif  // UNIFIED_API_TESTS_FUZZ_OP_COMPOSER_H_
