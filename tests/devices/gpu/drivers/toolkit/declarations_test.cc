// Compares what devices/gpu/cuda/libraries.h declares with the real toolkit.

#include <cublas_v2.h>
#include <cuda.h>
#include <nvrtc.h>

#include <cstddef>
#include <string>
#include <type_traits>

#include "core/status.h"
#include "devices/gpu/cuda/compiler.h"
#include "devices/gpu/cuda/libraries.h"
#include "devices/gpu/dialect.h"
#include "tests/support/matchers.h"

namespace unified::gpu::cuda {
namespace {

constexpr int kToolkitMajor = CUDA_VERSION / 1000;

// What matters of a type to a call.
template <typename T>
std::string Layout() {
  if constexpr (std::is_pointer_v<T>) {
    return Layout<std::remove_cv_t<std::remove_pointer_t<T>>>() + "*";
  } else if constexpr (std::is_void_v<T>) {
    return "opaque";
  } else if constexpr (std::is_enum_v<T> || std::is_integral_v<T>) {
    return Cat(std::is_unsigned_v<T> ? "uint" : "int", 8 * sizeof(T));
  } else if constexpr (requires { sizeof(T); }) {
    return Cat("struct", sizeof(T));
  } else {
    return "opaque";
  }
}

template <typename Result, typename... Parameters>
std::string Layout(std::type_identity<Result(Parameters...)> /*function*/) {
  return ((Layout<Result>() + ":") + ... + (" " + Layout<Parameters>()));
}

#define SPELLED(symbol) #symbol
// A header turns a name that has a newer version into that version's.
#define EXPECT_SAME_FUNCTION(name, symbol, ...)               \
  EXPECT_STREQ(#symbol, SPELLED(symbol));                     \
  EXPECT_EQ(Layout(std::type_identity<Code(__VA_ARGS__)>()),  \
            Layout(std::type_identity<decltype(::symbol)>())) \
      << #symbol;
#define EXPECT_SAME_CONSTANT(name, theirs, value) \
  EXPECT_EQ(name, static_cast<int>(theirs));

TEST(CudaDeclarations,
     FunctionsMatch){UNIFIED_CUDA_FUNCTIONS(EXPECT_SAME_FUNCTION)
                         UNIFIED_NVRTC_FUNCTIONS(EXPECT_SAME_FUNCTION)
                             UNIFIED_CUBLAS_FUNCTIONS(EXPECT_SAME_FUNCTION)}

TEST(CudaDeclarations,
     ConstantsMatch){UNIFIED_CUDA_CONSTANTS(EXPECT_SAME_CONSTANT)}

TEST(CudaDeclarations, PoolPropertiesMatch) {
  EXPECT_EQ(offsetof(PoolProperties, allocation_type),
            offsetof(CUmemPoolProps, allocType));
  EXPECT_EQ(offsetof(PoolProperties, location_type),
            offsetof(CUmemPoolProps, location.type));
  EXPECT_EQ(offsetof(PoolProperties, device),
            offsetof(CUmemPoolProps, location.id));
}

TEST(CudaToolkit, CublasHasOurFunctions) {
  absl::Status status;
  for (const std::string& file : ToolkitFiles("libcublas", kToolkitMajor)) {
    status = Cublas(file).status();
    if (!absl::IsNotFound(status)) break;
  }
  EXPECT_OK(status);
}

TEST(CudaToolkit, NvrtcMakesCubinsAndExplainsFailures) {
  const CudaCompiler compiler = OrThrow(CudaCompiler::Find(kToolkitMajor, 90));
  KernelSource source = {
      .name = "twice", .buffers = {{"float", "x"}}, .body = "x[THREAD] *= 2;"};
  EXPECT_TRUE(OrThrow(compiler.Compile("twice", Render(source, Api::kCuda)))
                  .starts_with("\177ELF"));
  source.body = "x[THREAD] = undeclared;";
  EXPECT_FAILS(compiler.Compile("twice", Render(source, Api::kCuda)), kInternal,
               "kernel twice", "undeclared");
  EXPECT_FAILS(CudaCompiler::Find(kToolkitMajor, 11), kFailedPrecondition,
               "cannot compile for sm_11");
}

}  // namespace
}  // namespace unified::gpu::cuda
