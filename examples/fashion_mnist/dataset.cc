#include "dataset.h"

#include <zlib.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace examples {
namespace {

using Bytes = std::vector<uint8_t>;

template <typename... Pieces>
[[noreturn]] void Reject(const std::string& path, const Pieces&... pieces) {
  throw unified::Error(
      absl::InvalidArgumentError(absl::StrCat(path, " ", pieces...)));
}

Bytes Decompress(const std::string& path) {
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(
      gzopen(path.c_str(), "rb"), gzclose);
  if (file == nullptr) {
    throw unified::Error(absl::NotFoundError(absl::StrCat(
        "cannot open ", path, ": ", std::strerror(errno),
        ". Install Debian's dataset-fashion-mnist, or name a folder with its "
        "four files.")));
  }
  Bytes bytes;
  Bytes chunk(1 << 16);
  int code = Z_OK;
  for (int count = 1; count > 0 && code == Z_OK;) {
    count = gzread(file.get(), chunk.data(), chunk.size());
    // Since zlib 1.3.2, the next read forgets that the stream ended early.
    gzerror(file.get(), &code);
    if (count > 0)
      bytes.insert(bytes.end(), chunk.begin(), chunk.begin() + count);
  }
  if (code == Z_ERRNO) Reject(path, "cannot be read: ", std::strerror(errno));
  if (code == Z_BUF_ERROR) Reject(path, "is truncated: its gzip stream ends");
  if (code != Z_OK) Reject(path, "is damaged: ", zError(code));
  return bytes;
}

// An IDX file is big-endian 32-bit words, and then the elements. The first word
// gives their type and rank, and the others the sizes.
unified::Tensor ReadIdx(const std::string& path, const unified::Dims& item) {
  constexpr int64_t kUnsignedBytes = 0x800;
  const Bytes bytes = Decompress(path);
  const auto word = [&](size_t index) {
    if (bytes.size() < 4 * (index + 1))
      Reject(path, "is truncated: it ends within its header");
    int64_t value = 0;
    for (size_t i = 0; i < 4; ++i) value = value * 256 + bytes[4 * index + i];
    return value;
  };
  const int rank = static_cast<int>(item.size()) + 1;
  if (word(0) != kUnsignedBytes + rank)
    Reject(path, "is not an IDX file of bytes with rank ", rank);
  unified::Dims sizes;
  for (int axis = 0; axis < rank; ++axis) sizes.push_back(word(1 + axis));
  if (const unified::Dims found(sizes.begin() + 1, sizes.end());
      found != item) {
    Reject(path, "has items of ", absl::StrJoin(found, " x "), ", not ",
           absl::StrJoin(item, " x "));
  }
  if (sizes[0] == 0) Reject(path, "has no items");

  const unified::Shape shape(std::move(sizes));
  const auto elements = absl::MakeSpan(bytes).subspan(4 + 4 * rank);
  if (std::ssize(elements) != shape.num_elements()) {
    Reject(path, "has ", elements.size(), " bytes of data, but its shape ",
           shape.ToString(), " needs ", shape.num_elements());
  }
  return unified::FromSpan(elements, shape);
}

}  // namespace

Dataset ReadDataset(const std::string& folder, const std::string& part) {
  const std::string images_path = folder + "/" + part + "-images-idx3-ubyte.gz";
  const std::string labels_path = folder + "/" + part + "-labels-idx1-ubyte.gz";
  const unified::Tensor images = ReadIdx(images_path, {kImageSize, kImageSize});
  const unified::Tensor bytes = ReadIdx(labels_path, {});
  if (bytes.size(0) != images.size(0)) {
    Reject(labels_path, "has ", bytes.size(0), " labels for ", images.size(0),
           " images");
  }
  std::vector<int32_t> labels;
  for (const int label : bytes.values<uint8_t>()) {
    if (label >= kClasses) {
      Reject(labels_path, "has the label ", label, " at position ",
             labels.size(), ", but there are ", kClasses, " classes");
    }
    labels.push_back(label);
  }
  return {images, unified::FromSpan(labels)};
}

}  // namespace examples
