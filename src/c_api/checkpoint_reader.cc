// TF_CheckpointReader.

#include <algorithm>
#include <utility>

#include "c_api/status.h"
#include "c_api/tensor.h"
#include "tensorflow/c/c_api_experimental.h"
#include "unified_api/checkpoint.h"

struct TF_CheckpointReader {
  unified::Checkpoint checkpoint;
};

namespace unified::c_api {
namespace {

const Spec* Find(const TF_CheckpointReader* reader, const char* name) {
  if (reader == nullptr || name == nullptr) return nullptr;
  return reader->checkpoint.Find(name);
}

}  // namespace

extern "C" {

TF_CheckpointReader* TF_NewCheckpointReader(const char* filename,
                                            TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_CheckpointReader*> {
    UNIFIED_REQUIRE_NON_NULL(filename);
    UNIFIED_ASSIGN_OR_RETURN(Checkpoint checkpoint, Checkpoint::Open(filename));
    return new TF_CheckpointReader{std::move(checkpoint)};
  });
}

void TF_DeleteCheckpointReader(TF_CheckpointReader* reader) { delete reader; }

int TF_CheckpointReaderSize(TF_CheckpointReader* reader) {
  if (reader == nullptr) return 0;
  return static_cast<int>(reader->checkpoint.tensors().size());
}

const char* TF_CheckpointReaderGetVariable(TF_CheckpointReader* reader,
                                           int index) {
  if (index < 0 || index >= TF_CheckpointReaderSize(reader)) return nullptr;
  return reader->checkpoint.tensors()[index].name.c_str();
}

int TF_CheckpointReaderHasTensor(TF_CheckpointReader* reader,
                                 const char* name) {
  return Find(reader, name) != nullptr;
}

TF_DataType TF_CheckpointReaderGetVariableDataType(TF_CheckpointReader* reader,
                                                   const char* name) {
  const Spec* tensor = Find(reader, name);
  return FromDType(tensor == nullptr ? DType::kInvalid : tensor->dtype);
}

int TF_CheckpointReaderGetVariableNumDims(TF_CheckpointReader* reader,
                                          const char* name) {
  const Spec* tensor = Find(reader, name);
  return tensor == nullptr ? -1 : tensor->shape.rank();
}

void TF_CheckpointReaderGetVariableShape(TF_CheckpointReader* reader,
                                         const char* name, int64_t* dims,
                                         int num_dims, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(reader, name);
    const Spec* tensor = Find(reader, name);
    if (tensor == nullptr) return reader->checkpoint.Read(name).status();
    UNIFIED_REQUIRE_ARRAY(dims, num_dims);
    if (num_dims != tensor->shape.rank()) {
      return InvalidArgument(Quoted(name), " has the shape ", tensor->shape,
                             ", but num_dims is ", num_dims);
    }
    std::ranges::copy(tensor->shape.dims(), dims);
    return absl::OkStatus();
  });
}

TF_Tensor* TF_CheckpointReaderGetTensor(TF_CheckpointReader* reader,
                                        const char* name, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<TF_Tensor*> {
    UNIFIED_REQUIRE_NON_NULL(reader, name);
    UNIFIED_ASSIGN_OR_RETURN(Array value, reader->checkpoint.Read(name));
    return NewTensor(std::move(value));
  });
}

}  // extern "C"
}  // namespace unified::c_api
