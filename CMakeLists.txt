cmake_minimum_required(VERSION 3.22)
project(unified_api VERSION 0.1.0 LANGUAGES C CXX)

option(UNIFIED_API_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(UNIFIED_API_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(UNIFIED_API_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(UNIFIED_API_WARNINGS_AS_ERRORS "Fail the build on a warning" OFF)
set(UNIFIED_API_SANITIZERS "" CACHE STRING "A value for -fsanitize=, or nothing")

include(cmake/Dependencies.cmake)
include(cmake/CompileOptions.cmake)

add_subdirectory(proto)
add_subdirectory(src)
if(UNIFIED_API_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
