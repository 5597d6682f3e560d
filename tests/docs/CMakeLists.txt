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
foreach(page checkpoints guide control_flow custom_ops gradients parallel saved_models state text training)
  add_page_test(${page}_page_test docs/${page}.md [[
#include <iostream>
#include <thread>
#include "unified_api/checkpoint.h"
#include "unified_api/custom_op.h"
#include "unified_api/file_access.h"
#include "unified_api/gradient_check.h"
#include "unified_api/lookup_table.h"
#include "unified_api/ops/text.h"
#include "unified_api/parallel_device.h"
#include "unified_api/safetensors.h"
#include "unified_api/saved_model.h"
#include "unified_api/unified_api.h"
using namespace unified;
int main() {
]] "}\n")
endforeach()
foreach(page cancellation monitoring)
  add_page_test(${page}_page_test docs/${page}.md [[
#include <chrono>
#include <iostream>
#include "unified_api/async_executor.h"
#include "unified_api/cancellation.h"
#include "unified_api/debugging.h"
#include "unified_api/monitoring.h"
#include "unified_api/unified_api.h"
using namespace unified;
int main() {
]] "}\n")
endforeach()
