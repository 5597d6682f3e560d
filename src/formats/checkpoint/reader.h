// What the two formats of checkpoints have in common.

#ifndef UNIFIED_API_SRC_FORMATS_CHECKPOINT_READER_H_
#define UNIFIED_API_SRC_FORMATS_CHECKPOINT_READER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "formats/checkpoint/slice.h"
#include "unified_api/array.h"

namespace unified {

// Knows the tensors, and joins the parts that each is stored in. Thread-safe.
class CheckpointReader {
 public:
  virtual ~CheckpointReader() = default;

  // In the order of their names.
  absl::Span<const Spec> tensors() const { return tensors_; }
  const Spec* Find(std::string_view name) const;
  // The same, or NotFound with the names that there are.
  absl::StatusOr<const Spec*> Require(std::string_view name) const;

  // `tensor` is one of tensors(), and `box` lies within its shape.
  absl::StatusOr<Array> Read(const Spec& tensor, const Box& box) const;

  // "the checkpoint 'path'", for messages.
  const std::string& label() const { return label_; }

 protected:
  struct Part {
    Box box;
    std::string key;
    // For a format of several tables, the one that has the key.
    size_t table = 0;
  };

  // `path` is empty for bytes in memory.
  explicit CheckpointReader(std::string_view path);

  // To be called in the order of the names.
  void Add(Spec tensor, std::vector<Part> parts);

 private:
  // Fails if the files are too small to hold these parts, so that no memory is
  // allocated on a file's word alone.
  virtual absl::Status CheckStored(const Spec& tensor,
                                   absl::Span<const Part> parts) const = 0;
  // Fills `elements` with those of the part, of which there are some.
  virtual absl::Status ReadPart(const Spec& tensor, const Part& part,
                                void* elements) const = 0;

  absl::StatusOr<Array> Assemble(const Spec& tensor, const Box& box) const;

  std::string label_;
  std::vector<Spec> tensors_;
  std::vector<std::vector<Part>> parts_;
};

using CheckpointReaderPtr = std::shared_ptr<const CheckpointReader>;

// The shape of a stored tensor, which must be full.
absl::StatusOr<Shape> StoredShape(const proto::TensorShapeProto& message);

// Fails for a file that says it needs a newer reader.
absl::Status CheckVersion(const proto::CheckpointVersion& version);
inline constexpr int32_t kCheckpointVersion = 1;

}  // namespace unified

#endif  // UNIFIED_API_SRC_FORMATS_CHECKPOINT_READER_H_
