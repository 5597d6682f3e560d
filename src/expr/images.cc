#include "unified_api/ops/images.h"

#include "expr/window_attrs.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

Tensor Run(RawOp& op, const ResizeOptions& options) {
  return op.Attr("align_corners", options.align_corners)
      .Attr("half_pixel_centers", options.half_pixel_centers)
      .Run();
}

}  // namespace

Tensor ResizeNearestNeighbor(const Operand& images, const Ints& size,
                             const ResizeOptions& options) {
  return Run(RawOp("ResizeNearestNeighbor").Input(images).IntsInput(size),
             options);
}
Tensor ResizeBilinear(const Operand& images, const Ints& size,
                      const ResizeOptions& options) {
  return Run(RawOp("ResizeBilinear").Input(images).IntsInput(size), options);
}
Tensor ResizeBicubic(const Operand& images, const Ints& size,
                     const ResizeOptions& options) {
  return Run(RawOp("ResizeBicubic").Input(images).IntsInput(size), options);
}

Tensor ResizeNearestNeighborGrad(const Operand& gradient, const Ints& old_size,
                                 const ResizeOptions& options) {
  return Run(
      RawOp("ResizeNearestNeighborGrad").Input(gradient).IntsInput(old_size),
      options);
}
Tensor ResizeBilinearGrad(const Operand& gradient, const Operand& images,
                          const ResizeOptions& options) {
  return Run(RawOp("ResizeBilinearGrad").Input(gradient).Input(images),
             options);
}
Tensor ResizeBicubicGrad(const Operand& gradient, const Operand& images,
                         const ResizeOptions& options) {
  return Run(RawOp("ResizeBicubicGrad").Input(gradient).Input(images), options);
}

Tensor CropAndResize(const Operand& images, const Operand& boxes,
                     const Ints& box_images, const Ints& size,
                     const CropOptions& options) {
  return RawOp("CropAndResize")
      .Input(images)
      .Input(boxes)
      .IntsInput(box_images)
      .IntsInput(size)
      .Attr("method", options.nearest ? "nearest" : "bilinear")
      .Attr("extrapolation_value", options.extrapolation_value)
      .Run();
}

Tensor ExtractImagePatches(const Operand& images, const Spatial& size,
                           const PatchOptions& options) {
  RawOp op("ExtractImagePatches");
  SetPaddingAndFormat(op, options.padding, 2);
  return op.Input(images)
      .Attr("ksizes", PerAxis(size, 2))
      .Attr("strides", PerAxis(options.strides, 2))
      .Attr("rates", PerAxis(options.dilations, 2))
      .Run();
}

SuppressionResult NonMaxSuppression(const Operand& boxes, const Operand& scores,
                                    const Operand& max_count,
                                    const SuppressionOptions& options) {
  const Outputs outputs = RawOp("NonMaxSuppressionV5")
                              .Inputs(boxes, scores)
                              .Input(max_count, kInt32)
                              .Input(options.iou_threshold, boxes.dtype())
                              .Input(options.score_threshold, boxes.dtype())
                              .Input(options.soft_sigma, boxes.dtype())
                              .Attr("pad_to_max_output_size", options.pad)
                              .RunAll();
  return {outputs[0], outputs[1], outputs[2]};
}

}  // namespace unified
