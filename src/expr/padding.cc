#include "unified_api/ops/padding.h"

#include <cstdint>
#include <string_view>
#include <vector>

#include "expr/int_vector.h"
#include "unified_api/ops/shaping.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

Tensor Mirrored(std::string_view type, const Operand& x, const Margins& margins,
                Mirror mode) {
  return RawOp(type)
      .Input(x)
      .Input(margins.tensor())
      .Attr("mode", mode == Mirror::kReflect ? "REFLECT" : "SYMMETRIC")
      .Run();
}

Tensor MoveBlocks(std::string_view type, const Operand& images, int64_t block,
                  DataFormat format) {
  return RawOp(type)
      .Input(images)
      .Attr("block_size", block)
      .Attr("data_format", format == kChannelsLast ? "NHWC" : "NCHW")
      .Run();
}

}  // namespace

Margins::Margins(std::initializer_list<std::pair<Operand, Operand>> pairs,
                 SourceLocation location) {
  std::vector<Operand> amounts;
  bool are_numbers = true;
  for (const auto& [before, after] : pairs) {
    amounts.insert(amounts.end(), {before, after});
    are_numbers &= before.number() != nullptr && after.number() != nullptr;
  }
  const Tensor flat = IntVector(amounts, IntVectorType({amounts}), location);
  const Shape shape = {std::ssize(pairs), 2};
  // A constant keeps the exported graph plain.
  tensor_ =
      are_numbers
          ? Tensor(OrThrow(flat.array().Reinterpreted(flat.dtype(), shape)))
          : Reshape({flat, location}, shape);
}

Tensor Pad(const Operand& x, const Margins& margins) {
  return RawOp("Pad").Input(x).Input(margins.tensor()).Run();
}

Tensor Pad(const Operand& x, const Margins& margins, const Operand& value) {
  return RawOp("PadV2")
      .Input(x)
      .Input(margins.tensor())
      .Input(value, x.dtype())
      .Run();
}

Tensor MirrorPad(const Operand& x, const Margins& margins, Mirror mode) {
  return Mirrored("MirrorPad", x, margins, mode);
}

Tensor MirrorPadGrad(const Operand& dy, const Margins& margins, Mirror mode) {
  return Mirrored("MirrorPadGrad", dy, margins, mode);
}

Tensor SpaceToDepth(const Operand& images, int64_t block, DataFormat format) {
  return MoveBlocks("SpaceToDepth", images, block, format);
}

Tensor DepthToSpace(const Operand& images, int64_t block, DataFormat format) {
  return MoveBlocks("DepthToSpace", images, block, format);
}

Tensor SpaceToBatch(const Operand& x, const Ints& block,
                    const Margins& padding) {
  return RawOp("SpaceToBatchND")
      .Input(x)
      .IntsInput(block)
      .Input(padding.tensor())
      .Run();
}

Tensor BatchToSpace(const Operand& x, const Ints& block, const Margins& crops) {
  return RawOp("BatchToSpaceND")
      .Input(x)
      .IntsInput(block)
      .Input(crops.tensor())
      .Run();
}

}  // namespace unified
