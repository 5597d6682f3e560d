#include "ops/related_op.h"

#include "core/op_record.h"

namespace unified {

RawOp RelatedOp(const OpContext& original, std::string_view type) {
  RawOp op(type);
  const OpSignature& signature = OpRegistry::Global().Find(type)->signature;
  for (const auto& [name, value] : original.attrs()) {
    if (value.kind() != AttrValue::Kind::kType && signature.FindAttr(name)) {
      op.Attr(name, value);
    }
  }
  return op;
}

}  // namespace unified
