// What the create function of a kernel may ask: its node's name and attributes.

#include <cstdint>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "c_api/attr_readers.h"
#include "c_api/custom_ops/kernel.h"
#include "c_api/status.h"

namespace unified::c_api {
namespace {

// TensorFlow's getters differ in the code that they give for a missing one.
constexpr auto kNoKernelAttr = absl::StatusCode::kNotFound;
constexpr auto kInvalidArgument = absl::StatusCode::kInvalidArgument;

// The body of a getter.
void ReadAnyKernelAttr(const TF_OpKernelConstruction* ctx,
                       const char* attr_name, absl::StatusCode if_missing,
                       TF_Status* status,
                       absl::FunctionRef<absl::Status(const AttrValue&)> read) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(ctx, attr_name);
    const AttrValue* value = ctx->node.attrs.Find(attr_name);
    if (value != nullptr) return read(*value);
    return MakeStatus(if_missing, {"node ", Quoted(ctx->node.name),
                                   " has no attribute ", Quoted(attr_name)});
  });
}

// The same for an attribute that must be a `T`.
template <typename T, typename Reader>
void ReadKernelAttr(const TF_OpKernelConstruction* ctx, const char* attr_name,
                    TF_Status* status, Reader read,
                    absl::StatusCode if_missing = kNoKernelAttr) {
  ReadAnyKernelAttr(ctx, attr_name, if_missing, status,
                    [&](const AttrValue& value) {
                      return ReadAs<T>(attr_name, value, read);
                    });
}

template <typename Out, typename T>
absl::Status CheckFits(const char* attr_name, T number) {
  if constexpr (std::is_same_v<Out, int32_t>) {
    if (!std::in_range<int32_t>(number)) {
      return InvalidArgument("attribute ", Quoted(attr_name), " holds ", number,
                             ", which does not fit in int32");
    }
  }
  return absl::OkStatus();
}

template <typename T, typename Out>
void GetKernelNumber(const TF_OpKernelConstruction* ctx, const char* attr_name,
                     Out* val, TF_Status* status) {
  ReadKernelAttr<T>(ctx, attr_name, status, [&](T number) -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(val);
    UNIFIED_RETURN_IF_ERROR(CheckFits<Out>(attr_name, number));
    *val = static_cast<Out>(number);
    return absl::OkStatus();
  });
}

template <typename T, typename Out>
void GetKernelNumbers(const TF_OpKernelConstruction* ctx, const char* attr_name,
                      Out* vals, int max_vals, TF_Status* status) {
  const auto read = [&](const std::vector<T>& items) -> absl::Status {
    for (const T item : items) {
      UNIFIED_RETURN_IF_ERROR(CheckFits<Out>(attr_name, item));
    }
    return CopyNumbers(items, vals, max_vals);
  };
  ReadKernelAttr<std::vector<T>>(ctx, attr_name, status, read,
                                 kInvalidArgument);
}

}  // namespace

extern "C" {

void TF_OpKernelConstruction_Failure(TF_OpKernelConstruction* ctx,
                                     TF_Status* status) {
  if (ctx == nullptr) return;
  GuardInto(ctx->failure, [&] { return ReportedStatus(status); });
}

TF_StringView TF_OpKernelConstruction_GetName(TF_OpKernelConstruction* ctx) {
  return ctx == nullptr ? ViewOf("") : ViewOf(ctx->node.name);
}

bool TF_OpKernelConstruction_HasAttr(TF_OpKernelConstruction* ctx,
                                     const char* attr_name, TF_Status* status) {
  return Guard(status, [&]() -> absl::StatusOr<bool> {
    UNIFIED_REQUIRE_NON_NULL(ctx, attr_name);
    return ctx->node.attrs.Find(attr_name) != nullptr;
  });
}

void TF_OpKernelConstruction_GetAttrSize(TF_OpKernelConstruction* ctx,
                                         const char* attr_name,
                                         int32_t* list_size,
                                         int32_t* total_size,
                                         TF_Status* status) {
  if (list_size != nullptr) *list_size = -1;
  if (total_size != nullptr) *total_size = -1;
  const auto read = [&](const AttrValue& value) -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(list_size, total_size);
    const int64_t total = value.list_size() == 0 ? -1 : TotalSize(value);
    UNIFIED_RETURN_IF_ERROR(CheckFits<int32_t>(attr_name, total));
    *list_size = static_cast<int32_t>(value.list_size());
    *total_size = static_cast<int32_t>(total);
    return absl::OkStatus();
  };
  ReadAnyKernelAttr(ctx, attr_name, kInvalidArgument, status, read);
}

void TF_OpKernelConstruction_GetAttrType(TF_OpKernelConstruction* ctx,
                                         const char* attr_name,
                                         TF_DataType* val, TF_Status* status) {
  GetKernelNumber<DType>(ctx, attr_name, val, status);
}

void TF_OpKernelConstruction_GetAttrTypeList(TF_OpKernelConstruction* ctx,
                                             const char* attr_name,
                                             TF_DataType* vals, int max_vals,
                                             TF_Status* status) {
  GetKernelNumbers<DType>(ctx, attr_name, vals, max_vals, status);
}

void TF_OpKernelConstruction_GetAttrInt32(TF_OpKernelConstruction* ctx,
                                          const char* attr_name, int32_t* val,
                                          TF_Status* status) {
  GetKernelNumber<int64_t>(ctx, attr_name, val, status);
}

void TF_OpKernelConstruction_GetAttrInt32List(TF_OpKernelConstruction* ctx,
                                              const char* attr_name,
                                              int32_t* vals, int max_vals,
                                              TF_Status* status) {
  GetKernelNumbers<int64_t>(ctx, attr_name, vals, max_vals, status);
}

void TF_OpKernelConstruction_GetAttrInt64(TF_OpKernelConstruction* ctx,
                                          const char* attr_name, int64_t* val,
                                          TF_Status* status) {
  GetKernelNumber<int64_t>(ctx, attr_name, val, status);
}

void TF_OpKernelConstruction_GetAttrInt64List(TF_OpKernelConstruction* ctx,
                                              const char* attr_name,
                                              int64_t* vals, int max_vals,
                                              TF_Status* status) {
  GetKernelNumbers<int64_t>(ctx, attr_name, vals, max_vals, status);
}

void TF_OpKernelConstruction_GetAttrFloat(TF_OpKernelConstruction* ctx,
                                          const char* attr_name, float* val,
                                          TF_Status* status) {
  GetKernelNumber<float>(ctx, attr_name, val, status);
}

void TF_OpKernelConstruction_GetAttrFloatList(TF_OpKernelConstruction* ctx,
                                              const char* attr_name,
                                              float* vals, int max_vals,
                                              TF_Status* status) {
  GetKernelNumbers<float>(ctx, attr_name, vals, max_vals, status);
}

void TF_OpKernelConstruction_GetAttrBool(TF_OpKernelConstruction* ctx,
                                         const char* attr_name, TF_Bool* val,
                                         TF_Status* status) {
  GetKernelNumber<bool>(ctx, attr_name, val, status);
}

void TF_OpKernelConstruction_GetAttrBoolList(TF_OpKernelConstruction* ctx,
                                             const char* attr_name,
                                             TF_Bool* vals, int max_vals,
                                             TF_Status* status) {
  GetKernelNumbers<bool>(ctx, attr_name, vals, max_vals, status);
}

void TF_OpKernelConstruction_GetAttrString(TF_OpKernelConstruction* ctx,
                                           const char* attr_name, char* val,
                                           size_t max_length,
                                           TF_Status* status) {
  ReadKernelAttr<std::string>(ctx, attr_name, status,
                              [&](const std::string& text) {
                                return CopyString(text, val, max_length);
                              });
}

void TF_OpKernelConstruction_GetAttrStringList(TF_OpKernelConstruction* ctx,
                                               const char* attr_name,
                                               char** values, size_t* lengths,
                                               int max_values, void* storage,
                                               size_t storage_size,
                                               TF_Status* status) {
  const auto read = [&](const std::vector<std::string>& texts) {
    return CopyStrings(texts, values, lengths, max_values, storage,
                       storage_size);
  };
  ReadKernelAttr<std::vector<std::string>>(ctx, attr_name, status, read);
}

void TF_OpKernelConstruction_GetAttrTensor(TF_OpKernelConstruction* ctx,
                                           const char* attr_name,
                                           TF_Tensor** val, TF_Status* status) {
  if (val != nullptr) *val = nullptr;
  ReadKernelAttr<Array>(ctx, attr_name, status,
                        [&](const Array& array) -> absl::Status {
                          UNIFIED_REQUIRE_NON_NULL(val);
                          UNIFIED_ASSIGN_OR_RETURN(*val, NewTensorCopy(array));
                          return absl::OkStatus();
                        });
}

void TF_OpKernelConstruction_GetAttrTensorList(TF_OpKernelConstruction* ctx,
                                               const char* attr_name,
                                               TF_Tensor** vals, int max_values,
                                               TF_Status* status) {
  const auto read = [&](const std::vector<Array>& arrays) {
    return MakeObjects(arrays, vals, max_values, NewTensorCopy,
                       TF_DeleteTensor);
  };
  ReadKernelAttr<std::vector<Array>>(ctx, attr_name, status, read);
}

}  // extern "C"
}  // namespace unified::c_api
