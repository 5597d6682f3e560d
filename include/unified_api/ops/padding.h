// Adding margins to tensors, and moving blocks of images between their axes.
// Everything here throws Error.

#ifndef UNIFIED_API_OPS_PADDING_H_
#define UNIFIED_API_OPS_PADDING_H_

#include <cstdint>
#include <initializer_list>
#include <utility>

#include "unified_api/operand.h"
#include "unified_api/ops/window.h"
#include "unified_api/source_location.h"
#include "unified_api/tensor.h"

namespace unified {

// The amounts before and after each axis, none negative: pairs of numbers or
// scalar tensors, as in `{{0, 0}, {1, 2}}`, or an integer tensor [axes, 2].
class Margins {
 public:
  // NOLINTBEGIN(google-explicit-constructor): made from what the user writes.
  Margins(std::initializer_list<std::pair<Operand, Operand>> pairs,
          SourceLocation location = SourceLocation::Current());
  Margins(Tensor tensor) : tensor_(std::move(tensor)) {}
  // NOLINTEND(google-explicit-constructor)

  const Tensor& tensor() const { return tensor_; }

 private:
  Tensor tensor_;
};

// `x` within margins of zeros (false, empty strings), or of the scalar `value`.
Tensor Pad(const Operand& x, const Margins& margins);
Tensor Pad(const Operand& x, const Margins& margins, const Operand& value);

// Whether [1, 2, 3] is followed by 2, 1 (kReflect) or by 3, 2, 1 (kSymmetric).
enum class Mirror : uint8_t { kReflect, kSymmetric };

// `x` within margins that mirror it. They can be no wider than that image.
Tensor MirrorPad(const Operand& x, const Margins& margins,
                 Mirror mode = Mirror::kReflect);
// The gradient of MirrorPad's `x`, from that of its result.
Tensor MirrorPadGrad(const Operand& dy, const Margins& margins,
                     Mirror mode = Mirror::kReflect);

// Makes each square of `block` by `block` pixels one pixel, whose channels are
// theirs in row-major order. `block` is at least 2, and divides both sides.
Tensor SpaceToDepth(const Operand& images, int64_t block,
                    DataFormat format = kChannelsLast);
// Undoes SpaceToDepth.
Tensor DepthToSpace(const Operand& images, int64_t block,
                    DataFormat format = kChannelsLast);

// Pads the axes after the batch, as many as `block` has sizes, and divides them
// into blocks. The result holds a batch for each position within a block.
Tensor SpaceToBatch(const Operand& x, const Ints& block,
                    const Margins& padding);
// Undoes SpaceToBatch.
Tensor BatchToSpace(const Operand& x, const Ints& block, const Margins& crops);

}  // namespace unified

#endif  // UNIFIED_API_OPS_PADDING_H_
