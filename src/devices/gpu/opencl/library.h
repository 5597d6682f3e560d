// The functions of OpenCL 1.2 that the driver calls, and their errors.

#ifndef UNIFIED_API_SRC_DEVICES_GPU_OPENCL_LIBRARY_H_
#define UNIFIED_API_SRC_DEVICES_GPU_OPENCL_LIBRARY_H_

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <string_view>

#include "absl/status/status.h"
#include "devices/gpu/shared_library.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `member` is being declared.
#define UNIFIED_CL_FUNCTION(member, name) \
  decltype(&name) member = Find<decltype(name)>(#name)
// NOLINTEND(bugprone-macro-parentheses)

namespace unified::gpu::opencl {

struct Library : SharedLibrary {
  Library() : SharedLibrary("libOpenCL.so.1") {}

  UNIFIED_CL_FUNCTION(get_platforms, clGetPlatformIDs);
  UNIFIED_CL_FUNCTION(get_platform_info, clGetPlatformInfo);
  UNIFIED_CL_FUNCTION(get_devices, clGetDeviceIDs);
  UNIFIED_CL_FUNCTION(get_device_info, clGetDeviceInfo);
  UNIFIED_CL_FUNCTION(create_context, clCreateContext);
  UNIFIED_CL_FUNCTION(create_queue, clCreateCommandQueue);
  UNIFIED_CL_FUNCTION(release_queue, clReleaseCommandQueue);
  UNIFIED_CL_FUNCTION(flush, clFlush);
  UNIFIED_CL_FUNCTION(finish, clFinish);
  UNIFIED_CL_FUNCTION(enqueue_marker, clEnqueueMarkerWithWaitList);
  UNIFIED_CL_FUNCTION(wait_for_events, clWaitForEvents);
  UNIFIED_CL_FUNCTION(release_event, clReleaseEvent);

  UNIFIED_CL_FUNCTION(create_buffer, clCreateBuffer);
  UNIFIED_CL_FUNCTION(release_buffer, clReleaseMemObject);
  UNIFIED_CL_FUNCTION(enqueue_migrate, clEnqueueMigrateMemObjects);
  UNIFIED_CL_FUNCTION(enqueue_write, clEnqueueWriteBuffer);
  UNIFIED_CL_FUNCTION(enqueue_read, clEnqueueReadBuffer);
  UNIFIED_CL_FUNCTION(enqueue_fill, clEnqueueFillBuffer);

  UNIFIED_CL_FUNCTION(program_of_source, clCreateProgramWithSource);
  UNIFIED_CL_FUNCTION(program_of_binary, clCreateProgramWithBinary);
  UNIFIED_CL_FUNCTION(build_program, clBuildProgram);
  UNIFIED_CL_FUNCTION(get_build_info, clGetProgramBuildInfo);
  UNIFIED_CL_FUNCTION(get_program_info, clGetProgramInfo);
  UNIFIED_CL_FUNCTION(release_program, clReleaseProgram);
  UNIFIED_CL_FUNCTION(create_kernel, clCreateKernel);
  UNIFIED_CL_FUNCTION(release_kernel, clReleaseKernel);
  UNIFIED_CL_FUNCTION(set_argument, clSetKernelArg);
  UNIFIED_CL_FUNCTION(enqueue_kernel, clEnqueueNDRangeKernel);
};

// Loads it on the first call.
const Library& Cl();

// OK for CL_SUCCESS. `action` is as "copy to the device".
absl::Status Check(cl_int code, std::string_view action);

}  // namespace unified::gpu::opencl

#undef UNIFIED_CL_FUNCTION

#endif  // UNIFIED_API_SRC_DEVICES_GPU_OPENCL_LIBRARY_H_
