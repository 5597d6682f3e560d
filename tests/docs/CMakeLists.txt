# Compiles the C++ blocks of a page, between `before` and `after`, and runs them.
function(add_page_test name page before after)
  set(page ${PROJECT_SOURCE_DIR}/${page})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
  file(READ ${page} text)
  set(code "")
  while(text MATCHES "```cpp\n([^`]*)```(.*)")
    string(APPEND code "${CMAKE_MATCH_1}")
    set(text "${CMAKE_MATCH_2}")
  endwhile()
  if(NOT code)
    message(FATAL_ERROR "${page} has no C++ block")
  endif()
  file(CONFIGURE OUTPUT ${name}.cc CONTENT "@before@@code@@after@" @ONLY)
  add_executable(${name} ${CMAKE_CURRENT_BINARY_DIR}/${name}.cc)
  target_link_libraries(${name} PRIVATE unified_api::unified_api Threads::Threads)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_page_test(readme_test README.md "" "")
foreach(page cancellation checkpoints control_flow custom_ops devices gradients
    guide monitoring parallel saved_models state text training)
  add_page_test(${page}_page_test docs/${page}.md [[
#include <chrono>
#include <iostream>
#include <thread>
#include "unified_api/ops/text.h"
#include "unified_api/unified_api.h"
using namespace unified;
int main() {
]] "}\n")
endforeach()
set_tests_properties(devices_page_test PROPERTIES ENVIRONMENT UNIFIED_GPU=opencl:cpu)
