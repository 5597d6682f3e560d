// An eager branch or loop while it runs. The tensors that ops make inside it
// are marked, so that using one afterwards fails as it would in a trace.

#ifndef UNIFIED_API_SRC_CORE_EAGER_REGION_H_
#define UNIFIED_API_SRC_CORE_EAGER_REGION_H_

#include <atomic>
#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "unified_api/abstract_tensor_handle.h"
#include "unified_api/source_location.h"

namespace unified {

// The innermost region of its thread while it lives.
class EagerRegion {
 public:
  struct Token {
    // "a loop", "a branch".
    std::string_view kind;
    std::atomic<bool> is_open = true;
  };

  // While it lives, the thread is in no region.
  class Pause {
   public:
    Pause();
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause();

   private:
    EagerRegion* paused_;
  };

  // `kind` must be a literal.
  explicit EagerRegion(std::string_view kind);
  EagerRegion(const EagerRegion&) = delete;
  EagerRegion& operator=(const EagerRegion&) = delete;
  ~EagerRegion();

  // A handle to `array` that belongs to this thread's innermost region, if any.
  static Handle NewTensor(Array&& array, SourceLocation location);

  // Fails if the region that `tensor` belongs to has ended.
  static absl::Status CheckUsable(const EagerTensor& tensor) {
    return tensor.origin_ == nullptr && tensor.array().has_value()
               ? absl::OkStatus()
               : CheckInFull(tensor);
  }

 private:
  static absl::Status CheckInFull(const EagerTensor& tensor);

  std::shared_ptr<Token> token_;
  EagerRegion* outer_;
};

struct EagerTensor::Origin {
  std::shared_ptr<const EagerRegion::Token> region;
  SourceLocation location;
};

}  // namespace unified

#endif  // UNIFIED_API_SRC_CORE_EAGER_REGION_H_
