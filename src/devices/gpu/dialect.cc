#include "devices/gpu/dialect.h"

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace unified::gpu {
namespace {

// NVRTC has no headers, so 16-bit floats are converted in PTX.
constexpr const char* kCudaPrelude = R"(typedef signed char i8;
typedef long long i64;
typedef unsigned long long u64;
#define INLINE static __device__ __forceinline__
#define GLOBAL
#define LOCAL
#define SHARED __shared__ __align__(16)
#define BARRIER() __syncthreads()
#define THREAD ((int)threadIdx.x)
#define GROUP_X ((i64)blockIdx.x)
#define GROUP_Y ((i64)blockIdx.y)
#define GROUP_Z ((i64)blockIdx.z)
#define GROUPS_X ((i64)gridDim.x)
#define GROUPS_Y ((i64)gridDim.y)
#define GROUPS_Z ((i64)gridDim.z)
#define INFINITY __int_as_float(0x7F800000)
#define NAN __int_as_float(0x7FC00000)
#define ATOMIC_ADD atomicAdd
#define ATOMIC_MAX atomicMax
#define MulHigh __umulhi
#define LeadingZeros(x) __clz((int)(x))
#define FloatBits __float_as_uint
#define FloatOfBits __uint_as_float
#define DoubleBits(x) ((u64)__double_as_longlong(x))
#define DoubleOfBits(x) __longlong_as_double((i64)(x))
INLINE float WidenHalf(unsigned short x) {
  float y;
  asm("cvt.f32.f16 %0, %1;" : "=f"(y) : "h"(x));
  return y;
}
INLINE unsigned short NarrowToHalf(float x) {
  unsigned short y;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(y) : "f"(x));
  return y;
}
INLINE float FlushFloat(float x) {
  float y;
  asm("add.rn.ftz.f32 %0, %1, 0f80000000;" : "=f"(y) : "f"(x));
  return y;
}
)";

constexpr const char* kOpenClPrelude = R"(#pragma OPENCL FP_CONTRACT OFF
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif
typedef char i8;
typedef long i64;
typedef ulong u64;
#define INLINE static inline __attribute__((always_inline))
#define GLOBAL __global
#define LOCAL __local
#define SHARED __local __attribute__((aligned(16)))
#define BARRIER() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define THREAD ((int)get_local_id(0))
#define GROUP_X ((i64)get_group_id(0))
#define GROUP_Y ((i64)get_group_id(1))
#define GROUP_Z ((i64)get_group_id(2))
#define GROUPS_X ((i64)get_num_groups(0))
#define GROUPS_Y ((i64)get_num_groups(1))
#define GROUPS_Z ((i64)get_num_groups(2))
#define ATOMIC_ADD atomic_add
#define ATOMIC_MAX atomic_max
#define MulHigh(x, y) ((uint)((ulong)(uint)(x) * (uint)(y) >> 32))
#define LeadingZeros(x) ((int)clz((uint)(x)))
#define FloatBits(x) as_uint((float)(x))
#define FloatOfBits(x) as_float((uint)(x))
#define DoubleBits(x) as_ulong((double)(x))
#define DoubleOfBits(x) as_double((ulong)(x))
INLINE float WidenHalf(ushort x) { return vload_half(0, (const half*)&x); }
INLINE ushort NarrowToHalf(float x) {
  ushort y;
  vstore_half_rte(x, 0, (half*)&y);
  return y;
}
INLINE float FlushFloat(float x) {
  const uint bits = as_uint(x);
  return as_float((bits & 0x7F800000u) == 0 ? bits & 0x80000000u : bits);
}
)";

constexpr const char* kCommonPrelude = R"(typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned int u32;
typedef uint2 u32x2;
typedef uint4 u32x4;
#define UNROLL _Pragma("unroll")
#if !defined(__CUDACC__) && (defined(__x86_64__) || defined(__aarch64__))
#define UNROLL_ON_GPU
#else
#define UNROLL_ON_GPU UNROLL
#endif
#define MIN(a, b) ((b) < (a) ? (b) : (a))
#define MAX(a, b) ((a) < (b) ? (b) : (a))
INLINE float WidenBFloat16(u16 x) { return FloatOfBits((u32)x << 16); }
INLINE u16 NarrowToBFloat16(float x) {
  const u32 bits = FloatBits(x);
  return (u16)(x != x ? 0x7FC0u : (bits + 0x7FFFu + (bits >> 16 & 1u)) >> 16);
}
#if defined(__CUDACC__) || defined(cl_khr_fp64)
INLINE double FlushDouble(double x) {
  const u64 bits = DoubleBits(x);
  return DoubleOfBits((bits >> 52 & 0x7FF) == 0 ? bits >> 63 << 63 : bits);
}
#endif
)";

}  // namespace

std::string Render(const KernelSource& source, Api api) {
  const bool is_cuda = api == Api::kCuda;
  std::vector<std::string> parameters;
  std::string pointers;
  for (const auto& [type, name] : source.buffers) {
    if (is_cuda) {
      parameters.push_back(absl::StrCat(type, "* ", name));
      continue;
    }
    parameters.push_back(
        absl::StrCat("GLOBAL u8* ", name, "_memory, i64 ", name, "_offset"));
    absl::StrAppend(&pointers, "GLOBAL ", type, "* ", name, " = (GLOBAL ", type,
                    "*)(", name, "_memory + ", name, "_offset);\n");
  }
  for (const std::string& name : source.ints) {
    parameters.push_back("i64 " + name);
  }
  std::string bounds = "THREADS";
  if (source.resident_groups > 0) {
    absl::StrAppend(&bounds, ", ", source.resident_groups);
  }
  return absl::StrCat(
      is_cuda ? kCudaPrelude : kOpenClPrelude, kCommonPrelude,
      "#define THREADS ", source.threads, "\n", source.definitions, "\n",
      is_cuda ? absl::StrCat("extern \"C\" __global__ void __launch_bounds__(",
                             bounds, ")\n")
              : "__kernel __attribute__((reqd_work_group_size(THREADS, 1, "
                "1))) void\n",
      source.name, "(", absl::StrJoin(parameters, ",\n    "), ") {\n", pointers,
      source.body, "\n}\n");
}

}  // namespace unified::gpu
