// Elements become unsigned keys that ascend as the elements descend. A row's
// candidates gather in a buffer, which is cut back to the best k whenever it is
// full; the last of those is then the bar that later elements must pass. So a
// row takes linear time plus the sorting of k keys.

#include "devices/cpu/sort_kernel.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>
#include <type_traits>
#include <utility>

#include "core/dtypes.h"
#include "core/memory/host_memory.h"
#include "core/memory/memory_charge.h"
#include "core/status.h"
#include "devices/cpu/ranges.h"

namespace unified {
namespace {

struct Entry {
  friend bool operator<(const Entry& a, const Entry& b) {
    return a.key != b.key ? a.key < b.key : a.position < b.position;
  }

  uint64_t key;
  int64_t position;
};

template <typename Bits, int kFractionBits, bool kFlushes>
uint64_t FloatKey(Bits bits) {
  constexpr uint64_t kSign = uint64_t{1} << (8 * sizeof(Bits) - 1);
  constexpr uint64_t kLeastNormal = uint64_t{1} << kFractionBits;
  constexpr uint64_t kInfinity = kSign - kLeastNormal;
  const uint64_t magnitude = bits & (kSign - 1);
  if (magnitude > kInfinity) return 0;
  if (kFlushes && magnitude < kLeastNormal) return kSign;
  const uint64_t negative = -static_cast<uint64_t>((bits & kSign) != 0);
  return kSign - ((magnitude ^ negative) - negative);
}

// It fits in as many bytes as `T`. Denormals count as zero, as they do in
// comparisons; those of Half are normal as floats.
template <typename T>
uint64_t KeyOf(T x) {
  if constexpr (std::integral<T>) {
    return static_cast<uint64_t>(std::numeric_limits<T>::max()) -
           static_cast<uint64_t>(x);
  } else if constexpr (std::same_as<T, Half>) {
    return FloatKey<uint16_t, 10, false>(x.bits);
  } else if constexpr (std::same_as<T, BFloat16>) {
    return FloatKey<uint16_t, 7, true>(x.bits);
  } else {
    using Bits = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
    return FloatKey<Bits, std::numeric_limits<T>::digits - 1, true>(
        std::bit_cast<Bits>(x));
  }
}

// Elements are held against the bar this many at a time.
constexpr int64_t kBlock = 16;

template <typename T>
bool MayPass(const T* block, T bar) {
  if constexpr (std::is_arithmetic_v<T>) {
    int32_t below = 0;
    for (int64_t i = 0; i < kBlock; ++i) below += block[i] <= bar ? 1 : 0;
    return below != kBlock;
  } else {
    return true;
  }
}

// The best entries of a row so far, with room for `capacity`.
struct Candidates {
  void KeepBest(int64_t k) {
    std::nth_element(entries, entries + k - 1, entries + count);
    count = k;
  }

  Entry* entries;
  int64_t capacity;
  int64_t count = 0;
};

// Finds at least the `k` best of `n` elements. If all fit, they stay in order.
template <typename T>
void Collect(const void* data, int64_t n, int64_t k, Candidates& found) {
  const T* row = static_cast<const T*>(data);
  int64_t i = 0;
  for (; i < found.capacity; ++i) found.entries[i] = {KeyOf(row[i]), i};
  found.count = i;
  while (i < n) {
    found.KeepBest(k);
    const Entry bar = found.entries[k - 1];
    int64_t count = k;
    while (i < n && count + kBlock <= found.capacity) {
      const int64_t end = std::min(n, i + kBlock);
      if (end - i == kBlock && !MayPass(row + i, row[bar.position])) i = end;
      for (; i < end; ++i) {
        const uint64_t key = KeyOf(row[i]);
        found.entries[count] = {key, i};
        count += key < bar.key ? 1 : 0;
      }
    }
    found.count = count;
  }
}

template <typename T>
void Write(const void* row, const Entry* entries, int64_t k, void* values,
           int64_t* positions) {
  for (int64_t i = 0; i < k; ++i) {
    positions[i] = entries[i].position;
    static_cast<T*>(values)[i] = static_cast<const T*>(row)[positions[i]];
  }
}

// Sorts stably by the low `bytes` of the keys. Returns `entries` or `spare`,
// whichever holds the result.
Entry* RadixSort(Entry* entries, Entry* spare, int64_t count, int64_t bytes) {
  for (int64_t shift = 0; shift < 8 * bytes; shift += 8) {
    const auto digit = [shift](const Entry& entry) {
      return static_cast<uint8_t>(entry.key >> shift);
    };
    std::array<int64_t, 256> next = {};
    for (int64_t i = 0; i < count; ++i) ++next[digit(entries[i])];
    if (next[digit(entries[0])] == count) continue;
    int64_t start = 0;
    for (int64_t& place : next) start += std::exchange(place, start);
    for (int64_t i = 0; i < count; ++i) {
      spare[next[digit(entries[i])]++] = entries[i];
    }
    std::swap(entries, spare);
  }
  return entries;
}

class SortKernel final : public Kernel {
 public:
  template <typename T>
  SortKernel(std::type_identity<T> /*element*/, const Step& step)
      : collect_(Collect<T>),
        write_(Write<T>),
        element_size_(sizeof(T)),
        rows_(step.inputs[0].dims[0]),
        n_(step.inputs[0].dims[1]),
        k_(step.outputs[0].dims[1]),
        sorts_all_(n_ >= kLeastRadixLength && k_ >= n_ / 8),
        capacity_(sorts_all_ ? n_ : std::min(n_, 2 * (k_ + kBlock))) {}

  absl::Status Run(Device& device, void* const* operands) const override {
    std::atomic<bool> has_memory = true;
    ForEachRange(device, rows_, n_ * element_size_ + k_ * kBytesPerSortedKey,
                 [&](int64_t begin, int64_t end) {
                   if (!SortRows(operands, begin, end)) has_memory = false;
                 });
    if (has_memory) return absl::OkStatus();
    return NoMemoryFor(Cat("sorting ", n_, " elements"), BlockBytes());
  }

 private:
  static constexpr int64_t kLeastRadixLength = 128;
  // The memory traffic that takes about as long as sorting one key.
  static constexpr int64_t kBytesPerSortedKey = 128;

  size_t BlockBytes() const {
    return (sorts_all_ ? 2 : 1) * capacity_ * sizeof(Entry);
  }

  bool SortRows(void* const* operands, int64_t begin, int64_t end) const {
    const HostBlock block(BlockBytes());
    if (block.data() == nullptr) return false;
    for (int64_t i = begin; i < end; ++i) {
      const void* row =
          static_cast<const std::byte*>(operands[0]) + i * n_ * element_size_;
      Candidates found{static_cast<Entry*>(block.data()), capacity_};
      collect_(row, n_, k_, found);
      write_(row, Order(found), k_,
             static_cast<std::byte*>(operands[1]) + i * k_ * element_size_,
             static_cast<int64_t*>(operands[2]) + i * k_);
    }
    return true;
  }

  const Entry* Order(Candidates& found) const {
    if (sorts_all_) {
      return RadixSort(found.entries, found.entries + n_, n_, element_size_);
    }
    if (found.count > k_) found.KeepBest(k_);
    std::sort(found.entries, found.entries + k_);
    return found.entries;
  }

  decltype(&Collect<float>) collect_;
  decltype(&Write<float>) write_;
  int64_t element_size_;
  int64_t rows_;
  int64_t n_;
  int64_t k_;
  bool sorts_all_;
  int64_t capacity_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Kernel>> CompileSort(const Step& step) {
  const DType dtype = step.inputs[0].dtype;
  std::unique_ptr<Kernel> kernel;
  VisitDType(dtype, [&]<typename T>(std::type_identity<T> element) {
    if constexpr (IsInteger(kDTypeOf<T>) || IsFloating(kDTypeOf<T>)) {
      kernel = std::make_unique<SortKernel>(element, step);
    }
  });
  if (kernel == nullptr) return Internal("Sort cannot order ", dtype);
  return kernel;
}

}  // namespace unified
