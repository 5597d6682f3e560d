# Fails if a file under ROOT includes what its layer may not:
#
#   cmake -DROOT=<checkout> -P check.cmake

cmake_minimum_required(VERSION 3.22)

# A folder may include itself and the rows above it.
set(rows
  "include/unified_api"
  "src/core"
  "src/expr"
  "src/ops"
  "src/graph"
  "src/tracing"
  "src/autodiff"
  "src/exec"
  "src/devices/cpu src/devices/gpu"
  "src/parallel"
  "src/custom"
  "src/formats"
  "src/runtime"
  "src/c_api tools")

# Sets `layer` to the folder of the table that holds `path`, and `row` to its
# position. Both are empty if there is none.
function(find_layer path layer row)
  set(${layer} "" PARENT_SCOPE)
  set(${row} "" PARENT_SCOPE)
  set(position 0)
  foreach(folders IN LISTS rows)
    string(REPLACE " " "|" any_folder "${folders}")
    if(path MATCHES "^(${any_folder})/")
      set(${layer} ${CMAKE_MATCH_1} PARENT_SCOPE)
      set(${row} ${position} PARENT_SCOPE)
    endif()
    math(EXPR position "${position} + 1")
  endforeach()
endfunction()

# `spelling` has its quotes or angle brackets.
function(check_public_include file spelling)
  if(spelling MATCHES "^.(unified_api|absl)/[^.]+\\.h.$" OR spelling MATCHES "^<[a-z_]+>$")
    return()
  endif()
  if(NOT (spelling MATCHES "^.llvm/" AND file STREQUAL "include/unified_api/casting.h"))
    message(SEND_ERROR " ${file} is public, and may not include ${spelling}")
  endif()
endfunction()

function(check_include file spelling)
  find_layer(${file} layer row)
  string(REGEX REPLACE "^.(.*).$" "\\1" header ${spelling})
  cmake_path(GET file PARENT_PATH folder)
  foreach(candidate ${folder}/${header} src/${header} ${header})
    cmake_path(NORMAL_PATH candidate)
    if(EXISTS ${ROOT}/${candidate} AND NOT IS_DIRECTORY ${ROOT}/${candidate})
      find_layer(${candidate} included_layer included_row)
      if(NOT (included_layer STREQUAL layer OR included_row LESS row))
        message(SEND_ERROR " ${file} may not include ${spelling}, which is not above ${layer}")
      endif()
      return()
    endif()
  endforeach()
endfunction()

file(GLOB_RECURSE files RELATIVE ${ROOT}
  ${ROOT}/include/unified_api/* ${ROOT}/src/* ${ROOT}/tools/*)
list(FILTER files INCLUDE REGEX "\\.(h|c|cc|inc)$")
# The library's version belongs to no layer.
list(REMOVE_ITEM files src/version.cc)
if(NOT files)
  message(FATAL_ERROR " there are no sources under ${ROOT}")
endif()

foreach(file IN LISTS files)
  find_layer(${file} layer row)
  if(NOT layer)
    message(SEND_ERROR " ${file} is in no layer of the table")
    continue()
  endif()
  file(STRINGS ${ROOT}/${file} lines REGEX "^[ \t]*#[ \t]*include")
  string(REGEX MATCHALL "include[ \t]*[\"<][^\">]+[\">]" includes "${lines}")
  list(TRANSFORM includes REPLACE "^include[ \t]*" "")
  foreach(spelling IN LISTS includes)
    if(row EQUAL 0)
      check_public_include(${file} ${spelling})
    else()
      check_include(${file} ${spelling})
    endif()
  endforeach()
endforeach()
