# Holds the manual to the code. Pages are found by their place, so a new one needs no entry here.

file(GLOB pages RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CONTRIBUTING.md
  ${PROJECT_SOURCE_DIR}/SECURITY.md ${PROJECT_SOURCE_DIR}/docs/*.md
  ${PROJECT_SOURCE_DIR}/tests/*/README.md)
list(TRANSFORM pages PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE page_files)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files} blocks.sh write-samples)
set(here ${CMAKE_CURRENT_SOURCE_DIR})

# One program holds all samples of a language, so the headers are compiled once.
function(add_samples language)
  execute_process(COMMAND ${here}/write-samples ${language} ${pages}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE code COMMAND_ERROR_IS_FATAL ANY)
  file(CONFIGURE OUTPUT samples.${language} CONTENT "@code@" @ONLY)
  add_executable(docs_${language}_samples ${CMAKE_CURRENT_BINARY_DIR}/samples.${language})
  target_link_libraries(docs_${language}_samples PRIVATE ${ARGN})
  set_target_properties(docs_${language}_samples PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()

add_samples(cpp unified_api::unified_api Threads::Threads)
add_samples(c unified_api::tensorflow)

foreach(page IN LISTS pages)
  file(READ ${PROJECT_SOURCE_DIR}/${page} text)
  if(NOT text MATCHES "```(cpp|c|console)\n")
    continue()
  endif()
  get_filename_component(name ${page} NAME_WE)
  add_test(NAME docs_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
    COMMAND ${here}/run-page ${page} ${PROJECT_BINARY_DIR} ${CMAKE_CURRENT_BINARY_DIR}/work/${name})
  string(REGEX REPLACE "build/bin/[a-z_]+_test " "" text "${text}")
  if(NOT UNIFIED_API_BUILD_EXAMPLES AND text MATCHES "\n[$] [^\n]*build/")
    message(STATUS "${page} is not tested, since it runs the examples")
    set_tests_properties(docs_${name} PROPERTIES DISABLED TRUE)
  endif()
endforeach()
set_tests_properties(docs_devices PROPERTIES ENVIRONMENT UNIFIED_GPU=opencl:cpu)

add_test(NAME docs_links COMMAND ${here}/check-links ${PROJECT_SOURCE_DIR} ${pages})
add_test(NAME docs_paths_and_excerpts COMMAND ${here}/check-pages ${PROJECT_SOURCE_DIR} ${pages})
add_test(NAME docs_commands
  COMMAND ${here}/check-commands ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${pages})
if(NOT UNIFIED_API_BUILD_EXAMPLES)
  message(STATUS "The manual's sh blocks are not checked, since they name the examples")
  set_tests_properties(docs_commands PROPERTIES DISABLED TRUE)
endif()
add_test(NAME docs_checks_can_fail
  COMMAND ${here}/check-mistakes ${CMAKE_CURRENT_BINARY_DIR}/work/mistakes)
