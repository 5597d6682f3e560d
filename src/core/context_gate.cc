#include "core/context_gate.h"

#include <memory>
#include <mutex>
#include <set>
#include <thread>

#include "core/status.h"

namespace unified {

class ContextGate::Visit {
 public:
  // Needs the gate's lock.
  Visit(ContextGate& gate, std::thread::id worker)
      : gate_(gate.shared_from_this()), entry_(gate.workers_.insert(worker)) {}
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;
  ~Visit() {
    const std::lock_guard lock(gate_->mutex_);
    gate_->workers_.erase(entry_);
    gate_->left_.notify_all();
  }

 private:
  const std::shared_ptr<ContextGate> gate_;
  const std::multiset<std::thread::id>::iterator entry_;
};

absl::StatusOr<ContextGate::Pass> ContextGate::Enter(std::thread::id worker) {
  const std::lock_guard lock(mutex_);
  if (is_closed_) {
    return FailedPrecondition("the context for this work has been destroyed");
  }
  return Pass(std::make_shared<Visit>(*this, worker));
}

void ContextGate::Close() {
  std::unique_lock lock(mutex_);
  is_closed_ = true;
  left_.wait(lock, [this] {
    return workers_.size() == workers_.count(std::this_thread::get_id());
  });
}

}  // namespace unified
