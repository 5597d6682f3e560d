# What the library needs. scripts/ installs these from the system's packages.

# Notes that `what` is missing, unless the variable `found` is true.
macro(unified_api_need found what package)
  if(NOT ${found})
    list(APPEND missing_dependencies "${what}")
    list(APPEND missing_packages ${package})
  endif()
endmacro()

set(missing_dependencies "")
set(missing_packages "")

find_package(Threads REQUIRED)
find_package(absl CONFIG QUIET)
unified_api_need(absl_FOUND abseil libabsl-dev)
# Asking for version 3.4 would turn down Eigen 5.
find_package(Eigen3 CONFIG QUIET)
if(Eigen3_VERSION VERSION_LESS 3.4)
  set(Eigen3_FOUND FALSE)
endif()
unified_api_need(Eigen3_FOUND "Eigen 3.4 or later" libeigen3-dev)

find_package(Protobuf CONFIG QUIET)
if(NOT Protobuf_FOUND)
  find_package(Protobuf MODULE QUIET)
endif()
unified_api_need(Protobuf_FOUND protobuf libprotobuf-dev)
if(TARGET protobuf::protoc)
  set(has_protoc TRUE)
endif()
unified_api_need(has_protoc protoc protobuf-compiler)

# Only the headers of these two are used. Linking libhwy would add milliseconds
# to start-up, and LLVM's own CMake package does not load on Debian 12.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h)
unified_api_need(HIGHWAY_INCLUDE_DIR Highway libhwy-dev)
file(GLOB llvm_hints /usr/lib/llvm-*/include)
find_path(LLVM_INCLUDE_DIR llvm/Support/Casting.h HINTS ${llvm_hints})
unified_api_need(LLVM_INCLUDE_DIR "LLVM's headers" llvm-dev)

# Makes the target unified_api_`name` for the library that has `header`, and that
# Debian has in `package`. FILES are the names of its file, the preferred one
# first. One that is LOADED is not linked, but opened on first use.
function(unified_api_find_library name header package)
  cmake_parse_arguments(PARSE_ARGV 3 library LOADED "" FILES)
  string(TOUPPER ${name} prefix)
  find_path(${prefix}_INCLUDE_DIR ${header})
  unified_api_need(${prefix}_INCLUDE_DIR ${header} ${package})
  add_library(unified_api_${name} INTERFACE)
  target_include_directories(unified_api_${name} SYSTEM INTERFACE ${${prefix}_INCLUDE_DIR})
  if(library_FILES)
    find_library(${prefix}_LIBRARY NAMES ${library_FILES})
    unified_api_need(${prefix}_LIBRARY "the library ${name}" ${package})
  endif()
  set(missing_dependencies ${missing_dependencies} PARENT_SCOPE)
  set(missing_packages ${missing_packages} PARENT_SCOPE)
  if(library_LOADED)
    target_link_libraries(unified_api_${name} INTERFACE ${CMAKE_DL_LIBS})
  elseif(library_FILES)
    target_link_libraries(unified_api_${name} INTERFACE ${${prefix}_LIBRARY})
  endif()
endfunction()

unified_api_find_library(dlpack dlpack/dlpack.h libdlpack-dev)
unified_api_find_library(json nlohmann/json.hpp nlohmann-json3-dev)
unified_api_find_library(siphash highwayhash/sip_hash.h libhighwayhash-dev)

# These two are small, so their archives are preferred to more libraries to load.
unified_api_find_library(farmhash farmhash.h libfarmhash-dev FILES libfarmhash.a farmhash)
unified_api_find_library(snappy snappy.h libsnappy-dev FILES libsnappy.a snappy)
# Debian's archive of RE2 cannot go into a shared library.
unified_api_find_library(re2 re2/re2.h libre2-dev FILES re2)

# src/ops/text/unicode.h says when ICU is loaded.
unified_api_find_library(icu unicode/ucnv.h libicu-dev LOADED)
unified_api_find_library(opencl CL/cl.h opencl-c-headers LOADED)
# libzip is loaded by its soname; src/formats/zip.h says why.
unified_api_find_library(libzip zip.h libzip-dev FILES zip LOADED)

if(UNIFIED_API_BUILD_TOOL)
  find_package(CLI11 CONFIG QUIET)
  unified_api_need(CLI11_FOUND CLI11 libcli11-dev)
endif()
if(UNIFIED_API_BUILD_TESTS)
  find_package(GTest CONFIG QUIET)
  unified_api_need(GTest_FOUND "GoogleTest, for the tests" "libgtest-dev;libgmock-dev")
  find_program(PKG_CONFIG NAMES pkg-config pkgconf)
  unified_api_need(PKG_CONFIG "pkg-config, for the tests" pkgconf)
endif()
if(UNIFIED_API_BUILD_TESTS OR UNIFIED_API_BUILD_EXAMPLES)
  find_package(ZLIB QUIET)
  unified_api_need(ZLIB_FOUND "zlib, for the tests and examples" zlib1g-dev)
endif()
if(UNIFIED_API_BUILD_BENCHMARKS)
  find_package(benchmark CONFIG QUIET)
  unified_api_need(benchmark_FOUND "Google Benchmark, for the benchmarks" libbenchmark-dev)
endif()

if(missing_dependencies)
  list(REMOVE_DUPLICATES missing_packages)
  list(JOIN missing_dependencies "\n  " missing_dependencies)
  list(JOIN missing_packages " " missing_packages)
  message(FATAL_ERROR "unified_api cannot find:\n  ${missing_dependencies}\n"
    "On Debian or Ubuntu, run:\n  apt-get install ${missing_packages}\n"
    "Elsewhere, install their equivalents, and name their prefix in CMAKE_PREFIX_PATH.")
endif()

file(REAL_PATH ${LIBZIP_LIBRARY} libzip_file)
string(REGEX MATCH "libzip\\.so\\.[0-9]+" libzip_soname ${libzip_file})
target_compile_definitions(unified_api_libzip INTERFACE UNIFIED_API_LIBZIP="${libzip_soname}")

add_library(unified_api_casting INTERFACE)
add_library(unified_api::casting ALIAS unified_api_casting)
target_include_directories(unified_api_casting SYSTEM INTERFACE ${LLVM_INCLUDE_DIR})
target_compile_definitions(unified_api_casting
  INTERFACE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING=1)
