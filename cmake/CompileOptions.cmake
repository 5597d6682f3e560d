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

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
  find_program(CCACHE ccache)
  if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    # With the base directory set, checkouts in other folders share the cache.
    # The sloppiness is what it asks for to cache users of a precompiled header.
    set(CMAKE_CXX_COMPILER_LAUNCHER env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}
      CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime ${CCACHE})
  endif()
endif()

add_compile_options(
  -Wall -Wextra -Wno-missing-field-initializers
  # GCC raises this falsely for every moved absl::InlinedVector.
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>
  $<$<BOOL:${UNIFIED_API_WARNINGS_AS_ERRORS}>:-Werror>
  # The kernels are vectorised by hand, so -O3 would only cost build time.
  $<$<CONFIG:Release>:-O2>
  # A fused and an unfused kernel must round alike.
  -ffp-contract=off
  -fno-semantic-interposition)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT CMAKE_DISABLE_PRECOMPILE_HEADERS)
  # Lets ccache see which precompiled header a source uses.
  add_compile_options(-fpch-preprocess)
  # With such headers, GCC merges unrelated functions and then warns of their bounds.
  add_compile_options(-fno-ipa-icf)
endif()
add_link_options(LINKER:--as-needed)

if(UNIFIED_API_SANITIZERS)
  add_compile_options(-O1 -g1 -fno-omit-frame-pointer
    -fsanitize=${UNIFIED_API_SANITIZERS} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${UNIFIED_API_SANITIZERS})
endif()

# Precompiles the headers that follow `library`, which supplies them, for other
# targets to REUSE_FROM `name`.
function(add_precompiled_headers name library)
  file(CONFIGURE OUTPUT ${name}.cc CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cc)
  target_link_libraries(${name} PRIVATE ${library})
  target_precompile_headers(${name} PRIVATE ${ARGN})
  if(CMAKE_CXX_COMPILER_LAUNCHER)
    set_property(TARGET ${name} PROPERTY CXX_COMPILER_LAUNCHER
      ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/without-old-header.sh
      ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${name}.dir/cmake_pch.hxx.gch ${CMAKE_CXX_COMPILER_LAUNCHER})
  endif()
endfunction()
