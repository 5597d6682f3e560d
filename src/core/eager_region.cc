#include "core/eager_region.h"

#include <utility>

#include "core/describe.h"
#include "core/status.h"

namespace unified {
namespace {

[[gnu::tls_model(
    "initial-exec")]] constinit thread_local EagerRegion* innermost = nullptr;

}  // namespace

EagerRegion::Pause::Pause() : paused_(std::exchange(innermost, nullptr)) {}

EagerRegion::Pause::~Pause() { innermost = paused_; }

EagerRegion::EagerRegion(std::string_view kind)
    : token_(std::make_shared<Token>()),
      outer_(std::exchange(innermost, this)) {
  token_->kind = kind;
}

EagerRegion::~EagerRegion() {
  token_->is_open = false;
  innermost = outer_;
}

Handle EagerRegion::NewTensor(Array&& array, SourceLocation location) {
  Ref<EagerTensor> tensor = MakeRef<EagerTensor>(std::move(array));
  if (const EagerRegion* region = innermost) {
    tensor->origin_ = std::make_shared<EagerTensor::Origin>(
        EagerTensor::Origin{region->token_, location});
  }
  return tensor;
}

absl::Status EagerRegion::CheckInFull(const EagerTensor& tensor) {
  if (!tensor.array().has_value()) {
    return InvalidArgument("the tensor has no value");
  }
  const EagerTensor::Origin* origin = tensor.origin_.get();
  if (origin == nullptr || origin->region->is_open) return absl::OkStatus();
  return FailedPrecondition(
      "the tensor made", DescribeLocation(origin->location), " belongs to ",
      origin->region->kind, " that has finished; return it from there instead");
}

}  // namespace unified
