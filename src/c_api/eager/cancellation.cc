// TFE_CancellationManager: a Cancellation, with callbacks by number.

#include "unified_api/cancellation.h"

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <thread>

#include "c_api/eager/op.h"
#include "c_api/status.h"
#include "tensorflow/c/eager/tfe_cancellation.h"

struct TFE_CancellationManager {
  enum class Stage : uint8_t { kIdle, kCancelling, kCancelled };

  unified::Cancellation cancellation;
  std::atomic<TFE_CancellationToken> next_token = 0;

  std::mutex mutex;
  Stage stage = Stage::kIdle;
  // These change only while it is idle.
  std::map<TFE_CancellationToken, TFE_CancelCallback> callbacks;
  std::thread::id canceller;
  std::condition_variable cancelled;
  // Whether a callback has deleted it, which leaves that to its canceller.
  bool is_abandoned = false;
};

namespace unified::c_api {
namespace {

using Stage = TFE_CancellationManager::Stage;

bool IsAt(TFE_CancellationManager* manager, Stage stage) {
  if (manager == nullptr) return false;
  const std::lock_guard lock(manager->mutex);
  return manager->stage == stage;
}

// A callback would wait for itself.
void AwaitCallbacks(TFE_CancellationManager& manager) {
  std::unique_lock lock(manager.mutex);
  if (manager.canceller == std::this_thread::get_id()) return;
  manager.cancelled.wait(lock,
                         [&] { return manager.stage == Stage::kCancelled; });
}

// False unless this thread is in one of its callbacks.
bool LeaveToCanceller(TFE_CancellationManager& manager) {
  const std::lock_guard lock(manager.mutex);
  if (manager.stage != Stage::kCancelling ||
      manager.canceller != std::this_thread::get_id()) {
    return false;
  }
  manager.is_abandoned = true;
  return true;
}

}  // namespace

extern "C" {

TFE_CancellationManager* TFE_NewCancellationManager() {
  return NewOrNull<TFE_CancellationManager>();
}

void TFE_DeleteCancellationManager(TFE_CancellationManager* manager) {
  if (manager == nullptr || LeaveToCanceller(*manager)) return;
  TFE_CancellationManagerStartCancel(manager);
  // An op may have stopped, and so have led here, before its canceller is done.
  AwaitCallbacks(*manager);
  delete manager;
}

void TFE_OpSetCancellationManager(TFE_Op* op, TFE_CancellationManager* manager,
                                  TF_Status* status) {
  Guard(status, [&]() -> absl::Status {
    UNIFIED_REQUIRE_NON_NULL(op);
    op->cancellation.reset();
    if (manager != nullptr) op->cancellation = manager->cancellation;
    return absl::OkStatus();
  });
}

void TFE_CancellationManagerStartCancel(TFE_CancellationManager* manager) {
  if (manager == nullptr) return;
  std::unique_lock lock(manager->mutex);
  if (manager->stage != Stage::kIdle) return;
  manager->stage = Stage::kCancelling;
  manager->canceller = std::this_thread::get_id();
  lock.unlock();
  Guard(nullptr, [&] {
    manager->cancellation.Cancel();
    for (const auto& [token, entry] : manager->callbacks) {
      entry.callback(entry.context);
    }
    return absl::OkStatus();
  });
  lock.lock();
  manager->stage = Stage::kCancelled;
  manager->cancelled.notify_all();
  if (!manager->is_abandoned) return;
  lock.unlock();
  delete manager;
}

bool TFE_CancellationManagerIsCancelling(TFE_CancellationManager* manager) {
  return IsAt(manager, Stage::kCancelling);
}

bool TFE_CancellationManagerIsCancelled(TFE_CancellationManager* manager) {
  return IsAt(manager, Stage::kCancelled);
}

TFE_CancellationToken TFE_CancellationManagerGetToken(
    TFE_CancellationManager* manager) {
  return manager != nullptr ? manager->next_token++ : -1;
}

bool TFE_CancellationManagerRegisterCallback(TFE_CancellationManager* manager,
                                             TFE_CancellationToken token,
                                             const TFE_CancelCallback* callback,
                                             const char* /*name*/) {
  return Guard(nullptr, [&]() -> absl::StatusOr<bool> {
    UNIFIED_REQUIRE_NON_NULL(manager, callback);
    UNIFIED_REQUIRE_NON_NULL(callback->callback);
    const std::lock_guard lock(manager->mutex);
    if (manager->stage != Stage::kIdle) return false;
    manager->callbacks[token] = *callback;
    return true;
  });
}

bool TFE_CancellationManagerTryDeregisterCallback(
    TFE_CancellationManager* manager, TFE_CancellationToken token) {
  if (manager == nullptr) return false;
  const std::lock_guard lock(manager->mutex);
  if (manager->stage != Stage::kIdle) return false;
  manager->callbacks.erase(token);
  return true;
}

bool TFE_CancellationManagerDeregisterCallback(TFE_CancellationManager* manager,
                                               TFE_CancellationToken token) {
  if (TFE_CancellationManagerTryDeregisterCallback(manager, token)) return true;
  if (manager != nullptr) AwaitCallbacks(*manager);
  return false;
}

}  // extern "C"
}  // namespace unified::c_api
