add_test_folder(devices/gpu/drivers)
add_dependencies(devices_gpu_drivers_test unified)
target_compile_definitions(devices_gpu_drivers_test PRIVATE TOOL="$<TARGET_FILE:unified>")

# The double has the soname of NVIDIA's driver. The test links it, so the
# library's dlopen finds it loaded; an RPATH puts it before a real driver.
add_library(cuda_double SHARED
  cuda/double/driver.cc cuda/double/host_kernel.cc cuda/double/toolkit.cc)
target_include_directories(cuda_double PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(cuda_double PRIVATE HOST_COMPILER="${CMAKE_CXX_COMPILER}"
  HOST_PRELUDE="${CMAKE_CURRENT_SOURCE_DIR}/cuda/double/prelude.inc")
# The sanitizers cannot follow its changes of stack.
target_compile_options(cuda_double PRIVATE -fno-sanitize=all)
target_link_libraries(cuda_double PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(cuda_double PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_test_folder(devices/gpu/drivers/cuda cuda_double unified_api_dlpack)
target_compile_definitions(devices_gpu_drivers_cuda_test PRIVATE
  CUDA_DOUBLE="$<TARGET_FILE:cuda_double>")
target_link_options(devices_gpu_drivers_cuda_test PRIVATE LINKER:--disable-new-dtags)

find_path(CUDA_INCLUDE_DIR cublas_api.h HINTS ENV CUDA_HOME /usr/local/cuda PATH_SUFFIXES include)
if(CUDA_INCLUDE_DIR)
  add_test_folder(devices/gpu/drivers/toolkit)
  target_include_directories(devices_gpu_drivers_toolkit_test SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
else()
  message(STATUS "The CUDA toolkit is missing, so our declarations are not compared with its own")
endif()
