# What the library needs. scripts/ installs these from the system's packages.

find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)
# Asking for version 3.4 would turn down Eigen 5.
find_package(Eigen3 CONFIG REQUIRED)
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "Eigen 3.4 or later is needed, but ${Eigen3_DIR} has ${Eigen3_VERSION}")
endif()

# Only the headers of these two are used. Linking libhwy would add milliseconds
# to start-up, and LLVM's own CMake package does not load on Debian 12.
find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h REQUIRED)
file(GLOB llvm_hints /usr/lib/llvm-*/include)
find_path(LLVM_INCLUDE_DIR llvm/Support/Casting.h HINTS ${llvm_hints} REQUIRED)

# Makes the target unified_api_`name` for the library that has `header`. FILES
# are the names of its file, the preferred one first. One that is LOADED is not
# linked, but opened on first use.
function(find_dependency_target name header)
  cmake_parse_arguments(PARSE_ARGV 2 library LOADED "" FILES)
  string(TOUPPER ${name} prefix)
  find_path(${prefix}_INCLUDE_DIR ${header} REQUIRED)
  add_library(unified_api_${name} INTERFACE)
  target_include_directories(unified_api_${name} SYSTEM INTERFACE ${${prefix}_INCLUDE_DIR})
  if(library_FILES)
    find_library(${prefix}_LIBRARY NAMES ${library_FILES} REQUIRED)
  endif()
  if(library_LOADED)
    target_link_libraries(unified_api_${name} INTERFACE ${CMAKE_DL_LIBS})
  elseif(library_FILES)
    target_link_libraries(unified_api_${name} INTERFACE ${${prefix}_LIBRARY})
  endif()
endfunction()

find_dependency_target(dlpack dlpack/dlpack.h)
find_dependency_target(json nlohmann/json.hpp)
find_dependency_target(siphash highwayhash/sip_hash.h)

# These two are small, so their archives are preferred to more libraries to load.
find_dependency_target(farmhash farmhash.h FILES libfarmhash.a farmhash)
find_dependency_target(snappy snappy.h FILES libsnappy.a snappy)
# Debian's archive of RE2 cannot go into a shared library.
find_dependency_target(re2 re2/re2.h FILES re2)

# src/ops/text/unicode.h says when ICU is loaded.
find_dependency_target(icu unicode/ucnv.h LOADED)
find_dependency_target(opencl CL/cl.h LOADED)
# libzip is loaded by its soname; src/formats/zip.h says why.
find_dependency_target(libzip zip.h FILES zip LOADED)
file(REAL_PATH ${LIBZIP_LIBRARY} libzip_file)
string(REGEX MATCH "libzip\\.so\\.[0-9]+" libzip_soname ${libzip_file})
target_compile_definitions(unified_api_libzip INTERFACE UNIFIED_API_LIBZIP="${libzip_soname}")

add_library(unified_api_casting INTERFACE)
add_library(unified_api::casting ALIAS unified_api_casting)
target_include_directories(unified_api_casting SYSTEM INTERFACE ${LLVM_INCLUDE_DIR})
target_compile_definitions(unified_api_casting
  INTERFACE LLVM_DISABLE_ABI_BREAKING_CHECKS_ENFORCING=1)
