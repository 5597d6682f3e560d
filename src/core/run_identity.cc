#include "core/run_identity.h"

#include <atomic>
#include <cstdint>

namespace unified {
namespace {

// Few steps are asked for their number, so they draw one only then.
constexpr int64_t kNotDrawn = -1;

constinit thread_local int64_t step_id = 0;
constinit std::atomic<int64_t> last_step_id = 0;

}  // namespace

StepScope::StepScope() {
  if (step_id != 0) return;
  step_id = kNotDrawn;
  id_to_end_ = &step_id;
}

StepScope::~StepScope() {
  if (id_to_end_ != nullptr) *id_to_end_ = 0;
}

int64_t StepScope::CurrentId() {
  if (step_id == kNotDrawn) step_id = ++last_step_id;
  return step_id;
}

}  // namespace unified
