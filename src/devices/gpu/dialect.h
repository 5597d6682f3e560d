// The small C in which GPU kernels are written once, for CUDA and for OpenCL.
//
// It is what CUDA C++ and OpenCL C 1.2 share, with these names of a prelude:
//
//   i8 u8 i16 u16 i32 u32 i64 u64    Integers. A bool is stored as a u8, and a
//                                    half or bfloat16 as a u16.
//   INLINE                           Begins a function.
//   GLOBAL, LOCAL                    Qualify a pointer to a buffer, and one to
//                                    shared memory.
//   SHARED float tile[N];            Shared memory, at the body's top level.
//   BARRIER();                       All threads of the group must reach it.
//   THREADS, THREAD                  The group's size and this thread's number.
//   GROUP_X GROUP_Y GROUP_Z          The group's position, as i64,
//   GROUPS_X GROUPS_Y GROUPS_Z       and the grid's sizes.
//   UNROLL                           Before a loop with constant bounds.
//   UNROLL_ON_GPU                    The same, but not for OpenCL on a CPU,
//                                    whose compiler is slow on long code near
//                                    barriers.
//   u32x2 u32x4                      Aligned vectors, with members x, y, z, w.
//   INFINITY NAN MIN(a, b) MAX(a, b)
//   MulHigh(a, b), LeadingZeros(a)   Of u32s.
//   ATOMIC_ADD(p, v) ATOMIC_MAX(p, v)  On a u32 in a buffer or shared memory.
//   FloatBits(x), FloatOfBits(u)     Keep the bits. So do DoubleBits and
//                                    DoubleOfBits.
//   WidenHalf(u), NarrowToHalf(x)    Between a u16 and a float, to the nearest.
//                                    So do WidenBFloat16 and NarrowToBFloat16.
//   FlushFloat(x), FlushDouble(x)    A zero of its sign in place of a denormal.
//
// The C library's functions go by the names of their double versions.
// Nothing is contracted, so a fused multiply-add is written as fma. Sizes are
// arguments, not text, since every new text is compiled anew.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_DIALECT_H_
#define UNIFIED_API_SRC_DEVICES_GPU_DIALECT_H_

#include <cstdint>
#include <string>
#include <vector>

namespace unified::gpu {

enum class Api : uint8_t { kCuda, kOpenCl };

struct KernelSource {
  struct Buffer {
    // Of an element, as "const float".
    std::string type;
    std::string name;
  };

  // An identifier.
  std::string name;
  // In each group; at most 256.
  int threads = 256;
  // On CUDA, how many groups must fit on a multiprocessor, which allots the
  // registers. With 0 the compiler chooses, and may spill to fit one more.
  int resident_groups = 0;
  // The parameters: pointers, which may alias, and then i64s.
  std::vector<Buffer> buffers = {};
  std::vector<std::string> ints = {};
  // Types, macros and functions.
  std::string definitions = {};
  // The kernel's statements.
  std::string body = {};
};

// A whole program with the one kernel. For CUDA it is `extern "C"`, and takes
// each buffer as a pointer. For OpenCL each buffer is two parameters: a memory
// object, and an i64 of the bytes from its start.
std::string Render(const KernelSource& source, Api api);

}  // namespace unified::gpu

#endif  // UNIFIED_API_SRC_DEVICES_GPU_DIALECT_H_
