#include "exec/plan/packed_constants.h"

#include <cstdint>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "core/status.h"

namespace unified {

absl::StatusOr<std::shared_ptr<const Array>> PackedConstants::GetOrPack(
    const Array& constant, const View& view, int64_t layout,
    absl::FunctionRef<absl::StatusOr<Array>()> pack) {
  std::vector<int64_t> key = {reinterpret_cast<intptr_t>(constant.data()),
                              layout, static_cast<int64_t>(view.dtype),
                              view.offset};
  key.insert(key.end(), view.dims.begin(), view.dims.end());
  key.insert(key.end(), view.strides.begin(), view.strides.end());

  const std::lock_guard lock(mutex_);
  if (copies_.size() >= next_sweep_) {
    std::erase_if(copies_,
                  [](const auto& entry) { return entry.second.expired(); });
    next_sweep_ = 2 * copies_.size() + 16;
  }
  std::weak_ptr<const Array>& entry = copies_[std::move(key)];
  if (std::shared_ptr<const Array> copy = entry.lock()) return copy;

  UNIFIED_ASSIGN_OR_RETURN(Array packed, pack());
  // Holding the original keeps another constant from getting its address.
  const auto both =
      std::make_shared<std::pair<Array, Array>>(std::move(packed), constant);
  std::shared_ptr<const Array> copy(both, &both->first);
  entry = copy;
  return copy;
}

}  // namespace unified
