#include "tests/fuzz/file_inputs.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <utility>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/status.h"
#include "tests/fuzz/fuzzer.h"
#include "unified_api/error.h"
#include "unified_api/runtime.h"

// Scratch files need not reach the disk, and waiting for it would take most of
// a run.
extern "C" int fsync(int /*descriptor*/) { return 0; }

namespace unified::fuzz {
namespace {

constexpr char kPieceMark[] = "\xfe~\xfd";

}  // namespace

InputPieces SplitPieces(std::string_view bytes) {
  const std::string text(bytes);
  InputPieces pieces = absl::StrSplit(text, kPieceMark);
  return pieces;
}

std::string JoinPieces(const InputPieces& pieces) {
  return absl::StrJoin(pieces, kPieceMark);
}

unsigned TakeByte(std::string& bytes) {
  if (bytes.empty()) return 0;
  const auto byte = static_cast<uint8_t>(bytes.front());
  bytes.erase(0, 1);
  return byte;
}

void UseSmallLimits() {
  [[maybe_unused]] static const Runtime* const runtime = new Runtime(
      {.threads = 1,
       .limits = {.tensor_bytes = 1 << 20, .memory_bytes = 64 << 20}});
}

NamedArrays SampleArrays() {
  const Shape shapes[] = {{2, 3}, {}, {4}, {2, 1, 2}, {0, 2}};
  NamedArrays arrays;
  for (const DType dtype : {kFloat, kString, kBool, kComplex64, kInt8, kInt16,
                            kInt32, kInt64, kUInt8, kUInt16, kUInt32, kUInt64,
                            kHalf, kBFloat16, kDouble, kComplex128}) {
    const size_t turn = dtype == kString ? 2 : arrays.size();
    Array array =
        OrThrow(Array::Allocate(dtype, shapes[turn % std::size(shapes)]));
    if (dtype == kString) {
      for (size_t size = 0;
           std::string & text : array.mutable_values<std::string>()) {
        text.assign(size++, 's');
      }
    } else {
      auto* const bytes = static_cast<uint8_t*>(array.mutable_data());
      for (size_t i = 0; i < array.byte_size(); ++i) bytes[i] = i % 3 == 0;
    }
    arrays.emplace_back(DTypeName(dtype), std::move(array));
  }
  return arrays;
}

bool IsAccepted(const absl::Status& status) {
  if (absl::IsInternal(status) || absl::IsUnknown(status))
    Fail(status.ToString());
  return status.ok();
}

void ExpectSameArrays(const absl::StatusOr<NamedArrays>& actual,
                      NamedArrays expected, std::string_view format) {
  if (!actual.ok())
    Fail(Cat(format, " cannot be read back: ", actual.status()));
  NamedArrays sorted = *actual;
  std::ranges::sort(sorted, {}, &NamedArrays::value_type::first);
  std::ranges::sort(expected, {}, &NamedArrays::value_type::first);
  const auto same = [](const auto& a, const auto& b) {
    return a.first == b.first && SameBits(a.second, b.second);
  };
  if (!std::ranges::equal(sorted, expected, same)) {
    Fail(Cat(format, " reads back as other arrays"));
  }
}

}  // namespace unified::fuzz
