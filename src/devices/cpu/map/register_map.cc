#include "devices/cpu/map/register_map.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "core/rounding.h"
#include "devices/cpu/map/register_code.h"

namespace unified {
namespace {

// Short rows are repeated, so that blocks can run across their ends. For longer
// ones, that pays only with so many.
constexpr int64_t kManyRows = 256;
// Rows that cannot be joined are too slow one by one if shorter than this.
constexpr int64_t kShortRow = 32;
// In floats: far enough to hide the memory's latency.
constexpr int64_t kFetchDistance = 1024;

}  // namespace

uint64_t InputsThatAreNumbers(absl::Span<const View> views,
                              absl::Span<const Array* const> constants) {
  uint64_t is_number = 0;
  for (size_t i = 0; i < constants.size(); ++i) {
    const Array* constant = constants[i];
    if (constant != nullptr && constant->dtype() == kFloat &&
        views[i].dtype == kFloat && constant->num_elements() == 1 &&
        views[i].num_elements() > 1 && !constant->buffer()->is_borrowed() &&
        !std::isnan(constant->values<float>()[0])) {
      is_number |= uint64_t{1} << i;
    }
  }
  return is_number;
}

std::optional<RegisterMap> RegisterMap::Compile(const MapPrimitive& map,
                                                absl::Span<const View> views,
                                                const Options& options) {
  RegisterMap result;
  result.loop_ = RegisterLoopFor(options.target);
  if (!result.AddOperands(views)) return std::nullopt;
  const auto num_operands = static_cast<int>(views.size());
  std::optional<RegisterCode> code = CompileRegisterCode(
      map, num_operands - static_cast<int>(map.results.size()),
      InputsThatAreNumbers(views, options.constants));
  if (!code || num_operands + code->num_temporaries > kMostPlaces ||
      result.scratch_used_ + (code->num_temporaries * kRegisterBlock) >
          kScratchFloats) {
    return std::nullopt;
  }
  result.num_temporaries_ = code->num_temporaries;
  result.links_ = std::move(code->links);
  for (Link& link : result.links_) {
    if (link.place >= num_operands || link.op >= Link::Op::kTruthToFloat)
      continue;
    const Operand::Kind kind = result.operands_[link.place].kind;
    link.walk = kind == Operand::Kind::kRows      ? Link::Walk::kAdvances
                : kind == Operand::Kind::kUniform ? Link::Walk::kUniform
                                                  : Link::Walk::kWrapsAround;
  }
  for (int i = 0; options.fetches_ahead && i < num_operands; ++i) {
    if (views[i].is_dense()) result.Fetch({i, kFetchDistance});
  }
  for (int i = 0; i < options.num_fetched; ++i)
    result.Fetch({num_operands + i, 0});
  for (Link& link : result.links_) {
    link.machine_case =
        Link::CaseOf(link.op, link.walk == Link::Walk::kUniform);
  }
  return result;
}

bool RegisterMap::AddOperands(absl::Span<const View> views) {
  const int64_t rows = views[0].dims[0];
  columns_ = views[0].dims[1];
  bool repeats_a_row = false;
  operands_.reserve(views.size());
  for (const View& view : views) {
    const int64_t row_stride =
        rows > 1 ? view.strides[0] : columns_ * view.strides[1];
    const int64_t stride = columns_ > 1
                               ? view.strides[1]
                               : std::min<int64_t>(std::abs(row_stride), 1);
    if (view.dtype != kFloat || (stride != 0 && stride != 1)) return false;
    operands_.push_back(
        {stride == 1 ? Operand::Kind::kRows : Operand::Kind::kUniform,
         row_stride});
    if (row_stride == 0) {
      repeats_a_row |= stride == 1;
    } else {
      joins_rows_ &= stride == 1 && row_stride == columns_;
    }
  }
  if (repeats_a_row && (columns_ >= kRegisterBlock ||
                        (columns_ >= kRegisterBlock / 2 && rows < kManyRows))) {
    joins_rows_ = false;
  }
  if (!joins_rows_ && columns_ < kShortRow) return false;
  if (joins_rows_ && repeats_a_row) {
    period_ = RoundUp(kRegisterBlock, columns_);
  }
  for (Operand& operand : operands_) {
    if (!joins_rows_ || operand.kind != Operand::Kind::kRows ||
        operand.row_stride != 0)
      continue;
    operand.kind = Operand::Kind::kRepeatedRow;
    operand.scratch_offset = scratch_used_;
    scratch_used_ +=
        (DivideRoundingUp(period_, kRegisterBlock) + 1) * kRegisterBlock;
  }
  return true;
}

void RegisterMap::Fetch(Fetched fetched) {
  const size_t place = operands_.size() + num_temporaries_ + fetched_.size();
  if (place >= kMostPlaces) return;
  fetched_.push_back(fetched);
  // Requests that come all at once would wait for each other. A kSelect must
  // stay with the link after it.
  auto position =
      links_.begin() + (fetched_.size() % 2 == 0 ? links_.size() / 2 : 0);
  if (position != links_.begin() && position[-1].op == Link::Op::kSelect)
    --position;
  links_.insert(position, {Link::Op::kFetch, Link::Walk::kAdvances,
                           static_cast<uint8_t>(place)});
}

// NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init)
RegisterMap::Runner::Runner(const RegisterMap& map, void* const* operands)
    : map_(map), operands_(operands) {
  size_t place = 0;
  for (const Operand& operand : map.operands_) {
    const auto* source = static_cast<const float*>(operands[place++]);
    if (operand.kind == Operand::Kind::kRepeatedRow) {
      float* repeated = &scratch_[operand.scratch_offset];
      const int64_t size = map.period_ + kRegisterBlock;
      std::copy_n(source, map.columns_, repeated);
      for (int64_t done = map.columns_; done < size; done *= 2) {
        std::copy_n(repeated, std::min(done, size - done), repeated + done);
      }
    }
  }
  for (int i = 0; i < map.num_temporaries_; ++i) {
    places_[place++] = &scratch_[map.scratch_used_ + (i * kRegisterBlock)];
  }
}

void RegisterMap::Runner::Run(int64_t row, int64_t rows, int64_t column,
                              int64_t columns) {
  if (map_.joins_rows_ && columns == map_.columns_) {
    RunFrom(row, 0, rows * columns);
    return;
  }
  for (int64_t i = 0; i < rows; ++i) RunFrom(row + i, column, columns);
}

void RegisterMap::Runner::RunFrom(int64_t row, int64_t column, int64_t count) {
  size_t place = 0;
  for (const Operand& operand : map_.operands_) {
    float* start =
        static_cast<float*>(operands_[place]) + (row * operand.row_stride);
    if (operand.kind == Operand::Kind::kRows) {
      places_[place] = start + column;
    } else if (operand.kind == Operand::Kind::kRepeatedRow) {
      // Only a run within one row starts at another column than the first.
      places_[place] = &scratch_[operand.scratch_offset + column];
    } else {
      places_[place] = start;
    }
    ++place;
  }
  place += map_.num_temporaries_;
  for (const auto& [operand, distance] : map_.fetched_) {
    places_[place++] = static_cast<float*>(operands_[operand]) +
                       (row * map_.columns_) + column + distance;
  }
  map_.loop_(map_.links_.data(), places_.data(), count, map_.period_);
}

}  // namespace unified
