// Goes before a kernel's CUDA text, so that the host's compiler takes it.

#define __CUDACC__
#define __device__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __shared__ static
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __syncthreads() place.yield()

struct alignas(8) uint2 { unsigned x, y; };
struct alignas(16) uint4 { unsigned x, y, z, w; };

// As Place in host_kernel.cc.
extern "C" {
struct Place { struct { unsigned x, y, z; } thread, group, grid; void (*yield)(); } place;
}
#define threadIdx place.thread
#define blockIdx place.group
#define gridDim place.grid

#define __int_as_float(x) __builtin_bit_cast(float, (int)(x))
#define __uint_as_float(x) __builtin_bit_cast(float, (unsigned)(x))
#define __float_as_uint(x) __builtin_bit_cast(unsigned, (float)(x))
#define __double_as_longlong(x) __builtin_bit_cast(long long, (double)(x))
#define __longlong_as_double(x) __builtin_bit_cast(double, (long long)(x))
inline unsigned __umulhi(unsigned x, unsigned y) { return (unsigned long long)x * y >> 32; }
inline int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
inline float fma(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
inline double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }

// Each line of PTX sets `y` from `x`. A kernel that converts halves does not link.
#define asm(...) Ptx(y, x)
void Ptx(float& y, unsigned short x);
void Ptx(unsigned short& y, float x);
inline void Ptx(float& y, float x) { y = __builtin_fabsf(x) < __FLT_MIN__ ? x * 0 : x; }

// A kernel's parameters are all pointers or 64-bit integers.
template <typename T> constexpr char kKind = 'i';
template <typename T> constexpr char kKind<T*> = 'p';
template <typename... Parameters>
const char* KindsOf(void (*)(Parameters...)) {
  static const char kinds[] = {kKind<Parameters>..., 0};
  return kinds;
}
// Braces fix the order in which the words are taken.
struct Invocation {
  template <typename... Parameters>
  Invocation(void (*kernel)(Parameters...), Parameters... arguments) { kernel(arguments...); }
};
template <typename... Parameters>
void Invoke(void (*kernel)(Parameters...), const unsigned long* words) {
  Invocation{kernel, (Parameters)*words++...};
}
#define EXPORT(kernel)                                       \
  extern "C" const char* Kinds() { return KindsOf(kernel); } \
  extern "C" void Enter(const unsigned long* words) { Invoke(kernel, words); }
