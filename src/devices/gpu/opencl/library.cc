#include "devices/gpu/opencl/library.h"

#include <string_view>

#include "core/status.h"

namespace unified::gpu::opencl {

const Library& Cl() {
  static const Library& library = *new Library;
  return library;
}

absl::Status Check(cl_int code, std::string_view action) {
  switch (code) {
    case CL_SUCCESS:
      return absl::OkStatus();
    // Any command may be the one for which memory is finally allocated.
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_RESOURCES:
    case CL_OUT_OF_HOST_MEMORY:
      return ResourceExhausted("OpenCL has too little memory or other ",
                               "resources to ", action, " (error ", code, ")");
    default:
      return absl::InternalError(
          Cat("OpenCL failed to ", action, " (error ", code, ")"));
  }
}

}  // namespace unified::gpu::opencl
