// Reads Fashion-MNIST: 70,000 labelled photographs of clothes, by Han Xiao,
// Kashif Rasul and Roland Vollgraf of Zalando (arXiv:1708.07747, MIT licence).

#ifndef UNIFIED_API_EXAMPLES_FASHION_MNIST_DATASET_H_
#define UNIFIED_API_EXAMPLES_FASHION_MNIST_DATASET_H_

#include <string>

#include "unified_api/tensor.h"

namespace examples {

inline constexpr int kImageSize = 28;
inline constexpr int kClasses = 10;

struct Dataset {
  // uint8[count, kImageSize, kImageSize]
  unified::Tensor images;
  // int32[count], each below kClasses.
  unified::Tensor labels;
};

// Reads PART-images-idx3-ubyte.gz and PART-labels-idx1-ubyte.gz, where `part`
// is "train" or "t10k". Throws an Error that names the file if one is missing,
// damaged, empty or of another kind.
Dataset ReadDataset(const std::string& folder, const std::string& part);

}  // namespace examples

#endif  // UNIFIED_API_EXAMPLES_FASHION_MNIST_DATASET_H_
