// The double's NVRTC and cuBLAS. Its numbers are those of their headers.

#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

#include "tests/devices/gpu/drivers/cuda/double/state.h"

namespace cuda_double {
namespace {

struct Program {
  std::string text;
  std::string cubin;
};

struct Handle {
  void* stream = nullptr;
  void* workspace = nullptr;
  size_t workspace_size = 0;
};

// Column-major.
struct Matrices {
  template <typename T>
  T& At(int64_t item, int64_t row, int64_t column) const {
    return static_cast<T*>(address)[item * stride + column * leading + row];
  }

  void* address;
  int64_t rows, columns, leading, stride;
};

float ToTf32(float x) {
  return std::bit_cast<float>(std::bit_cast<uint32_t>(x) & 0xFFFFE000);
}

template <typename T>
void Multiply(T alpha, Matrices a, Matrices b, T beta, Matrices c,
              int64_t batch, bool is_tf32) {
  for (const Matrices& each : {a, b, c}) {
    const int64_t span = (batch - 1) * each.stride +
                         (each.columns - 1) * each.leading + each.rows;
    if (!Expect(each.leading >= each.rows, "columns must not overlap") ||
        !ExpectOnDevice(each.address, span * sizeof(T))) {
      return;
    }
  }
  const auto read = [&](T x) -> T { return is_tf32 ? ToTf32(x) : x; };
  for (int64_t item = 0; item < batch; ++item) {
    for (int64_t i = 0; i < c.rows; ++i) {
      for (int64_t j = 0; j < c.columns; ++j) {
        T sum = 0;
        for (int64_t k = 0; k < a.columns; ++k) {
          sum += read(a.At<T>(item, i, k)) * read(b.At<T>(item, k, j));
        }
        T& result = c.At<T>(item, i, j);
        result = alpha * sum + (beta == 0 ? 0 : beta * result);
      }
    }
  }
}

}  // namespace

extern "C" {

int nvrtcVersion(int* major, int* minor) {
  *major = 13;
  *minor = 99;
  return 0;
}

int nvrtcGetNumSupportedArchs(int* count) {
  *count = 2;
  return 0;
}

int nvrtcGetSupportedArchs(int* architectures) {
  architectures[0] = 80;
  architectures[1] = 90;
  return 0;
}

int nvrtcCreateProgram(Program** program, const char* text,
                       const char* /*name*/, int /*num_headers*/,
                       const char** /*headers*/, const char** /*names*/) {
  const Call call(/*needs_context=*/false);
  *program = new Program{text, ""};
  ++facts.live_objects;
  return 0;
}

int nvrtcDestroyProgram(Program** program) {
  const Call call(/*needs_context=*/false);
  delete *program;
  --facts.live_objects;
  return 0;
}

int nvrtcCompileProgram(Program* program, int count, const char** options) {
  const Call call(/*needs_context=*/false);
  ++facts.compilations;
  facts.compiler_options.assign(options, options + count);
  const std::string flag = "--gpu-architecture=";
  for (const std::string& option : facts.compiler_options) {
    if (option.starts_with(flag)) {
      program->cubin = option.substr(flag.size()) + "\n" + program->text;
    }
  }
  return 0;
}

int nvrtcGetProgramLogSize(Program* /*program*/, size_t* size) {
  *size = 1;
  return 0;
}

int nvrtcGetProgramLog(Program* /*program*/, char* log) {
  *log = '\0';
  return 0;
}

int nvrtcGetCUBINSize(Program* program, size_t* size) {
  *size = program->cubin.size() + 1;
  return 0;
}

int nvrtcGetCUBIN(Program* program, char* cubin) {
  std::memcpy(cubin, program->cubin.c_str(), program->cubin.size() + 1);
  return 0;
}

int cublasCreate_v2(Handle** handle) {
  const Call call;
  *handle = new Handle();
  ++facts.live_objects;
  return 0;
}

int cublasDestroy_v2(Handle* handle) {
  const Call call;
  delete handle;
  --facts.live_objects;
  return 0;
}

int cublasSetStream_v2(Handle* handle, void* stream) {
  *handle = {.stream = stream};
  return 0;
}

int cublasSetWorkspace_v2(Handle* handle, void* workspace, size_t size) {
  handle->workspace = workspace;
  handle->workspace_size = size;
  return 0;
}

int cublasGemmStridedBatchedEx_64(
    Handle* handle, int transpose_a, int transpose_b, int64_t m, int64_t n,
    int64_t k, const void* alpha, void* a, int a_type, int64_t a_leading,
    int64_t a_stride, void* b, int b_type, int64_t b_leading, int64_t b_stride,
    const void* beta, void* c, int c_type, int64_t c_leading, int64_t c_stride,
    int64_t batch, int sums, int /*algorithm*/) {
  const Call call;
  ++facts.products;
  Expect(transpose_a == 0 && transpose_b == 0,
         "the layout must not vary, or the bits would");
  Expect(a_type == c_type && b_type == c_type &&
             (c_type == 1 ? sums == 70 : sums == 68 || sums == 77),
         "the types of a product must agree");
  const auto enqueue = [&]<typename T>(T factor, T old_factor) {
    Enqueue(handle->stream, [=, settings = *handle] {
      ExpectOnDevice(settings.workspace, settings.workspace_size);
      Multiply<T>(factor, {a, m, k, a_leading, a_stride},
                  {b, k, n, b_leading, b_stride}, old_factor,
                  {c, m, n, c_leading, c_stride}, batch, sums == 77);
    });
  };
  if (c_type == 1) {
    enqueue(*static_cast<const double*>(alpha),
            *static_cast<const double*>(beta));
  } else {
    enqueue(*static_cast<const float*>(alpha),
            *static_cast<const float*>(beta));
  }
  return 0;
}

}  // extern "C"
}  // namespace cuda_double
