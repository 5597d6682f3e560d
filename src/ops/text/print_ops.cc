// Ops that show tensors to a person, as TensorFlow's tf.print does.

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstdio>
#include <limits>
#include <string>
#include <string_view>
#include <system_error>
#include <type_traits>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "core/dtypes.h"
#include "core/file_access.h"
#include "core/memory/memory_charge.h"
#include "core/op_record.h"
#include "core/shape_inference.h"
#include "core/status.h"
#include "core/system/log.h"
#include "core/system/quiet_writes.h"
#include "ops/int_inputs.h"

namespace unified {
namespace {

// With the digits that any number of its type keeps, or else with as many as it
// takes to read back the same.
template <typename T>
std::string FloatText(T x) {
  std::array<char, 32> text;
  char* end = nullptr;
  for (const int digits : {std::numeric_limits<T>::digits10,
                           std::numeric_limits<T>::max_digits10}) {
    end = std::to_chars(text.data(), text.data() + text.size(), x,
                        std::chars_format::general, digits)
              .ptr;
    T read = 0;
    std::from_chars(text.data(), end, read);
    if (read == x) break;
  }
  return {text.data(), end};
}

std::string ElementText(const Array& array, int64_t index) {
  std::string text = "?";
  VisitDType(array.dtype(), [&]<typename T>(std::type_identity<T>) {
    const T& x = array.values<T>()[index];
    if constexpr (std::is_same_v<T, std::string>) {
      text = '"' + absl::Utf8SafeCEscape(x) + '"';
    } else if constexpr (std::is_integral_v<T>) {
      text = std::to_string(+x);
    } else if constexpr (std::is_same_v<T, double>) {
      text = FloatText(x);
    } else if constexpr (IsComplex(kDTypeOf<T>)) {
      text = "(" + FloatText(x.real()) + "," + FloatText(x.imag()) + ")";
    } else {
      text = FloatText(static_cast<float>(x));
    }
  });
  return text;
}

// Appends slice number `slice` of the axes before `axis`, with `ends` positions
// from either end of each axis.
absl::Status AppendSlice(const Array& array, int64_t ends, int axis,
                         int64_t slice, std::string& text) {
  const int axes_left = array.shape().rank() - axis;
  if (axes_left == 0) {
    text += ends == 0 ? "..." : ElementText(array, slice);
    return CheckRoomFor(text.size(), 1, "the formatted text");
  }
  const std::string gap = axes_left == 1 ? " "
                                         : std::string(axes_left - 1, '\n') +
                                               std::string(axis + 1, ' ');
  const int64_t size = array.shape()[axis];
  text += '[';
  for (int64_t i = 0; i < size; ++i) {
    if (i == ends && size > 2 * ends) {
      text += gap + "...";
      i = size - ends - 1;
    } else {
      if (i > 0) text += gap;
      UNIFIED_RETURN_IF_ERROR(
          AppendSlice(array, ends, axis + 1, slice * size + i, text));
    }
  }
  text += ']';
  return absl::OkStatus();
}

// The parts of the template around its placeholders.
std::vector<std::string> TemplateParts(const OpContext& c) {
  return absl::StrSplit(c.attr<std::string>("template"),
                        c.attr<std::string>("placeholder"));
}

absl::Status FormatShapes(ShapeContext& c) {
  if (c.attr<std::string>("placeholder").empty()) {
    return InvalidArgument("the placeholder must not be empty");
  }
  const size_t count = TemplateParts(c).size() - 1;
  if (std::cmp_not_equal(count, c.num_inputs())) {
    return InvalidArgument("the template has ", Count(count, "placeholder"),
                           " for ", Count(c.num_inputs(), "input"));
  }
  c.set_output(0, {});
  return absl::OkStatus();
}

absl::Status Format(KernelContext& c) {
  const std::vector<std::string> parts = TemplateParts(c);
  const auto summarize = c.attr<int64_t>("summarize");
  UNIFIED_ASSIGN_OR_RETURN(Array result, Array::Allocate(kString, {}));
  std::string& text = result.mutable_values<std::string>()[0];
  auto part = parts.begin();
  text = *part;
  for (const Array& input : c.inputs()) {
    const int64_t count = input.num_elements();
    UNIFIED_RETURN_IF_ERROR(AppendSlice(
        input, summarize < 0 ? count : std::min(summarize, count), 0, 0, text));
    text += *++part;
  }
  c.set_output(0, std::move(result));
  return absl::OkStatus();
}

constexpr std::string_view kFileScheme = "file://";

absl::Status PrintShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckScalar(c, 0, "the input"));
  constexpr std::array<std::string_view, 5> kStreams = {
      "stdout", "stderr", "log(info)", "log(warning)", "log(error)"};
  const auto& stream = c.attr<std::string>("output_stream");
  if (stream.starts_with(kFileScheme) ||
      std::ranges::count(kStreams, stream) > 0) {
    return absl::OkStatus();
  }
  return InvalidArgument("output_stream must be ", Join(kStreams), " or ",
                         kFileScheme, "PATH, but is ", Quoted(stream));
}

// One write, so that the lines of different threads do not mix.
bool Write(const std::string& text, std::FILE* file) {
  const QuietWrites quietly;
  return std::fwrite(text.data(), 1, text.size(), file) == text.size() &&
         std::fflush(file) == 0;
}

absl::Status Append(const std::string& text, const std::string& path) {
  const auto failure = [&] {
    const int error = errno;
    return absl::Status(absl::ErrnoToStatusCode(error),
                        Cat("cannot append to ", Quoted(path), ": ",
                            std::generic_category().message(error)));
  };
  // Closing may try once more to write.
  const QuietWrites quietly;
  std::FILE* file = std::fopen(path.c_str(), "ab");
  if (file == nullptr) return failure();
  const absl::Status status = Write(text, file) ? absl::OkStatus() : failure();
  return std::fclose(file) == 0 ? status : failure();
}

absl::Status Print(KernelContext& c, const FileAccess& access) {
  const std::string text =
      c.input(0).values<std::string>()[0] + c.attr<std::string>("end");
  const auto& stream = c.attr<std::string>("output_stream");
  if (stream.starts_with(kFileScheme)) {
    const std::string path = stream.substr(kFileScheme.size());
    UNIFIED_RETURN_IF_ERROR(access.CheckWrite(path));
    return Append(text, path);
  }
  if (TellLogListeners(text)) return absl::OkStatus();
  // A closed terminal is no reason to stop a computation.
  Write(text, stream == "stdout" ? stdout : stderr);
  return absl::OkStatus();
}

const OpFamily kPrintOps([](OpRegistry& ops) {
  ops.Add("StringFormat", "A template with summaries of tensors filled in.")
      .Attrs({"T: list(type) >= 0", "template: string = '%s'",
              "placeholder: string = '%s'", "summarize: int = 3"})
      .Inputs({"inputs: T"})
      .Outputs({"output: string"})
      .Shapes(FormatShapes)
      .Kernel(Format);
  ops.Add("PrintV2", "Writes a string to a stream, or appends it to a file.")
      .Attrs({"output_stream: string = 'stderr'", "end: string = '\n'"})
      .Inputs({"input: string"})
      .Stateful()
      .Shapes(PrintShapes)
      .Kernel(FileKernel{Print});
});

}  // namespace
}  // namespace unified
