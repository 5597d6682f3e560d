find_package(GTest CONFIG REQUIRED)

# Tests compile faster unoptimised, and the library does the work that counts.
add_compile_options(-O0)

add_library(test_support INTERFACE)
target_include_directories(test_support INTERFACE ${PROJECT_SOURCE_DIR})
target_link_libraries(test_support INTERFACE
  unified_api::unified_api unified_api_internals GTest::gmock GTest::gtest_main)

add_precompiled_headers(test_precompiled "GTest::gmock;unified_api_headers" ${common_headers}
  <gmock/gmock.h> <unified_api/raw_op.h> <unified_api/trace.h>)

# With the same flags as the precompiled headers, which a program does not get by itself.
function(use_precompiled_headers program)
  set_target_properties(${program} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${program} PRIVATE -fPIC)
  target_precompile_headers(${program} REUSE_FROM test_precompiled)
endfunction()

# Makes one test program of the sources in `folder`, with the libraries that
# follow it. tests/devices/cpu becomes build/bin/devices_cpu_test.
function(add_test_folder folder)
  string(MAKE_C_IDENTIFIER ${folder}_test name)
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${folder}/*.cc)
  if(NOT sources)
    return()
  endif()
  add_executable(${name} ${sources})
  use_precompiled_headers(${name})
  target_link_libraries(${name} PRIVATE test_support ${ARGN})
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

add_test_folder(core)
add_test_folder(expr)
add_test_folder(ops)
add_test_folder(graph unified_api_proto)
add_test_folder(tracing)
add_test_folder(autodiff)
add_test_folder(exec)
add_test_folder(devices/cpu)
add_test_folder(devices/gpu/products)
add_test_folder(devices/gpu)
add_test_folder(devices/gpu/maps)
add_subdirectory(devices/gpu/drivers)
add_test_folder(formats unified_api_dlpack)
add_test_folder(formats/checkpoint unified_api_proto)
add_test_folder(formats/saved_model unified_api_proto)
add_test_folder(runtime)
add_test_folder(runtime/control)
add_subdirectory(parallel)
add_subdirectory(c_api)
add_subdirectory(layers)
add_subdirectory(oracle)
add_subdirectory(tools)
add_subdirectory(custom)
add_subdirectory(install)
add_subdirectory(docs)
if(UNIFIED_API_BUILD_EXAMPLES)
  add_subdirectory(examples)
endif()
