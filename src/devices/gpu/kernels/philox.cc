// Philox4x32-10, from "Parallel Random Numbers: As Easy as 1, 2, 3" by Salmon,
// Moraes, Dror and Shaw. A thread computes one block.

#include <cstdint>
#include <utility>

#include "devices/gpu/kernels/indexing.h"
#include "devices/gpu/kernels/items.h"
#include "devices/gpu/kernels/kernels.h"
#include "devices/gpu/kernels/launch.h"

namespace unified::gpu {
namespace {

constexpr const char* kPhiloxBody = R"(
const u64 low = ((u64)counter[1] << 32 | counter[0]) + (u64)item;
const u64 high = ((u64)counter[3] << 32 | counter[2]) + (low < (u64)item);
u32x4 block;
block.x = (u32)low;
block.y = (u32)(low >> 32);
block.z = (u32)high;
block.w = (u32)(high >> 32);
const u32 key0 = key[0], key1 = key[1];
UNROLL for (u32 turn = 0; turn < 10; ++turn) {
  const u64 product0 = (u64)block.x * 0xD2511F53u;
  const u64 product1 = (u64)block.z * 0xCD9E8D57u;
  block.x = (u32)(product1 >> 32) ^ block.y ^ (key0 + turn * 0x9E3779B9u);
  block.y = (u32)product1;
  block.z = (u32)(product0 >> 32) ^ block.w ^ (key1 + turn * 0xBB67AE85u);
  block.w = (u32)product0;
}
GLOBAL u32* to = words + 4 * (i64)item;
if ((u64)to % sizeof(block) == 0) {
  *(GLOBAL u32x4*)to = block;
} else {
  to[0] = block.x;
  to[1] = block.y;
  to[2] = block.z;
  to[3] = block.w;
}
)";

}  // namespace

KernelOr Compile(const PhiloxPrimitive& /*philox*/, const Step& step,
                 GpuDevice& device) {
  const int64_t blocks = step.outputs[0].dims[0];
  LaunchSpec spec = {
      .source = {.name = "philox",
                 .buffers = {{"const u32", "key"},
                             {"const u32", "counter"},
                             {"u32", "words"}},
                 .definitions = IndexType(blocks).definitions()}};
  ForEachItem(blocks, kPhiloxBody, spec);
  return CompileLaunch(std::move(spec), device);
}

}  // namespace unified::gpu
