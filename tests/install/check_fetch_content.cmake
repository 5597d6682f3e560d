# Builds parent/ in WORK, where it fetches the git repository URL.

cmake_minimum_required(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/steps.cmake)

# The library's sources are compiled with the flags and relative paths of the
# default preset, so that ccache has them.
set(clone ${WORK}/clone)
file(WRITE ${WORK}/cached.cmake "set(CMAKE_CXX_COMPILER_LAUNCHER
  env -C ${clone}/build CCACHE_BASEDIR=${clone} CCACHE_NOHASHDIR=1 ccache)\n")
# Of two declarations, the first counts.
file(WRITE ${WORK}/folders.cmake "include(FetchContent)
  FetchContent_Declare(unified_api GIT_REPOSITORY ${URL} GIT_TAG main
    SOURCE_DIR ${clone} BINARY_DIR ${clone}/build PATCH_COMMAND mkdir build)\n")

run("Build files" ${CMAKE_COMMAND} -G Ninja -S ${CMAKE_CURRENT_LIST_DIR}/parent -B parent
  -DURL=${URL} -DBUILD_SHARED_LIBS=OFF -DCMAKE_BUILD_TYPE=Release
  -DUNIFIED_API_WARNINGS_AS_ERRORS=ON
  -DCMAKE_PROJECT_parent_INCLUDE=${WORK}/folders.cmake
  -DCMAKE_PROJECT_unified_api_INCLUDE=${WORK}/cached.cmake)
run("" ${CMAKE_COMMAND} --build parent)

check_program(parent/program static)
check_program(parent/shared_program shared)
check_c_program(parent/c_program)

run("Total Tests: 0\n" ${CMAKE_CTEST_COMMAND} --test-dir parent --show-only)
run("" ${CMAKE_COMMAND} --install parent --prefix installed)
if(EXISTS ${WORK}/installed)
  message(FATAL_ERROR "installing the parent has installed the library:\n${output}")
endif()
file(READ ${WORK}/parent/compile_commands.json commands)
if(NOT commands MATCHES "-Wshadow" OR commands MATCHES " -(Wall|Wextra|Wno-|O2|ffp-|fno-|fvisib)")
  message(FATAL_ERROR "the parent's flags are not its own:\n${commands}")
endif()
