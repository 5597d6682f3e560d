// Reading and writing the bytes of WAV files with 16-bit samples.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <utility>

#include "core/op_record.h"
#include "core/status.h"
#include "ops/expected_shape.h"
#include "ops/int_inputs.h"

namespace unified {
namespace {

constexpr float kFullScale = 1 << 15;
constexpr uint32_t kPcm = 1;
// The true encoding is then at kSubformatOffset of the format chunk.
constexpr uint32_t kExtensible = 0xFFFE;
constexpr size_t kSubformatOffset = 24;
constexpr size_t kFormatSize = 16;

uint32_t ReadNumber(std::string_view bytes, size_t offset, size_t size) {
  uint32_t number = 0;
  while (size-- > 0) {
    number = (number << 8U) | static_cast<uint8_t>(bytes[offset + size]);
  }
  return number;
}

void AppendNumber(std::string& bytes, uint64_t number, size_t size) {
  for (; size > 0; --size, number >>= 8U) bytes += static_cast<char>(number);
}

// The content of the first chunk called `name`.
absl::StatusOr<std::string_view> FindChunk(std::string_view file,
                                           std::string_view name) {
  for (size_t at = 12; at + 8 <= file.size();) {
    const size_t size = ReadNumber(file, at + 4, 4);
    const std::string_view content = file.substr(at + 8, size);
    if (content.size() < size) {
      return InvalidArgument("the WAV file is cut short: its chunk ",
                             Quoted(file.substr(at, 4)), " has ",
                             content.size(), " of ", Count(size, "byte"));
    }
    if (file.substr(at, 4) == name) return content;
    at += 8 + size + (size % 2);
  }
  return InvalidArgument("the WAV file has no chunk ", Quoted(name));
}

struct Sound {
  int64_t frames() const { return std::ssize(samples) / (2 * channels); }
  float At(int64_t frame, int64_t channel) const {
    const size_t offset = 2 * ((frame * channels) + channel);
    return static_cast<float>(
               static_cast<int16_t>(ReadNumber(samples, offset, 2))) /
           kFullScale;
  }

  int64_t channels;
  int64_t rate;
  std::string_view samples;
};

absl::StatusOr<Sound> ParseWav(std::string_view file) {
  if (file.size() < 12 || !file.starts_with("RIFF") ||
      file.substr(8, 4) != "WAVE") {
    return InvalidArgument("the contents are no WAV file: they start with ",
                           Quoted(file.substr(0, 12)));
  }
  UNIFIED_ASSIGN_OR_RETURN(const std::string_view format,
                           FindChunk(file, "fmt "));
  if (format.size() < kFormatSize) {
    return InvalidArgument("the format chunk has only ",
                           Count(format.size(), "byte"));
  }
  uint32_t encoding = ReadNumber(format, 0, 2);
  if (encoding == kExtensible && format.size() >= kSubformatOffset + 2) {
    encoding = ReadNumber(format, kSubformatOffset, 2);
  }
  const uint32_t bits = ReadNumber(format, 14, 2);
  if (encoding != kPcm || bits != 16) {
    return InvalidArgument(
        "the samples must be 16-bit PCM (encoding 1), but "
        "have ",
        bits, " bits and encoding ", encoding);
  }
  const uint32_t channels = ReadNumber(format, 2, 2);
  const uint32_t frame_size = ReadNumber(format, 12, 2);
  if (channels == 0 || frame_size != 2 * channels) {
    return InvalidArgument("the WAV file has ", Count(channels, "channel"),
                           " in frames of ", Count(frame_size, "byte"));
  }
  UNIFIED_ASSIGN_OR_RETURN(const std::string_view samples,
                           FindChunk(file, "data"));
  return Sound{channels, ReadNumber(format, 4, 4), samples};
}

absl::Status DecodeShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 0, "contents"));
  Dims dims;
  for (const char* name : {"desired_samples", "desired_channels"}) {
    dims.push_back(c.attr<int64_t>(name));
    if (dims.back() < kAny) {
      return InvalidArgument(name, " must be at least -1, but is ",
                             dims.back());
    }
  }
  c.set_output(0, Shape(std::move(dims)));
  c.set_output(1, {});
  return absl::OkStatus();
}

// Missing frames are silent, and missing channels repeat the last one.
absl::Status DecodeKernel(KernelContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Sound sound,
                           ParseWav(c.input(0).values<std::string>()[0]));
  const auto desired = [&](std::string_view name, int64_t otherwise) {
    return c.attr<int64_t>(name) == kAny ? otherwise : c.attr<int64_t>(name);
  };
  const int64_t channels = desired("desired_channels", sound.channels);
  UNIFIED_ASSIGN_OR_RETURN(
      Array audio,
      Array::Allocate(kFloat,
                      {desired("desired_samples", sound.frames()), channels}));
  int64_t i = 0;
  for (float& sample : audio.mutable_values<float>()) {
    const int64_t frame = i / channels;
    const int64_t channel = std::min(i++ % channels, sound.channels - 1);
    sample = frame < sound.frames() ? sound.At(frame, channel) : 0;
  }
  c.set_output(0, std::move(audio));
  UNIFIED_ASSIGN_OR_RETURN(Array rate, IntArray(kInt32, {sound.rate}, {}));
  c.set_output(1, std::move(rate));
  return absl::OkStatus();
}

absl::Status EncodeShapes(ShapeContext& c) {
  UNIFIED_ASSIGN_OR_RETURN(const Shape audio,
                           ExpectShape(c, 0, "audio", Shape::OfRank(2)));
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 1, "sample_rate"));
  constexpr int64_t kMaxChannels = std::numeric_limits<int16_t>::max();
  if (audio[1] == 0 || audio[1] > kMaxChannels) {
    return InvalidArgument("audio must have from 1 to ", kMaxChannels,
                           " channels, but has shape ", audio);
  }
  if (audio.num_elements() > std::numeric_limits<int32_t>::max() - 32) {
    return InvalidArgument("a WAV file cannot hold audio of shape ", audio);
  }
  c.set_output(0, {});
  return absl::OkStatus();
}

absl::Status EncodeKernel(KernelContext& c) {
  const absl::Span<const float> samples = c.input(0).values<float>();
  const uint64_t channels = c.input(0).shape()[1];
  const int32_t rate = c.input(1).values<int32_t>()[0];
  if (rate <= 0) {
    return InvalidArgument("sample_rate must be positive, but is ", rate);
  }
  UNIFIED_ASSIGN_OR_RETURN(Array contents, Array::Allocate(kString, {}));
  std::string& file = contents.mutable_values<std::string>()[0];
  file = "RIFF";
  AppendNumber(file, 20 + kFormatSize + (2 * samples.size()), 4);
  file += "WAVEfmt ";
  AppendNumber(file, kFormatSize, 4);
  AppendNumber(file, kPcm, 2);
  AppendNumber(file, channels, 2);
  AppendNumber(file, rate, 4);
  AppendNumber(file, 2 * channels * rate, 4);
  AppendNumber(file, 2 * channels, 2);
  AppendNumber(file, 16, 2);
  file += "data";
  AppendNumber(file, 2 * samples.size(), 4);
  for (const float sample : samples) {
    const float level =
        std::isnan(sample) ? 0 : std::round(sample * kFullScale);
    AppendNumber(
        file,
        static_cast<int16_t>(std::clamp(level, -kFullScale, kFullScale - 1)),
        2);
  }
  c.set_output(0, std::move(contents));
  return absl::OkStatus();
}

const OpFamily kWavOps([](OpRegistry& ops) {
  ops.Add("DecodeWav", "The samples of a 16-bit WAV file, from -1 to 1.")
      .Attrs({"desired_channels: int = -1", "desired_samples: int = -1"})
      .Inputs({"contents: string"})
      .Outputs({"audio: float", "sample_rate: int32"})
      .Shapes(DecodeShapes)
      .Kernel(DecodeKernel);
  ops.Add("EncodeWav", "The bytes of a 16-bit WAV file.")
      .Inputs({"audio: float", "sample_rate: int32"})
      .Outputs({"contents: string"})
      .Shapes(EncodeShapes)
      .Kernel(EncodeKernel);
});

}  // namespace
}  // namespace unified
