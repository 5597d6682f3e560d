// Sound, as float32 [samples, channels] from -1 to 1, and the features that
// speech models take. Everything here throws Error.

#ifndef UNIFIED_API_OPS_AUDIO_H_
#define UNIFIED_API_OPS_AUDIO_H_

#include <cstdint>

#include "unified_api/operand.h"
#include "unified_api/shape.h"
#include "unified_api/tensor.h"

namespace unified {

// kAny keeps the file's. Missing samples are zeros, and missing channels repeat
// the last one.
struct DecodeWavOptions {
  int64_t samples = kAny;
  int64_t channels = kAny;
};
struct DecodeWavResult {
  Tensor audio;
  Tensor sample_rate;
};

// From and to a scalar string with the bytes of a WAV file of 16-bit PCM.
DecodeWavResult DecodeWav(const Operand& contents,
                          DecodeWavOptions options = {});
Tensor EncodeWav(const Operand& audio, const Operand& sample_rate);

struct SpectrogramOptions {
  bool squared = false;
};

// [channels, frames, bins]: the magnitudes of the spectrum of each whole
// window, after a Hann taper and with zeros up to a power of two.
Tensor AudioSpectrogram(const Operand& audio, int64_t window_size,
                        int64_t stride, SpectrogramOptions options = {});

struct MfccOptions {
  // The ends of the mel bands, in hertz.
  float lowest = 20;
  float highest = 4000;
  int64_t bands = 40;
  int64_t coefficients = 13;
};

// [channels, frames, coefficients]: the mel-frequency cepstral coefficients of
// a squared spectrogram.
Tensor Mfcc(const Operand& spectrogram, const Operand& sample_rate,
            const MfccOptions& options = {});

}  // namespace unified

#endif  // UNIFIED_API_OPS_AUDIO_H_
