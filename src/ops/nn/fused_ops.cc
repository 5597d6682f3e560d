// What TensorFlow's graph optimisers leave in place of a chain of ops. Each is
// run as that chain.

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/op_record.h"
#include "core/status.h"
#include "ops/nested_ops.h"

namespace unified {
namespace {

// An op that takes the result of the one before it, or the fused op's first
// input, and then `more` of the fused op's inputs.
struct Link {
  std::string_view op;
  int more;
  AttrMap attrs = {};
};
using Chain = std::vector<Link>;
using Recipe = absl::StatusOr<Chain> (*)(const OpContext& fused);

AttrMap Copied(const OpContext& op,
               std::initializer_list<std::string_view> names) {
  AttrMap attrs;
  for (const std::string_view name : names) {
    if (const AttrValue* value = op.attrs().Find(name)) attrs.Set(name, *value);
  }
  return attrs;
}

absl::StatusOr<Chain> PadAndConvolve(const OpContext& op) {
  return Chain{{"MirrorPad", 1, Copied(op, {"mode"})},
               {"Conv2D", 1, Copied(op, {"strides", "padding"})}};
}

absl::StatusOr<Chain> ResizePadAndConvolve(const OpContext& op) {
  UNIFIED_ASSIGN_OR_RETURN(Chain chain, PadAndConvolve(op));
  chain.insert(chain.begin(),
               {{"ResizeBilinear",
                 1,
                 {{"align_corners", op.attr<bool>("resize_align_corners")}}},
                {"Cast", 0, {{"DstT", op.attr<DType>("T")}}}});
  return chain;
}

absl::StatusOr<Link> Epilogue(const OpContext& op, std::string_view name) {
  if (name == "BiasAdd") return Link{"BiasAdd", 1, Copied(op, {"data_format"})};
  if (name == "Add") return Link{"AddV2", 1};
  if (name == "LeakyRelu") {
    return Link{"LeakyRelu", 0, {{"alpha", op.attr<float>("leakyrelu_alpha")}}};
  }
  if (name == "FusedBatchNorm") {
    AttrMap attrs = Copied(op, {"data_format", "epsilon"});
    attrs.Set("is_training", false);
    return Link{"FusedBatchNormV3", 4, std::move(attrs)};
  }
  for (const char* activation : {"Relu", "Relu6", "Elu", "Tanh", "Sigmoid"}) {
    if (name == activation) return Link{activation, 0};
  }
  return Unimplemented(
      "fused_ops holds ", Quoted(name),
      ", but may hold only BiasAdd, FusedBatchNorm, Add, Relu, "
      "Relu6, LeakyRelu, Elu, Tanh and Sigmoid");
}

absl::StatusOr<Chain> WithEpilogues(const OpContext& op, Link first) {
  Chain chain = {std::move(first)};
  for (const auto& name : op.attr<std::vector<std::string>>("fused_ops")) {
    UNIFIED_ASSIGN_OR_RETURN(Link link, Epilogue(op, name));
    chain.push_back(std::move(link));
  }
  return chain;
}

absl::StatusOr<Chain> FusedMatMul(const OpContext& op) {
  return WithEpilogues(
      op, {"MatMul", 1, Copied(op, {"transpose_a", "transpose_b"})});
}

AttrMap WindowAttrs(const OpContext& op) {
  return Copied(op, {"strides", "padding", "explicit_paddings", "data_format",
                     "dilations"});
}

absl::StatusOr<Chain> FusedConv(const OpContext& op) {
  return WithEpilogues(op, {"Conv2D", 1, WindowAttrs(op)});
}

absl::StatusOr<Chain> FusedDepthwise(const OpContext& op) {
  return WithEpilogues(op, {"DepthwiseConv2dNative", 1, WindowAttrs(op)});
}

absl::Status ChainShapes(ShapeContext& c, Recipe recipe) {
  UNIFIED_ASSIGN_OR_RETURN(const Chain chain, recipe(c));
  int64_t needed = 1;
  for (const Link& link : chain) needed += link.more;
  if (needed != c.num_inputs()) {
    return InvalidArgument("its ops take ", Count(needed, "input"),
                           ", but it has ", c.num_inputs());
  }
  TensorInfo result = c.input(0);
  int next = 1;
  for (const auto& [op, more, attrs] : chain) {
    std::vector<TensorInfo> inputs = {result};
    for (int i = 0; i < more; ++i) inputs.push_back(c.input(next++));
    const absl::StatusOr<Shape> shape = InferNested(op, attrs, inputs);
    UNIFIED_RETURN_IF_ERROR(Annotate(shape.status(), Cat("in its ", op)));
    result = {.dtype = c.dtype(0), .shape = *shape};
  }
  c.set_output(0, result.shape);
  return absl::OkStatus();
}

absl::Status RunChain(KernelContext& c, Recipe recipe) {
  UNIFIED_ASSIGN_OR_RETURN(const Chain chain, recipe(c));
  Array result = c.input(0);
  int next = 1;
  for (const auto& [op, more, attrs] : chain) {
    std::vector<const Array*> inputs = {&result};
    for (int i = 0; i < more; ++i) inputs.push_back(&c.input(next++));
    UNIFIED_ASSIGN_OR_RETURN(result, RunNested(c, op, attrs, inputs));
  }
  c.set_output(0, std::move(result));
  return absl::OkStatus();
}

const OpFamily kFusedOps([](OpRegistry& ops) {
  const auto add = [&](std::string_view name, std::string_view summary,
                       Recipe recipe) {
    return ops.Add(name, summary)
        .Shapes([recipe](ShapeContext& c) { return ChainShapes(c, recipe); })
        .Kernel([recipe](KernelContext& c) { return RunChain(c, recipe); });
  };
  constexpr std::string_view kStrides = "strides: list(int)";
  constexpr std::string_view kPadding = "padding: {'SAME', 'VALID'}";
  constexpr std::string_view kMode = "mode: {'REFLECT', 'SYMMETRIC'}";
  constexpr std::string_view kFormat = "data_format: {'NHWC', 'NCHW'} = 'NHWC'";
  constexpr std::string_view kDilations = "dilations: list(int) = [1, 1, 1, 1]";
  constexpr std::string_view kCount = "num_args: int >= 0";
  const OpBuilder::Specs epilogues = {"fused_ops: list(string) = []",
                                      "epsilon: float = 0.0001",
                                      "leakyrelu_alpha: float = 0.2"};
  add("FusedPadConv2D", "MirrorPad, and then Conv2D.", PadAndConvolve)
      .Attrs({"T: {floating}", kMode, kStrides, kPadding})
      .Inputs({"input: T", "paddings: int32", "filter: T"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"paddings"});
  add("FusedResizeAndPadConv2D", "ResizeBilinear, MirrorPad, and then Conv2D.",
      ResizePadAndConvolve)
      .Attrs({"T: {half, float, double}", "resize_align_corners: bool = false",
              kMode, kStrides, kPadding})
      .Inputs({"input: T", "size: int32", "paddings: int32", "filter: T"})
      .Outputs({"output: T"})
      .ReadsValuesOf({"size", "paddings"});
  add("_FusedMatMul", "MatMul, and then the fused_ops.", FusedMatMul)
      .Attrs({"transpose_a: bool = false", "transpose_b: bool = false",
              "T: {half, bfloat16, float}", kCount})
      .Attrs(epilogues)
      .Inputs({"a: T", "b: T", "args: num_args * T"})
      .Outputs({"product: T"});
  add("_FusedConv2D", "Conv2D, and then the fused_ops.", FusedConv)
      .Attrs({"T: {half, float, double}", "TArgs: list(type) >= 1", kCount,
              "num_host_args: int >= 0 = 0", kStrides,
              "padding: {'SAME', 'VALID', 'EXPLICIT'}",
              "explicit_paddings: list(int) = []", kFormat,
              "filter_format: {'HWIO'} = 'HWIO'", kDilations,
              "use_cudnn_on_gpu: bool = true"})
      .Attrs(epilogues)
      .Inputs({"input: T", "filter: T", "args: TArgs",
               "host_args: num_host_args * float"})
      .Outputs({"output: T"});
  add("_FusedDepthwiseConv2dNative",
      "DepthwiseConv2dNative, and then the fused_ops.", FusedDepthwise)
      .Attrs({"T: {floating}", kCount, kStrides, kPadding, kFormat, kDilations})
      .Attrs(epilogues)
      .Inputs({"input: T", "filter: T", "args: num_args * T"})
      .Outputs({"output: T"});
});

}  // namespace
}  // namespace unified
