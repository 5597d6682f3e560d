#include "c_api/custom_ops/shape_function.h"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <utility>

#include "absl/functional/function_ref.h"
#include "c_api/status.h"
#include "c_api/tensor.h"
#include "core/shapes.h"
#include "custom/kernel_run.h"
#include "unified_api/error.h"

struct TF_ShapeInferenceContext {
  unified::ShapeCall& call;
};

struct TF_ShapeHandle {
  unified::Shape shape = unified::Shape::Unknown();
};

struct TF_DimensionHandle {
  int64_t size = unified::kAny;
};

namespace unified::c_api {
namespace {

// Unlike a kernel's functions, these give InvalidArgument for a bad index.
absl::Status CheckIndex(int i, int count, std::string_view noun) {
  const absl::Status status = CheckPosition(i, count, noun);
  return status.ok() ? status : InvalidArgument(status.message());
}

// The body of a function that gives a shape from that of `handle`.
void Derive(const TF_ShapeHandle* handle, TF_ShapeHandle* result,
            TF_Status* status,
            absl::FunctionRef<absl::StatusOr<Shape>(const Shape&)> derive) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(handle, result);
    const absl::StatusOr<Shape> shape = derive(handle->shape);
    result->shape = shape.value_or(Shape::Unknown());
    return shape.status();
  });
}

absl::StatusOr<Shape> IfRankFits(const Shape& shape, bool fits,
                                 std::string_view relation, int64_t rank) {
  if (fits || !shape.has_rank()) return shape;
  return InvalidArgument("the shape ", shape, " must have a rank of ", relation,
                         rank);
}

absl::StatusOr<Shape> Subshape(const Shape& shape, int64_t start, int64_t end) {
  if (!shape.has_rank()) return shape;
  const int64_t rank = shape.rank();
  const int64_t first = start < 0 ? start + rank : std::min(start, rank);
  const int64_t last = end < 0 ? end + rank : std::min(end, rank);
  if (first < 0 || first > last) {
    return InvalidArgument("the shape ", shape, " has no axes from ", start,
                           " to ", end);
  }
  return Shape(absl::MakeConstSpan(shape.dims()).subspan(first, last - first));
}

}  // namespace

std::function<void(ShapeCall&)> ShapeRuleOf(
    void (*function)(TF_ShapeInferenceContext*, TF_Status*)) noexcept {
  if (function == nullptr) return nullptr;
  return [function](ShapeCall& call) {
    TF_ShapeInferenceContext context{call};
    TF_Status status;
    function(&context, &status);
    OrThrow(ReportedStatus(&status));
  };
}

extern "C" {

int64_t TF_ShapeInferenceContextNumInputs(TF_ShapeInferenceContext* ctx) {
  return ctx == nullptr ? 0 : ctx->call.num_inputs();
}

void TF_ShapeInferenceContextGetInput(TF_ShapeInferenceContext* ctx, int i,
                                      TF_ShapeHandle* handle,
                                      TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(ctx, handle);
    UNIFIED_RETURN_IF_ERROR(CheckIndex(i, ctx->call.num_inputs(), "input"));
    handle->shape = ctx->call.input(i);
    return absl::OkStatus();
  });
}

void TF_ShapeInferenceContextSetOutput(TF_ShapeInferenceContext* ctx, int i,
                                       TF_ShapeHandle* handle,
                                       TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(ctx, handle);
    UNIFIED_RETURN_IF_ERROR(CheckIndex(i, ctx->call.num_outputs(), "output"));
    ctx->call.set_output(i, handle->shape);
    return absl::OkStatus();
  });
}

void TF_ShapeInferenceContextSetUnknownShape(TF_ShapeInferenceContext* ctx,
                                             TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(ctx);
    for (int i = 0; i < ctx->call.num_outputs(); ++i) {
      ctx->call.set_output(i, Shape::Unknown());
    }
    return absl::OkStatus();
  });
}

void TF_ShapeInferenceContext_GetAttrType(TF_ShapeInferenceContext* ctx,
                                          const char* attr_name,
                                          TF_DataType* val, TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(ctx, attr_name, val);
    return Try([&] { *val = FromDType(ctx->call.attr<DType>(attr_name)); });
  });
}

TF_ShapeHandle* TF_NewShapeHandle() { return NewOrNull<TF_ShapeHandle>(); }

TF_ShapeHandle* TF_ShapeInferenceContextScalar(
    TF_ShapeInferenceContext* /*ctx*/) {
  return NewOrNull<TF_ShapeHandle>(Shape());
}

TF_ShapeHandle* TF_ShapeInferenceContextVectorFromSize(
    TF_ShapeInferenceContext* /*ctx*/, size_t size) {
  return NewOrNull<TF_ShapeHandle>(Shape{static_cast<int64_t>(size)});
}

void TF_DeleteShapeHandle(TF_ShapeHandle* handle) { delete handle; }

int64_t TF_ShapeInferenceContextRank(TF_ShapeInferenceContext* /*ctx*/,
                                     TF_ShapeHandle* handle) {
  return handle == nullptr ? -1 : handle->shape.rank();
}

int TF_ShapeInferenceContextRankKnown(TF_ShapeInferenceContext* ctx,
                                      TF_ShapeHandle* handle) {
  return TF_ShapeInferenceContextRank(ctx, handle) >= 0 ? 1 : 0;
}

void TF_ShapeInferenceContextWithRank(TF_ShapeInferenceContext* /*ctx*/,
                                      TF_ShapeHandle* handle, int64_t rank,
                                      TF_ShapeHandle* result,
                                      TF_Status* status) {
  const auto derive = [&](const Shape& shape) -> absl::StatusOr<Shape> {
    if (rank < 0 || rank > kMaxRank) {
      return InvalidArgument("a rank is from 0 to ", kMaxRank, ", not ", rank);
    }
    if (!shape.has_rank()) return Shape::OfRank(static_cast<int>(rank));
    return IfRankFits(shape, shape.rank() == rank, "", rank);
  };
  Derive(handle, result, status, derive);
}

void TF_ShapeInferenceContextWithRankAtLeast(TF_ShapeInferenceContext* /*ctx*/,
                                             TF_ShapeHandle* handle,
                                             int64_t rank,
                                             TF_ShapeHandle* result,
                                             TF_Status* status) {
  Derive(handle, result, status, [&](const Shape& shape) {
    return IfRankFits(shape, shape.rank() >= rank, "at least ", rank);
  });
}

void TF_ShapeInferenceContextWithRankAtMost(TF_ShapeInferenceContext* /*ctx*/,
                                            TF_ShapeHandle* handle,
                                            int64_t rank,
                                            TF_ShapeHandle* result,
                                            TF_Status* status) {
  Derive(handle, result, status, [&](const Shape& shape) {
    return IfRankFits(shape, shape.rank() <= rank, "at most ", rank);
  });
}

void TF_ShapeInferenceContextSubshape(TF_ShapeInferenceContext* /*ctx*/,
                                      TF_ShapeHandle* shape_handle,
                                      int64_t start, int64_t end,
                                      TF_ShapeHandle* result,
                                      TF_Status* status) {
  Derive(shape_handle, result, status,
         [&](const Shape& shape) { return Subshape(shape, start, end); });
}

void TF_ShapeInferenceContextConcatenateShapes(
    TF_ShapeInferenceContext* /*ctx*/, TF_ShapeHandle* first,
    TF_ShapeHandle* second, TF_ShapeHandle* result, TF_Status* status) {
  const auto derive = [&](const Shape& shape) -> absl::StatusOr<Shape> {
    UNIFIED_REQUIRE_NON_NULL(second);
    if (!shape.has_rank() || !second->shape.has_rank()) return Shape::Unknown();
    Dims dims = shape.dims();
    for (const int64_t size : second->shape.dims()) dims.push_back(size);
    return Shape(std::move(dims));
  };
  Derive(first, result, status, derive);
}

TF_DimensionHandle* TF_NewDimensionHandle() {
  return NewOrNull<TF_DimensionHandle>();
}

void TF_DeleteDimensionHandle(TF_DimensionHandle* handle) { delete handle; }

void TF_ShapeInferenceContextDim(TF_ShapeInferenceContext* ctx,
                                 TF_ShapeHandle* shape_handle, int64_t i,
                                 TF_DimensionHandle* result) {
  if (result == nullptr) return;
  const int64_t rank = TF_ShapeInferenceContextRank(ctx, shape_handle);
  result->size = i >= -rank && i < rank
                     ? shape_handle->shape.dims()[i < 0 ? i + rank : i]
                     : kAny;
}

int64_t TF_DimensionHandleValue(TF_DimensionHandle* dim_handle) {
  return dim_handle == nullptr ? kAny : dim_handle->size;
}

int TF_DimensionHandleValueKnown(TF_DimensionHandle* dim_handle) {
  return TF_DimensionHandleValue(dim_handle) != kAny ? 1 : 0;
}

}  // extern "C"
}  // namespace unified::c_api
