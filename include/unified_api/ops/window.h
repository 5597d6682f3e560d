// How the windows of convolutions and pools are laid over an image.

#ifndef UNIFIED_API_OPS_WINDOW_H_
#define UNIFIED_API_OPS_WINDOW_H_

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

namespace unified {

// Whether images are [batch, spatial..., channels], which is faster, or
// [batch, channels, spatial...].
enum class DataFormat : uint8_t { kChannelsLast, kChannelsFirst };
inline constexpr DataFormat kChannelsLast = DataFormat::kChannelsLast;
inline constexpr DataFormat kChannelsFirst = DataFormat::kChannelsFirst;

// One number for all spatial axes, as in `2`, or one for each, as in `{2, 1}`.
struct Spatial {
  // NOLINTNEXTLINE(google-explicit-constructor)
  Spatial(int64_t all) : values{all} {}
  Spatial(std::initializer_list<int64_t> each) : values(each) {}

  std::vector<int64_t> values;
};

enum class PaddingRule : uint8_t { kValid, kSame, kExplicit };
// No padding: every window lies within the image.
inline constexpr PaddingRule kValid = PaddingRule::kValid;
// Enough for ceil(size / stride) windows; an odd amount has more at the end.
inline constexpr PaddingRule kSame = PaddingRule::kSame;

// kValid, kSame, or the amounts before and after each spatial axis, as in
// `{{1, 1}, {0, 2}}`.
struct Padding {
  // NOLINTNEXTLINE(google-explicit-constructor)
  Padding(PaddingRule rule) : rule(rule) {}
  Padding(std::initializer_list<std::pair<int64_t, int64_t>> amounts)
      : rule(PaddingRule::kExplicit), amounts(amounts) {}

  PaddingRule rule;
  std::vector<std::pair<int64_t, int64_t>> amounts;
};

}  // namespace unified

#endif  // UNIFIED_API_OPS_WINDOW_H_
