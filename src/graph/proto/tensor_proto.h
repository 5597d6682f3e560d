// Dtypes, shapes and arrays to and from their messages.

#ifndef UNIFIED_API_SRC_GRAPH_PROTO_TENSOR_PROTO_H_
#define UNIFIED_API_SRC_GRAPH_PROTO_TENSOR_PROTO_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "unified/proto/tensor.pb.h"
#include "unified_api/array.h"
#include "unified_api/dtype.h"
#include "unified_api/shape.h"

namespace unified {

// Every number is kept, whether or not it has a name.
inline DType DTypeFromProto(int dtype) { return static_cast<DType>(dtype); }
inline proto::DataType DTypeToProto(DType dtype) {
  return static_cast<proto::DataType>(dtype);
}

// Fails unless the shape passes CheckShape. The names of axes are dropped.
absl::StatusOr<Shape> ShapeFromProto(const proto::TensorShapeProto& message);
void ShapeToProto(const Shape& shape, proto::TensorShapeProto& message);

// Reads `tensor_content` or the dtype's own field, whose last value repeats.
// Gives Unimplemented for a dtype that arrays cannot hold, and InvalidArgument
// if the values do not fit the shape. What repeats takes no memory until it is
// read.
absl::StatusOr<Array> ArrayFromProto(const proto::TensorProto& message);
// The same with `content` in place of the message's `tensor_content`.
absl::StatusOr<Array> ArrayFromProto(const proto::TensorProto& message,
                                     std::string_view content);
// The size of that array, without the text of strings; 0 if there can be none.
int64_t ArrayBytes(const proto::TensorProto& message);
// Keeps every bit. Equal elements are written once.
void ArrayToProto(const Array& array, proto::TensorProto& message);
// A lower bound on what that writes.
size_t LeastWrittenBytes(const Array& array);
// Writes only the elements, each one in the dtype's own field.
void ElementsToField(const Array& array, proto::TensorProto& message);

}  // namespace unified

#endif  // UNIFIED_API_SRC_GRAPH_PROTO_TENSOR_PROTO_H_
