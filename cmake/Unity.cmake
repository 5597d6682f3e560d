# Compiles several sources as one unit, so that the templates they share are
# instantiated once. Hence a file's own names must be unique in its folder.
#
# CMake's UNITY_BUILD would write absolute paths, which ccache cannot share
# between checkouts, and regroup all later sources when one is added.

# Gives `target` the sources that follow it, in units of neighbours.
function(add_sources_in_units target)
  if(NOT UNIFIED_API_UNITY_BUILD)
    target_sources(${target} PRIVATE ${ARGN})
    return()
  endif()
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  set(unit "")
  set(unit_folder "")
  foreach(source IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH source)
    get_source_file_property(is_alone ${source} SKIP_UNITY_BUILD_INCLUSION)
    if(is_alone)
      target_sources(${target} PRIVATE ${source})
      continue()
    endif()
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    cmake_path(GET source PARENT_PATH folder)
    list(LENGTH unit size)
    # Names, not positions, decide where a unit begins.
    string(MD5 hash ${source})
    if(NOT folder STREQUAL unit_folder OR size EQUAL 16
        OR (size GREATER_EQUAL 7 AND hash MATCHES "^[0-3]"))
      unified_api_add_unit(${target} ${unit})
      set(unit "")
      set(unit_folder ${folder})
    endif()
    list(APPEND unit ${source})
  endforeach()
  unified_api_add_unit(${target} ${unit})
endfunction()

# Gives `target` one file that includes the sources, named after the first.
function(unified_api_add_unit target)
  if(NOT ARGN)
    return()
  endif()
  set(file ${PROJECT_BINARY_DIR}/units/${ARGV1})
  list(TRANSFORM ARGN REPLACE ".+" "#include <\\0>\n" OUTPUT_VARIABLE lines)
  string(JOIN "" content ${lines})
  file(CONFIGURE OUTPUT ${file} CONTENT "${content}")
  target_sources(${target} PRIVATE ${file})
endfunction()
