// TF_Tensor, and the serialized messages that other calls take.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "tests/fuzz/c_api/choices.h"
#include "tests/fuzz/c_api/world.h"
#include "unified/proto/graph.pb.h"

namespace unified::fuzz {
namespace {

constexpr size_t kMostBytes = 256;

// The bytes that the shape needs, unless `choice` asks for another number.
size_t LengthFor(TF_DataType dtype, TF_Shape shape, uint8_t choice) {
  if (choice >= 192) return choice - 192;
  size_t length =
      dtype == TF_STRING ? sizeof(TF_TString) : TF_DataTypeSize(dtype);
  for (int axis = 0; shape.dim_sizes != nullptr && axis < shape.num_dims;
       ++axis) {
    length *= static_cast<size_t>(shape.dim_sizes[axis]);
  }
  return std::min(length, kMostBytes);
}

template <typename T>
void FillWith(TF_Tensor* tensor, uint8_t first) {
  for (size_t i = 0; i < TF_TensorByteSize(tensor) / sizeof(T); ++i) {
    const auto item = static_cast<T>(NumberOf(static_cast<uint8_t>(first + i)));
    std::memcpy(static_cast<char*>(TF_TensorData(tensor)) + i * sizeof(T),
                &item, sizeof(T));
  }
}

// dtype, shape, first element, length.
void Value(World& w, const Arguments& a) {
  const TF_DataType dtype = DTypeOf(a[0]);
  const TF_Shape shape = ShapeOf(a[1]);
  const size_t length = LengthFor(dtype, shape, a[3]);
  TF_Tensor* const tensor =
      TF_AllocateTensor(dtype, shape.dim_sizes, shape.num_dims, length);
  if (tensor == nullptr) return;
  if (dtype == TF_STRING) {
    auto* const cells = static_cast<TF_TString*>(TF_TensorData(tensor));
    const std::string text = a[2] < 128 ? NameOf(a[2]) : w.Message(a[2]);
    for (size_t i = 0; i < length / sizeof(TF_TString); ++i) {
      TF_StringCopy(&cells[i], text.data(), text.size());
    }
  } else {
    FillWith<uint8_t>(tensor, a[2]);
    if (dtype == TF_FLOAT) FillWith<float>(tensor, a[2]);
    if (dtype == TF_INT32) FillWith<int32_t>(tensor, a[2]);
    if (dtype == TF_INT64) FillWith<int64_t>(tensor, a[2]);
  }
  w.AddValue(tensor);
}

// The same, as a tensor of the unified API too.
void Constant(World& w, const Arguments& a) {
  Value(w, a);
  w.tensors.Add(w.Made(TFU_NewConstant(w.values[0], w.status())));
}

// dtype, shape, each byte, length, misalignment.
void BorrowedValue(World& w, const Arguments& a) {
  const TF_DataType dtype = DTypeOf(a[0]);
  const TF_Shape shape = ShapeOf(a[1]);
  const size_t length = LengthFor(dtype, shape, a[3]);
  const size_t offset = a[4] % 3;
  void* block = nullptr;
  if (posix_memalign(&block, 64, offset + length + 1) != 0) return;
  // Strings of the other three forms would point anywhere.
  std::memset(block, dtype == TF_STRING ? a[2] & ~1 : a[2],
              offset + length + 1);
  const auto release = [](void*, size_t, void* start) { std::free(start); };
  char* const data = static_cast<char*>(block) + offset;
  if (a[5] < 128) {
    return w.AddValue(TF_NewTensor(dtype, shape.dim_sizes, shape.num_dims, data,
                                   length, release, block));
  }
  w.AddHandle(w.Made(TFE_NewTensorHandleFromDeviceMemory(
      w.EagerContext(a[5]), DeviceOf(a[6]), dtype, shape.dim_sizes,
      shape.num_dims, data, length, release, block, w.status())));
}

void ScalarHandle(World& w, const Arguments& a) {
  std::vector<uint8_t> bytes(
      a[2] < 128 ? TF_DataTypeSize(DTypeOf(a[0])) : a[2] % 32, a[1]);
  w.AddHandle(w.Made(TFE_NewTensorHandleFromScalar(DTypeOf(a[0]), bytes.data(),
                                                   bytes.size(), w.status())));
}

void Reshape(World& w, const Arguments& a) {
  const TF_Shape shape = ShapeOf(a[1]);
  TF_SetShape(w.values[a[0]], shape.dim_sizes, shape.num_dims);
}

void Bitcast(World& w, const Arguments& a) {
  const TF_Shape shape = ShapeOf(a[3]);
  TF_TensorBitcastFrom(w.values[a[0]], DTypeOf(a[2]), w.values[a[1]],
                       shape.dim_sizes, shape.num_dims, w.status());
}

void InspectValue(World& w, const Arguments& a) {
  TF_Tensor* const tensor = w.values[a[0]];
  TF_Dim(tensor, IntOf(a[1]));
  TF_TensorElementCount(tensor);
  TF_TensorIsAligned(tensor);
  TF_TensorMaybeMove(tensor);
}

void DeleteValue(World& w, const Arguments& a) {
  TF_DeleteTensor(w.values.Take(a[0]));
}

// The tensor of an AttrValue, or else the whole message.
void ValueFromMessage(World& w, const Arguments& a) {
  std::string bytes = w.Message(a[0]);
  if (proto::AttrValue attr; attr.ParseFromString(bytes) && attr.has_tensor()) {
    bytes = attr.tensor().SerializeAsString();
  }
  const TF_Buffer buffer = {bytes.data(), bytes.size(), nullptr};
  TF_TensorFromProto(&buffer, w.values[a[1]], w.status());
}

// A count, and that many bytes.
void NewMessage(World& w, const Arguments& a) {
  w.messages.Add({a.begin() + 1, a.begin() + 1 + a[0] % a.size()});
}

// message, two bytes of position, new byte, way.
void ChangeMessage(World& w, const Arguments& a) {
  std::string bytes = w.messages[a[0]];
  if (bytes.empty()) return;
  const size_t at = (a[1] + 256 * size_t{a[2]}) % bytes.size();
  if (a[4] < 224) {
    bytes[at] = static_cast<char>(a[3]);
  } else if (a[4] < 240) {
    bytes.resize(at);
  } else if (bytes.size() < 4096) {
    // Parsers merge messages that follow each other.
    bytes += w.messages[a[3]];
  }
  w.messages.Add(bytes);
}

}  // namespace

std::vector<Call> ValueCalls() {
  return {
      {"Value", Value},
      {"Constant", Constant},
      {"BorrowedValue", BorrowedValue},
      {"ScalarHandle", ScalarHandle},
      {"Reshape", Reshape},
      {"Bitcast", Bitcast},
      {"InspectValue", InspectValue},
      {"DeleteValue", DeleteValue},
      {"ValueFromMessage", ValueFromMessage},
      {"NewMessage", NewMessage},
      {"ChangeMessage", ChangeMessage},
  };
}

}  // namespace unified::fuzz
