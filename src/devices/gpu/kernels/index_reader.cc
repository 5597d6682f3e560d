#include "devices/gpu/kernels/index_reader.h"

#include <cstddef>
#include <cstdint>
#include <string>
#include <tuple>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "core/memory/device_memory.h"
#include "core/program/index_error.h"
#include "core/status.h"

namespace unified::gpu {
namespace {

// A report holds 1 more than the position, and then an index this deep.
constexpr size_t kMostReportedDepth = std::tuple_size_v<Report> - 1;

constexpr const char* kIndexDefinitions = R"(
#define INDEX(tuple, axis) \
  (is_wide ? ((GLOBAL const i64*)indices)[(tuple) * DEPTH + axis] \
           : (i64)indices[(tuple) * DEPTH + axis])
#define FAILS_ALONG(tuple, axis) \
  (INDEX(tuple, axis) < 0 ? negative_fails \
                          : too_large_fails && INDEX(tuple, axis) >= bound##axis)
#define FAILS(tuple) (0$fails)
)";

constexpr const char* kReadAxis = R"({
  const i64 position = INDEX(tuple, $axis);
  is_inside &= (u64)position < (u64)bound$axis;
  if (is_inside) offset += (idx)position * (idx)stride$axis;
}
)";

// An index that fails is the first if none before it does. Looking back only as
// far as the next failure reads each index once in all, and needs neither
// atomics nor a second launch.
constexpr const char* kReport =
    R"(if (($reports) && !is_inside && FAILS(tuple)) {
  idx before = tuple - 1;
  while (before >= 0 && !FAILS(before)) --before;
  if (before < 0) {
    report[0] = (i64)tuple + 1;
    for (int i = 0; i < DEPTH; ++i) culprit[i] = INDEX(tuple, i);
  }
}
)";

// `spilled` holds the index if the report cannot.
absl::Status ExplainBadIndex(const Report& report, const Array& spilled,
                             const Dims& sizes) {
  const int64_t* index = &report[1];
  Array fetched;
  if (spilled.has_value()) {
    UNIFIED_ASSIGN_OR_RETURN(fetched, DeviceBuffer::Of(spilled)->Fetch());
    index = static_cast<const int64_t*>(fetched.data());
  }
  return IndexError({index, sizes.size()}, report[0] - 1, sizes);
}

}  // namespace

IndexReader::IndexReader(const Step& step, OutOfRange out_of_range)
    : sizes_(step.inputs[0].dims.begin() + 2, step.inputs[0].dims.end() - 1),
      reach_(step.inputs[1].num_elements()),
      is_wide_(step.inputs[1].dtype == kInt64),
      out_of_range_(out_of_range),
      origin_(step.origin) {}

std::string IndexReader::Read(absl::Span<const int64_t> strides,
                              const char* reports, LaunchSpec& spec) const {
  spec.source.buffers.insert(
      spec.source.buffers.end(),
      {{"const i32", "indices"}, {"i64", "report"}, {"i64", "culprit"}});
  const auto fails_unless = [this](OutOfRange skipping) {
    return can_fail() && out_of_range_ != skipping ? 1 : 0;
  };
  spec.AddInt("is_wide", is_wide_ ? 1 : 0);
  spec.AddInt("negative_fails", fails_unless(OutOfRange::kSkipNegative));
  spec.AddInt("too_large_fails", fails_unless(OutOfRange::kSkipTooLarge));
  std::string text = "int is_inside = 1;\nidx offset = 0;\n";
  std::string fails;
  for (size_t i = 0; i < sizes_.size(); ++i) {
    const std::string axis = std::to_string(i);
    spec.AddInt("bound" + axis, sizes_[i]);
    spec.AddInt("stride" + axis, strides[i]);
    text += absl::StrReplaceAll(kReadAxis, {{"$axis", axis}});
    absl::StrAppend(&fails, " || FAILS_ALONG(tuple, ", axis, ")");
  }
  absl::StrAppend(&spec.source.definitions, "#define DEPTH ", sizes_.size(),
                  absl::StrReplaceAll(kIndexDefinitions, {{"$fails", fails}}));
  return text + absl::StrReplaceAll(kReport, {{"$reports", reports}});
}

absl::StatusOr<IndexReader::Buffers> IndexReader::Begin(
    GpuDevice& device, const void* indices) const {
  Buffers buffers = {sizes_.empty() ? nullptr : indices, nullptr, nullptr};
  if (!can_fail()) return buffers;
  Array spilled;
  if (sizes_.size() > kMostReportedDepth) {
    UNIFIED_ASSIGN_OR_RETURN(spilled,
                             device.Scratch(sizes_.size() * sizeof(int64_t)));
  }
  UNIFIED_ASSIGN_OR_RETURN(buffers.report,
                           device.NewReport(origin_, [spilled, sizes = sizes_](
                                                         const Report& report) {
                             return ExplainBadIndex(report, spilled, sizes);
                           }));
  buffers.culprit = spilled.has_value()
                        ? GpuDevice::AddressOf(spilled)
                        : static_cast<int64_t*>(buffers.report) + 1;
  return buffers;
}

}  // namespace unified::gpu
