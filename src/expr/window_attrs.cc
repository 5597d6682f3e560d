#include "expr/window_attrs.h"

#include <cstdint>
#include <utility>
#include <vector>

namespace unified {
namespace {

// Adds `count` times `filler` for the batch, and again for the channels.
std::vector<int64_t> WithOtherAxes(std::vector<int64_t> spatial, int count,
                                   int64_t filler, DataFormat format) {
  spatial.insert(format == kChannelsFirst ? spatial.begin() : spatial.end(),
                 count, filler);
  spatial.insert(spatial.begin(), count, filler);
  return spatial;
}

}  // namespace

std::vector<int64_t> PerAxis(const Spatial& spatial, int spatial_rank,
                             DataFormat format) {
  std::vector<int64_t> values = spatial.values;
  if (values.size() == 1) values.assign(spatial_rank, spatial.values[0]);
  return WithOtherAxes(std::move(values), 1, 1, format);
}

void SetPaddingAndFormat(RawOp& op, const Padding& padding, int spatial_rank,
                         DataFormat format) {
  if (format == kChannelsFirst) {
    op.Attr("data_format", spatial_rank == 3 ? "NCDHW" : "NCHW");
  }
  if (padding.rule != PaddingRule::kExplicit) {
    op.Attr("padding", padding.rule == kSame ? "SAME" : "VALID");
    return;
  }
  std::vector<int64_t> amounts;
  for (const auto& [before, after] : padding.amounts) {
    amounts.insert(amounts.end(), {before, after});
  }
  op.Attr("padding", "EXPLICIT")
      .Attr("explicit_paddings",
            WithOtherAxes(std::move(amounts), 2, 0, format));
}

}  // namespace unified
