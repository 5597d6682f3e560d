// The features that speech models take: spectrograms and mel-frequency cepstral
// coefficients. Only the results are rounded to single precision.

#include <algorithm>
#include <bit>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <vector>

#include "core/interruption.h"
#include "core/op_record.h"
#include "core/status.h"
#include "ops/expected_shape.h"
#include "ops/formula.h"
#include "ops/host_step.h"
#include "ops/int_inputs.h"
#include "ops/lowering_parts.h"
#include "ops/signal/fourier.h"

namespace unified {
namespace {

// A window is padded with zeros to this length.
int64_t TransformLength(int64_t window) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(window)));
}

absl::Status SpectrogramShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape audio,
                           ExpectShape(c, 0, "the input", Shape::OfRank(2)));
  const int64_t window = c.attr<int64_t>("window_size");
  const int64_t stride = c.attr<int64_t>("stride");
  if (window < 2 || window > Fourier::kMaxLength) {
    return InvalidArgument("window_size must be from 2 to ",
                           Fourier::kMaxLength, ", but is ", window);
  }
  if (stride < 1) {
    return InvalidArgument("stride must be positive, but is ", stride);
  }
  int64_t frames = kAny;
  if (audio[0] != kAny) {
    frames = audio[0] < window ? 0 : ((audio[0] - window) / stride) + 1;
  }
  c.set_output(0, {audio[1], frames, (TransformLength(window) / 2) + 1});
  return absl::OkStatus();
}

// The squared magnitudes of the spectrum of each frame under a Hann window.
absl::Status PowerSpectra(const KernelContext& c, Array& result) {
  const absl::Span<const float> audio = c.input(0).values<float>();
  const int64_t channels = result.shape()[0];
  const int64_t stride = c.attr<int64_t>("stride");
  const int64_t size = c.attr<int64_t>("window_size");
  std::vector<double> window(size);
  for (int64_t i = 0; i < size; ++i) {
    window[i] =
        0.5 - (0.5 * std::cos(2 * std::numbers::pi * static_cast<double>(i) /
                              static_cast<double>(size)));
  }
  UNIFIED_RETURN_IF_ERROR(Fourier::CheckRoom(TransformLength(size)));
  Fourier fourier(TransformLength(size));
  std::vector<double> signal(TransformLength(size));
  std::vector<Fourier::Complex> spectrum(result.shape()[2]);
  float* next = result.mutable_values<float>().data();
  for (int64_t channel = 0; channel < channels; ++channel) {
    for (int64_t frame = 0; frame < result.shape()[1]; ++frame) {
      UNIFIED_RETURN_IF_INTERRUPTED();
      for (int64_t i = 0; i < size; ++i) {
        signal[i] =
            window[i] * audio[(((frame * stride) + i) * channels) + channel];
      }
      fourier.Forward(signal.data(), spectrum.data());
      for (const Fourier::Complex& bin : spectrum) {
        *next++ = static_cast<float>(std::norm(bin));
      }
    }
  }
  return absl::OkStatus();
}

absl::Status LowerSpectrogram(Lowering& c) {
  const View power =
      OnHost<PowerSpectra>(c, {c.input(0)}, kFloat, c.output_dims(), c.attrs());
  return c.Return(
      c.attr<bool>("magnitude_squared") ? power : c.Map(MapOp::kSqrt, {power}));
}

absl::Status MfccShapes(ShapeContext& c) {
  // Far more than any model has; the cosines take its square in memory.
  constexpr int64_t kMaxBands = 4096;
  UNIFIED_ASSIGN_OR_RETURN(const Shape spectra,
                           ExpectShape(c, 0, "spectrogram", Shape::OfRank(3)));
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 1, "sample_rate"));
  if (spectra[2] == 0 || spectra[2] == 1) {
    return InvalidArgument("spectrogram needs 2 bins or more, but has shape ",
                           spectra);
  }
  const int64_t bands = c.attr<int64_t>("filterbank_channel_count");
  const int64_t coefficients = c.attr<int64_t>("dct_coefficient_count");
  if (coefficients < 1 || coefficients > bands || bands > kMaxBands) {
    return InvalidArgument(
        "1 <= dct_coefficient_count <= filterbank_channel_count <= ", kMaxBands,
        " must hold, but they are ", coefficients, " and ", bands);
  }
  const float low = c.attr<float>("lower_frequency_limit");
  const float high = c.attr<float>("upper_frequency_limit");
  if (!(low >= 0 && low < high)) {
    return InvalidArgument(
        "0 <= lower_frequency_limit < upper_frequency_limit must hold, but "
        "they are ",
        low, " and ", high);
  }
  c.set_output(0, {spectra[0], spectra[1], coefficients});
  return absl::OkStatus();
}

double Mel(double hertz) { return 1127 * std::log1p(hertz / 700); }

// The bands are triangles, each of which reaches from the peak of the one
// before to that of the next. So a bin counts towards two of them.
struct Share {
  int64_t bin;
  // The band that falls here, or -1; the next one rises.
  int64_t falling;
  double weight;
};

absl::StatusOr<std::vector<Share>> MelShares(const KernelContext& c,
                                             int64_t bins, int64_t bands) {
  const int32_t rate = c.input(1).values<int32_t>()[0];
  const double low = c.attr<float>("lower_frequency_limit");
  const double high = c.attr<float>("upper_frequency_limit");
  const double bin_width = 0.5 * rate / static_cast<double>(bins - 1);
  if (rate <= 0 || high / bin_width >= static_cast<double>(bins)) {
    return InvalidArgument("a sample rate of ", rate,
                           " does not reach the upper_frequency_limit, ", high);
  }
  const double spacing =
      (Mel(high) - Mel(low)) / static_cast<double>(bands + 1);
  const auto peak = [&](int64_t band) {
    return Mel(low) + (spacing * static_cast<double>(band + 1));
  };
  std::vector<Share> shares;
  int64_t rising = 0;
  for (auto bin = static_cast<int64_t>(1.5 + (low / bin_width));
       bin <= static_cast<int64_t>(high / bin_width); ++bin) {
    const double mel = Mel(static_cast<double>(bin) * bin_width);
    while (rising < bands && peak(rising) < mel) ++rising;
    shares.push_back({bin, rising - 1, (peak(rising) - mel) / spacing});
  }
  return shares;
}

// Sums the magnitudes within each band.
absl::Status MelSpectra(const KernelContext& c, Array& result) {
  const int64_t bins = c.input(0).shape()[2];
  const int64_t bands = result.shape()[1];
  UNIFIED_ASSIGN_OR_RETURN(const std::vector<Share> shares,
                           MelShares(c, bins, bands));
  std::ranges::fill(result.mutable_values<double>(), 0);
  for (int64_t row = 0; row < result.shape()[0]; ++row) {
    UNIFIED_RETURN_IF_INTERRUPTED();
    const float* power = &c.input(0).values<float>()[row * bins];
    double* sums = &result.mutable_values<double>()[row * bands];
    for (const auto& [bin, falling, weight] : shares) {
      const double magnitude = std::sqrt(static_cast<double>(power[bin]));
      if (falling >= 0) sums[falling] += magnitude * weight;
      if (falling + 1 < bands) sums[falling + 1] += magnitude * (1 - weight);
    }
  }
  return absl::OkStatus();
}

// The first columns of the discrete cosine transform of type II.
absl::StatusOr<Array> Cosines(int64_t rows, int64_t columns) {
  UNIFIED_ASSIGN_OR_RETURN(Array table,
                           Array::Allocate(kDouble, {rows, columns}));
  const auto n = static_cast<double>(rows);
  double* next = table.mutable_values<double>().data();
  for (int64_t row = 0; row < rows; ++row) {
    UNIFIED_RETURN_IF_INTERRUPTED();
    const double angle =
        std::numbers::pi * (static_cast<double>(row) + 0.5) / n;
    for (int64_t column = 0; column < columns; ++column) {
      *next++ =
          std::sqrt(2 / n) * std::cos(angle * static_cast<double>(column));
    }
  }
  return table;
}

absl::Status LowerMfcc(Lowering& c) {
  constexpr double kSilence = 1e-12;
  const Dims& dims = c.output_dims();
  const int64_t bands = c.attr<int64_t>("filterbank_channel_count");
  const Formula sums(c,
                     OnHost<MelSpectra>(c, {c.input(0), c.input(1)}, kDouble,
                                        {dims[0] * dims[1], bands}, c.attrs()));
  UNIFIED_ASSIGN_OR_RETURN(const Array cosines, Cosines(bands, dims[2]));
  const View cepstra =
      c.Gemm(sums.Map(MapOp::kMaximum, kSilence).Map(MapOp::kLog).view(),
             c.Constant(cosines));
  return c.Return(c.Reshape(c.Cast(cepstra, kFloat), dims));
}

const OpFamily kSpectrogramOps([](OpRegistry& ops) {
  ops.Add("AudioSpectrogram", "The spectra of overlapping windows of a sound.")
      .Attrs({"window_size: int", "stride: int",
              "magnitude_squared: bool = false"})
      .Inputs({"input: float"})
      .Outputs({"spectrogram: float"})
      .Shapes(SpectrogramShapes)
      .Lower(LowerSpectrogram);
  ops.Add("Mfcc", "The mel-frequency cepstral coefficients of a spectrogram.")
      .Attrs({"upper_frequency_limit: float = 4000",
              "lower_frequency_limit: float = 20",
              "filterbank_channel_count: int = 40",
              "dct_coefficient_count: int = 13"})
      .Inputs({"spectrogram: float", "sample_rate: int32"})
      .Outputs({"output: float"})
      .Shapes(MfccShapes)
      .Lower(UnlessEmpty(LowerMfcc));
});

}  // namespace
}  // namespace unified
