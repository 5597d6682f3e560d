// Any op by its TensorFlow name. The typed builders are written with it.

#ifndef UNIFIED_API_RAW_OP_H_
#define UNIFIED_API_RAW_OP_H_

#include <initializer_list>
#include <memory>
#include <string_view>

#include "absl/types/span.h"
#include "unified_api/abstract_operation.h"
#include "unified_api/attr.h"
#include "unified_api/operand.h"
#include "unified_api/outputs.h"
#include "unified_api/tensor.h"

namespace unified {

// Builds one op in the current context, and throws where that gives a Status:
//
//   Tensor y = RawOp("MatMul").Inputs(a, b).Attr("transpose_b", true).Run();
//
// Errors name the place given to At, or else that of the first operand.
class RawOp {
 public:
  // `type` names an op, or a function that the context has registered.
  explicit RawOp(std::string_view type);

  // Appends an input. A number gets `number_dtype`, or else its default dtype.
  RawOp& Input(const Operand& input, DType number_dtype = DType::kInvalid);
  // Appends one input: the tensor that Ints::ToTensor gives.
  RawOp& IntsInput(const Ints& input);
  // Appends inputs that share a dtype: numbers take that of the tensors.
  template <typename... More>
  RawOp& Inputs(const Operand& first, const More&... more) {
    return AddAlike({&first, &static_cast<const Operand&>(more)...});
  }
  // Appends an input that is a list.
  RawOp& InputList(absl::Span<const Tensor> inputs);

  // See AbstractOperation::SetAttr.
  RawOp& Attr(std::string_view name, AttrValue value);
  // Names the node, if the op is being traced.
  RawOp& Name(std::string_view name);
  RawOp& At(SourceLocation location);

  // Executes an op that has one output.
  Tensor Run();
  // Executes an op that has any number of outputs.
  Outputs RunAll();

 private:
  RawOp& AddAlike(std::initializer_list<const Operand*> inputs);
  void Note(SourceLocation location);

  std::unique_ptr<AbstractOperation> operation_;
};

}  // namespace unified

#endif  // UNIFIED_API_RAW_OP_H_
