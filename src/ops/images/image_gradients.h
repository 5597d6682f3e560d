// The gradient rules of the ops that cut images and choose among boxes.

#ifndef UNIFIED_API_SRC_OPS_IMAGES_IMAGE_GRADIENTS_H_
#define UNIFIED_API_SRC_OPS_IMAGES_IMAGE_GRADIENTS_H_

#include "expr/backward.h"

namespace unified {

// Needs the shapes and the boxes, and for their gradient the image. As in
// TensorFlow, the boxes get the bilinear method's gradient under either method.
void CropAndResizeRule(Backward& b);

// Needs the shapes.
void ExtractImagePatchesRule(Backward& b);

// For NonMaxSuppressionV5. Needs the boxes, the scores, sigma, and the integer
// outputs. It takes memory for each pair of chosen boxes.
void SuppressionRule(Backward& b);

}  // namespace unified

#endif  // UNIFIED_API_SRC_OPS_IMAGES_IMAGE_GRADIENTS_H_
