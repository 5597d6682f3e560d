// Ops that hash strings and rows.

#include <cstdint>
#include <string>
#include <vector>

#include "core/op_record.h"
#include "core/status.h"
#include "ops/elementwise.h"
#include "ops/host_arrays.h"
#include "ops/host_step.h"
#include "ops/int_inputs.h"
#include "ops/shape_rules.h"
#include "ops/text/hashes.h"

namespace unified {
namespace {

absl::Status FillBuckets(const KernelContext& c, Array& result,
                         absl::FunctionRef<uint64_t(std::string_view)> hash) {
  const auto buckets = static_cast<uint64_t>(c.attr<int64_t>("num_buckets"));
  int64_t* next = result.mutable_values<int64_t>().data();
  for (const std::string& text : c.input(0).values<std::string>()) {
    *next++ = static_cast<int64_t>(hash(text) % buckets);
  }
  return absl::OkStatus();
}

absl::Status FastBuckets(const KernelContext& c, Array& result) {
  return FillBuckets(c, result, Fingerprint);
}

absl::Status MurmurBuckets(const KernelContext& c, Array& result) {
  return FillBuckets(c, result, MurmurHash);
}

absl::Status StrongShapes(ShapeContext& c) {
  const size_t length = c.attr<std::vector<int64_t>>("key").size();
  if (length == 2) return UnchangedShape(c);
  return InvalidArgument("key must have 2 elements, but has ", length);
}

absl::Status StrongBuckets(const KernelContext& c, Array& result) {
  const auto& key = c.attr<std::vector<int64_t>>("key");
  return FillBuckets(c, result, [&](std::string_view text) {
    return SipHash(key[0], key[1], text);
  });
}

absl::Status FingerprintShapes(ShapeContext& c) {
  UNIFIED_RETURN_IF_ERROR(CheckRankAtLeast(c, 0, 1, "data"));
  c.set_output(0, {c.shape(0)[0], sizeof(uint64_t)});
  return CheckScalar(c, 1, "method");
}

// A row of several strings gives the fingerprint of their fingerprints.
absl::Status FingerprintRows(KernelContext& c) {
  if (StringIn(c.input(1)) != "farmhash64") {
    return InvalidArgument("method must be 'farmhash64', but is ",
                           Quoted(StringIn(c.input(1))));
  }
  Array data = c.input(0);
  const int64_t rows = data.shape()[0];
  const Shape shape = {rows, sizeof(uint64_t)};
  if (data.dtype() == kString) {
    UNIFIED_ASSIGN_OR_RETURN(data, Array::Allocate(kUInt64, data.shape()));
    std::ranges::transform(c.input(0).values<std::string>(),
                           data.mutable_values<uint64_t>().begin(),
                           Fingerprint);
    if (data.num_elements() == rows) {
      return SetOutputs(c, {data.Reinterpreted(kUInt8, shape)});
    }
  }
  UNIFIED_ASSIGN_OR_RETURN(Array result, Array::Allocate(kUInt64, {rows}));
  const size_t size = rows == 0 ? 0 : data.byte_size() / rows;
  const auto* row = static_cast<const char*>(data.data());
  for (uint64_t& fingerprint : result.mutable_values<uint64_t>()) {
    fingerprint = Fingerprint({row, size});
    row += size;
  }
  return SetOutputs(c, {result.Reinterpreted(kUInt8, shape)});
}

const OpFamily kHashOps([](OpRegistry& ops) {
  ops.Add("StringToHashBucketFast",
          "Each string's FarmHash fingerprint, modulo the number of buckets.")
      .Attrs({"num_buckets: int >= 1"})
      .Inputs({"input: string"})
      .Outputs({"output: int64"})
      .Shapes(UnchangedShape)
      .Lower(LowerToHost<FastBuckets>);
  ops.Add("StringToHashBucket",
          "Each string's MurmurHash, modulo the number of buckets.")
      .Attrs({"num_buckets: int >= 1"})
      .Inputs({"string_tensor: string"})
      .Outputs({"output: int64"})
      .Shapes(UnchangedShape)
      .Lower(LowerToHost<MurmurBuckets>);
  ops.Add("StringToHashBucketStrong",
          "Each string's SipHash under a key, modulo the number of buckets.")
      .Attrs({"num_buckets: int >= 1", "key: list(int)"})
      .Inputs({"input: string"})
      .Outputs({"output: int64"})
      .Shapes(StrongShapes)
      .Lower(LowerToHost<StrongBuckets>);
  ops.Add("Fingerprint", "The eight bytes of each row's FarmHash fingerprint.")
      .Attrs({"T: {number, bool, string}"})
      .Inputs({"data: T", "method: string"})
      .Outputs({"fingerprint: uint8"})
      .Shapes(FingerprintShapes)
      .Kernel(FingerprintRows);
});

}  // namespace
}  // namespace unified
