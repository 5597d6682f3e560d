# A project that fetches the library from URL, and must stay as it was.

cmake_minimum_required(VERSION 3.22)
project(parent LANGUAGES C CXX)
enable_testing()

# The settings that a subproject could change for its parent.
function(list_settings out)
  get_cmake_property(names VARIABLES)
  list(FILTER names INCLUDE REGEX
    "^(CMAKE_(BUILD_TYPE|C_FLAGS|CXX_(FLAGS|STANDARD)|INSTALL_|.*_OUTPUT_DIRECTORY)|CPACK_|BUILD_)")
  foreach(name IN LISTS names)
    list(APPEND settings "${name}=${${name}}")
  endforeach()
  get_directory_property(options COMPILE_OPTIONS)
  set(${out} ${settings} ${options} PARENT_SCOPE)
endfunction()

list_settings(before)
include(fetch.cmake)
list_settings(after)
if(NOT before STREQUAL after)
  list(REMOVE_ITEM after ${before})
  message(FATAL_ERROR "unified_api has set ${after}")
endif()

# The library's headers are not written for these, and must not raise them.
add_compile_options(-Werror -Wconversion -Wshadow -Wpadded)

add_executable(program ../consumer/program.cc)
target_link_libraries(program PRIVATE unified_api::unified_api)

add_executable(shared_program ../consumer/program.cc)
target_link_libraries(shared_program PRIVATE unified_api::shared)
set_target_properties(shared_program PROPERTIES EXPORT_COMPILE_COMMANDS ON)

add_executable(c_program ../consumer/program.c)
target_link_libraries(c_program PRIVATE unified_api::tensorflow)
