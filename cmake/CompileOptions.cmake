# How this project's own targets are compiled. None of it reaches its users.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH)
  # An installed library still finds dependencies that lie off the loader's path.
  set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
endif()
# A parent project's choice of these would break the libraries.
set(CMAKE_UNITY_BUILD OFF)
if(CMAKE_CXX_VISIBILITY_PRESET)
  set(CMAKE_CXX_VISIBILITY_PRESET default)
endif()

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
  find_program(CCACHE ccache)
  if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # With these two, checkouts in other folders share the cache.
    set(CMAKE_CXX_COMPILER_LAUNCHER
      env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
  endif()
endif()

if(PROJECT_IS_TOP_LEVEL OR UNIFIED_API_WARNINGS_AS_ERRORS)
  add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
else()
  # Whoever builds a parent project cannot act on our warnings.
  add_compile_options(-w)
endif()
add_compile_options(
  # GCC raises this falsely for every moved absl::InlinedVector.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>
  $<$<BOOL:${UNIFIED_API_WARNINGS_AS_ERRORS}>:-Werror>
  # The kernels are vectorised by hand, so -O3 would only cost build time.
  $<$<CONFIG:Release>:-O2>
  # A fused and an unfused kernel must round alike.
  -ffp-contract=off
  -fno-semantic-interposition)
if(UNIFIED_API_UNITY_BUILD)
  # GCC takes each source of a unit for a header.
  add_compile_options($<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
endif()
add_link_options(LINKER:--as-needed)
if(NOT UNIFIED_API_SANITIZERS AND NOT CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  # A missing function would otherwise show only in the program that loads it.
  string(APPEND CMAKE_SHARED_LINKER_FLAGS " -Wl,-z,defs")
endif()

if(UNIFIED_API_SANITIZERS)
  add_compile_options(-O1 -g1 -fno-omit-frame-pointer
    -fsanitize=${UNIFIED_API_SANITIZERS} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${UNIFIED_API_SANITIZERS})
endif()

if(UNIFIED_API_COVERAGE)
  add_link_options(-fprofile-instr-generate)
endif()

# For the code under src/ alone: what guides the fuzzers, and what is counted.
function(instrument_this_folder)
  if(UNIFIED_API_BUILD_FUZZERS AND UNIFIED_API_SANITIZERS)
    add_compile_options(-fsanitize=fuzzer-no-link)
  endif()
  if(UNIFIED_API_COVERAGE)
    # The counts are dropped unless LLVM_PROFILE_FILE names a place for them.
    add_compile_options(-fprofile-instr-generate=/dev/null -fcoverage-mapping
      -fcoverage-compilation-dir=.)
  endif()
endfunction()
