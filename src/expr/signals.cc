// The builders of audio features and quantisation.

#include <cstdint>
#include <string_view>

#include "unified_api/ops/audio.h"
#include "unified_api/ops/quantization.h"
#include "unified_api/raw_op.h"

namespace unified {
namespace {

Tensor Quantized(std::string_view type, const Operand& x, const Operand& min,
                 const Operand& max, FakeQuantOptions options) {
  return RawOp(type)
      .Input(x, kFloat)
      .Input(min, kFloat)
      .Input(max, kFloat)
      .Attr("num_bits", options.bits)
      .Attr("narrow_range", options.narrow_range)
      .Run();
}

}  // namespace

DecodeWavResult DecodeWav(const Operand& contents, DecodeWavOptions options) {
  const Outputs outputs = RawOp("DecodeWav")
                              .Input(contents)
                              .Attr("desired_samples", options.samples)
                              .Attr("desired_channels", options.channels)
                              .RunAll();
  return {outputs[0], outputs[1]};
}

Tensor EncodeWav(const Operand& audio, const Operand& sample_rate) {
  return RawOp("EncodeWav").Input(audio).Input(sample_rate, kInt32).Run();
}

Tensor AudioSpectrogram(const Operand& audio, int64_t window_size,
                        int64_t stride, SpectrogramOptions options) {
  return RawOp("AudioSpectrogram")
      .Input(audio)
      .Attr("window_size", window_size)
      .Attr("stride", stride)
      .Attr("magnitude_squared", options.squared)
      .Run();
}

Tensor Mfcc(const Operand& spectrogram, const Operand& sample_rate,
            const MfccOptions& options) {
  return RawOp("Mfcc")
      .Input(spectrogram)
      .Input(sample_rate, kInt32)
      .Attr("lower_frequency_limit", options.lowest)
      .Attr("upper_frequency_limit", options.highest)
      .Attr("filterbank_channel_count", options.bands)
      .Attr("dct_coefficient_count", options.coefficients)
      .Run();
}

Tensor FakeQuant(const Operand& x, const Operand& min, const Operand& max,
                 FakeQuantOptions options) {
  return Quantized("FakeQuantWithMinMaxVars", x, min, max, options);
}

Tensor FakeQuantPerChannel(const Operand& x, const Operand& min,
                           const Operand& max, FakeQuantOptions options) {
  return Quantized("FakeQuantWithMinMaxVarsPerChannel", x, min, max, options);
}

}  // namespace unified
