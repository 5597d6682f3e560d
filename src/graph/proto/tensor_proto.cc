#include "graph/proto/tensor_proto.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "core/dtypes.h"
#include "core/memory/repeated_buffer.h"
#include "core/shapes.h"
#include "core/status.h"
#include "google/protobuf/io/coded_stream.h"

namespace unified {
namespace {

template <typename T>
constexpr bool kIsComplex = IsComplex(kDTypeOf<T>);
template <typename T>
constexpr bool kIsFloat16 = kDTypeOf<T> == kHalf || kDTypeOf<T> == kBFloat16;

// The field for elements of type `T`: to read and to write.
template <typename T>
constexpr auto FieldOf() {
  using P = proto::TensorProto;
#define UNIFIED_FIELD(name)                               \
  std::pair([](const P& p) -> auto& { return p.name(); }, \
            [](P& p) { return p.mutable_##name(); })
  // clang-format off
  if constexpr (kDTypeOf<T> == kFloat) return UNIFIED_FIELD(float_val);
  else if constexpr (kDTypeOf<T> == kDouble) return UNIFIED_FIELD(double_val);
  else if constexpr (kDTypeOf<T> == kInt64) return UNIFIED_FIELD(int64_val);
  else if constexpr (kDTypeOf<T> == kUInt32) return UNIFIED_FIELD(uint32_val);
  else if constexpr (kDTypeOf<T> == kUInt64) return UNIFIED_FIELD(uint64_val);
  else if constexpr (kDTypeOf<T> == kBool) return UNIFIED_FIELD(bool_val);
  else if constexpr (kDTypeOf<T> == kString) return UNIFIED_FIELD(string_val);
  else if constexpr (kDTypeOf<T> == kComplex64) return UNIFIED_FIELD(scomplex_val);
  else if constexpr (kDTypeOf<T> == kComplex128) return UNIFIED_FIELD(dcomplex_val);
  else if constexpr (kIsFloat16<T>) return UNIFIED_FIELD(half_val);
  else return UNIFIED_FIELD(int_val);
  // clang-format on
#undef UNIFIED_FIELD
}

// As in TensorFlow, values beyond the last element are ignored, and the last
// value repeats.
template <typename T>
absl::StatusOr<Array> ReadField(const proto::TensorProto& message,
                                Shape shape) {
  const auto& field = FieldOf<T>().first(message);
  const int given = static_cast<int>(std::min<int64_t>(
      field.size() / (kIsComplex<T> ? 2 : 1), shape.num_elements()));
  const bool repeats = given < shape.num_elements();
  UNIFIED_ASSIGN_OR_RETURN(
      Array head,
      Array::Allocate(kDTypeOf<T>,
                      repeats ? Shape({std::max(given, 1)}) : shape));
  const absl::Span<T> elements = head.mutable_values<T>();
  if (repeats) elements[0] = T{};
  for (int i = 0; i < given; ++i) {
    if constexpr (kIsComplex<T>) {
      elements[i] = T(field[2 * i], field[2 * i + 1]);
    } else if constexpr (kIsFloat16<T>) {
      elements[i] = T{static_cast<uint16_t>(field[i])};
    } else {
      elements[i] = static_cast<T>(field[i]);
    }
  }
  if (!repeats) return head;
  return RepeatedBuffer::NewArray(std::move(head), std::move(shape));
}

template <typename T>
void WriteToField(const T& element, proto::TensorProto& message) {
  auto* field = FieldOf<T>().second(message);
  if constexpr (kIsComplex<T>) {
    field->Add(element.real());
    field->Add(element.imag());
  } else if constexpr (kIsFloat16<T>) {
    field->Add(element.bits);
  } else {
    field->Add(T(element));
  }
}

// Whether a number is sure to keep its bits when written as decimal text.
template <typename T>
bool SurvivesText(const T& element) {
  if constexpr (kIsComplex<T>) {
    return SurvivesText(element.real()) && SurvivesText(element.imag());
  } else if constexpr (std::is_floating_point_v<T>) {
    return !std::isnan(element) &&
           std::abs(element) != std::numeric_limits<T>::max();
  } else {
    return true;
  }
}

template <typename T>
bool IsWrittenOnce(absl::Span<const T> numbers) {
  return !numbers.empty() && SurvivesText(numbers[0]) &&
         std::memcmp(static_cast<const void*>(numbers.data()),
                     static_cast<const void*>(numbers.data() + 1),
                     (numbers.size() - 1) * sizeof(T)) == 0;
}

template <typename T>
void WriteElements(absl::Span<const T> elements, proto::TensorProto& message) {
  if (elements.empty()) return;
  if constexpr (kDTypeOf<T> == kString) {
    for (const T& element : elements) WriteToField(element, message);
  } else if (IsWrittenOnce(elements)) {
    WriteToField(elements[0], message);
  } else {
    message.set_tensor_content(reinterpret_cast<const char*>(elements.data()),
                               elements.size() * sizeof(T));
  }
}

absl::Status NotStrings(std::string_view content, size_t count) {
  return InvalidArgument("the tensor's ", Count(content.size(), "byte"),
                         " of content are not ", Count(count, "string"));
}

// The lengths come first, as varints, and then all the bytes.
absl::Status ReadStringContent(std::string_view content,
                               absl::Span<std::string> elements) {
  google::protobuf::io::CodedInputStream in(
      reinterpret_cast<const uint8_t*>(content.data()),
      static_cast<int>(content.size()));
  std::vector<int> lengths(elements.size());
  bool fits = true;
  for (int& length : lengths) fits = fits && in.ReadVarintSizeAsInt(&length);
  for (size_t i = 0; fits && i < elements.size(); ++i) {
    fits = in.ReadString(&elements[i], lengths[i]);
  }
  if (fits && std::cmp_equal(in.CurrentPosition(), content.size())) {
    return absl::OkStatus();
  }
  return NotStrings(content, elements.size());
}

absl::StatusOr<Array> ReadContent(std::string_view content, DType dtype,
                                  Shape shape) {
  const auto count = static_cast<size_t>(shape.num_elements());
  if (dtype == kString && content.size() < count) {
    return NotStrings(content, count);
  }
  if (const size_t size = count * ElementSize(dtype);
      dtype != kString && content.size() != size) {
    return InvalidArgument("a ", dtype, shape, " tensor takes ",
                           Count(size, "byte"), ", but its content has ",
                           content.size());
  }
  UNIFIED_ASSIGN_OR_RETURN(Array array,
                           Array::Allocate(dtype, std::move(shape)));
  if (dtype == kString) {
    UNIFIED_RETURN_IF_ERROR(
        ReadStringContent(content, array.mutable_values<std::string>()));
  } else if (dtype == kBool) {
    // A bool with other bits than those of 0 and 1 is undefined in C++.
    std::ranges::transform(content, array.mutable_values<bool>().begin(),
                           [](char byte) { return byte != 0; });
  } else {
    std::memcpy(array.mutable_data(), content.data(), content.size());
  }
  return array;
}

// The shape of the array that `message` stands for, if there can be one.
absl::StatusOr<Shape> ArrayShape(const proto::TensorProto& message) {
  const DType dtype = DTypeFromProto(message.dtype());
  if (dtype == DType::kInvalid) {
    return InvalidArgument("the tensor has no dtype");
  }
  if (!VisitDType(dtype, [](auto) {})) {
    return Unimplemented("tensors of dtype ", dtype, " are not supported");
  }
  UNIFIED_ASSIGN_OR_RETURN(Shape shape, ShapeFromProto(message.tensor_shape()));
  if (!shape.is_full()) {
    return InvalidArgument("a tensor needs a full shape, but has ", shape);
  }
  return shape;
}

}  // namespace

absl::StatusOr<Shape> ShapeFromProto(const proto::TensorShapeProto& message) {
  if (message.unknown_rank()) {
    if (message.dim().empty()) return Shape::Unknown();
    return InvalidArgument("a shape of unknown rank cannot have sizes");
  }
  Dims dims;
  for (const auto& dim : message.dim()) dims.push_back(dim.size());
  Shape shape(std::move(dims));
  UNIFIED_RETURN_IF_ERROR(CheckShape(shape));
  return shape;
}

void ShapeToProto(const Shape& shape, proto::TensorShapeProto& message) {
  message.set_unknown_rank(!shape.has_rank());
  for (const int64_t size : shape.dims()) message.add_dim()->set_size(size);
}

int64_t ArrayBytes(const proto::TensorProto& message) {
  const absl::StatusOr<Shape> shape = ArrayShape(message);
  const int64_t count = shape.ok() ? shape->num_elements() : 0;
  return count *
         static_cast<int64_t>(ElementSize(DTypeFromProto(message.dtype())));
}

absl::StatusOr<Array> ArrayFromProto(const proto::TensorProto& message) {
  return ArrayFromProto(message, message.tensor_content());
}

absl::StatusOr<Array> ArrayFromProto(const proto::TensorProto& message,
                                     std::string_view content) {
  const DType dtype = DTypeFromProto(message.dtype());
  UNIFIED_ASSIGN_OR_RETURN(Shape shape, ArrayShape(message));
  if (!content.empty() && shape.num_elements() > 0) {
    return ReadContent(content, dtype, std::move(shape));
  }
  absl::StatusOr<Array> array;
  VisitDType(dtype, [&]<typename T>(std::type_identity<T>) {
    array = ReadField<T>(message, std::move(shape));
  });
  return array;
}

void ArrayToProto(const Array& array, proto::TensorProto& message) {
  message.set_dtype(DTypeToProto(array.dtype()));
  ShapeToProto(array.shape(), *message.mutable_tensor_shape());
  if (const RepeatedBuffer* unread = RepeatedBuffer::OfUnread(array)) {
    return ElementsToField(unread->head(), message);
  }
  VisitDType(array.dtype(), [&]<typename T>(std::type_identity<T>) {
    WriteElements(array.values<T>(), message);
  });
}

size_t LeastWrittenBytes(const Array& array) {
  if (const RepeatedBuffer* unread = RepeatedBuffer::OfUnread(array)) {
    return array.dtype() == kString ? LeastWrittenBytes(unread->head())
                                    : unread->head().num_elements();
  }
  size_t bytes = 0;
  VisitDType(array.dtype(), [&]<typename T>(std::type_identity<T>) {
    if constexpr (kDTypeOf<T> == kString) {
      for (const T& text : array.values<T>()) bytes += text.size() + 2;
    } else if (!IsWrittenOnce(array.values<T>())) {
      bytes = array.byte_size();
    }
  });
  return bytes;
}

void ElementsToField(const Array& array, proto::TensorProto& message) {
  VisitDType(array.dtype(), [&]<typename T>(std::type_identity<T>) {
    for (const T& element : array.values<T>()) WriteToField(element, message);
  });
}

}  // namespace unified
