# What the library needs. scripts/ installs these from the system's packages.

find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(Eigen3 3.4 CONFIG REQUIRED)

# Only the headers of these two are used. Linking libhwy would add milliseconds
# to start-up, and LLVM's own CMake package does not load on Debian 12.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
file(GLOB llvm_hints /usr/lib/llvm-*/include)
find_path(LLVM_INCLUDE_DIR llvm/Support/Casting.h HINTS ${llvm_hints} REQUIRED)

# DLPack is one header of plain structs.
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
add_library(unified_api_dlpack INTERFACE)
target_include_directories(unified_api_dlpack SYSTEM INTERFACE ${DLPACK_INCLUDE_DIR})

# FarmHash is a few kilobytes, so its archive is preferred to one more library
# to load.
find_path(FARMHASH_INCLUDE_DIR farmhash.h REQUIRED)
find_library(FARMHASH_LIBRARY NAMES libfarmhash.a farmhash REQUIRED)
add_library(unified_api_farmhash INTERFACE)
target_include_directories(unified_api_farmhash SYSTEM INTERFACE ${FARMHASH_INCLUDE_DIR})
target_link_libraries(unified_api_farmhash INTERFACE ${FARMHASH_LIBRARY})

# SipHash is one header of the HighwayHash project.
find_path(SIPHASH_INCLUDE_DIR highwayhash/sip_hash.h REQUIRED)
add_library(unified_api_siphash INTERFACE)
target_include_directories(unified_api_siphash SYSTEM INTERFACE ${SIPHASH_INCLUDE_DIR})

# Debian's archive of RE2 cannot go into a shared library.
find_path(RE2_INCLUDE_DIR re2/re2.h REQUIRED)
find_library(RE2_LIBRARY re2 REQUIRED)
add_library(unified_api_re2 INTERFACE)
target_include_directories(unified_api_re2 SYSTEM INTERFACE ${RE2_INCLUDE_DIR})
target_link_libraries(unified_api_re2 INTERFACE ${RE2_LIBRARY})

# ICU is loaded on first use; src/ops/text/unicode.h says when.
find_path(ICU_INCLUDE_DIR unicode/ucnv.h REQUIRED)
add_library(unified_api_icu INTERFACE)
target_include_directories(unified_api_icu SYSTEM INTERFACE ${ICU_INCLUDE_DIR})
target_link_libraries(unified_api_icu INTERFACE ${CMAKE_DL_LIBS})

# Snappy unpacks the blocks of checkpoints. As for FarmHash, its archive is preferred.
find_path(SNAPPY_INCLUDE_DIR snappy.h REQUIRED)
find_library(SNAPPY_LIBRARY NAMES libsnappy.a snappy REQUIRED)
add_library(unified_api_snappy INTERFACE)
target_include_directories(unified_api_snappy SYSTEM INTERFACE ${SNAPPY_INCLUDE_DIR})
target_link_libraries(unified_api_snappy INTERFACE ${SNAPPY_LIBRARY})

find_path(JSON_INCLUDE_DIR nlohmann/json.hpp REQUIRED)
add_library(unified_api_json INTERFACE)
target_include_directories(unified_api_json SYSTEM INTERFACE ${JSON_INCLUDE_DIR})

add_library(unified_api_casting INTERFACE)
add_library(unified_api::casting ALIAS unified_api_casting)
target_include_directories(unified_api_casting SYSTEM INTERFACE ${LLVM_INCLUDE_DIR})
target_compile_definitions(unified_api_casting
  INTERFACE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING=1)

# libzip is loaded on first use, by its soname; src/formats/zip.h says why.
find_path(LIBZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(LIBZIP_LIBRARY zip REQUIRED)
file(REAL_PATH ${LIBZIP_LIBRARY} libzip_file)
string(REGEX MATCH "libzip\\.so\\.[0-9]+" libzip_soname ${libzip_file})
add_library(unified_api_libzip INTERFACE)
target_include_directories(unified_api_libzip SYSTEM INTERFACE ${LIBZIP_INCLUDE_DIR})
target_compile_definitions(unified_api_libzip INTERFACE UNIFIED_API_LIBZIP="${libzip_soname}")
target_link_libraries(unified_api_libzip INTERFACE ${CMAKE_DL_LIBS})

# The GPUs' drivers are loaded on first use. Only OpenCL's header is needed.
find_path(OPENCL_INCLUDE_DIR CL/cl.h REQUIRED)
add_library(unified_api_opencl INTERFACE)
target_include_directories(unified_api_opencl SYSTEM INTERFACE ${OPENCL_INCLUDE_DIR})
target_link_libraries(unified_api_opencl INTERFACE ${CMAKE_DL_LIBS})
