# These tests see what a client sees: the C headers and the built library.

function(use_c_library target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE unified_api::tensorflow
    unified_api_dlpack unified_api_proto GTest::gmock GTest::gtest_main Threads::Threads ${CMAKE_DL_LIBS})
  target_compile_definitions(${target} PRIVATE LIBRARY_FOLDER="$<TARGET_FILE_DIR:tensorflow>")
endfunction()

add_library(c_api_client OBJECT client.cc)
use_c_library(c_api_client)

# Makes the test program `name` of the sources in `folder` and of client.cc.
function(add_c_test name folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
  list(REMOVE_ITEM sources ${CMAKE_CURRENT_SOURCE_DIR}/client.cc)
  add_executable(${name} $<TARGET_OBJECTS:c_api_client>)
  add_sources_in_units(${name} ${sources})
  use_c_library(${name})
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
  set(programs ${programs} $<TARGET_FILE:${name}> PARENT_SCOPE)
endfunction()

set(programs "")
add_c_test(c_api_test ${CMAKE_CURRENT_SOURCE_DIR})

# Each subfolder is a program too: custom_ops becomes c_api_custom_ops_test.
file(GLOB folders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */*.cc)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  add_c_test(c_api_${folder}_test ${CMAKE_CURRENT_SOURCE_DIR}/${folder})
endforeach()

target_sources(c_api_faults_test PRIVATE ../safety/faults/failing_heap.cc)

# Every header compiles alone, as C99 and as C++11.
set(header_root ${PROJECT_SOURCE_DIR}/include/compat)
file(GLOB_RECURSE headers RELATIVE ${header_root} CONFIGURE_DEPENDS ${header_root}/*.h)
add_library(c_api_header_check OBJECT)
foreach(header IN LISTS headers)
  foreach(ending c cc)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/headers/${header}.${ending})
    file(CONFIGURE OUTPUT ${source} CONTENT "#include \"${header}\"\ntypedef int not_empty;\n")
    target_sources(c_api_header_check PRIVATE ${source})
  endforeach()
endforeach()
target_include_directories(c_api_header_check PRIVATE ${header_root})
target_compile_options(c_api_header_check PRIVATE
  -pedantic -Werror $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>)
set_target_properties(c_api_header_check PROPERTIES
  C_STANDARD 99 C_EXTENSIONS OFF CXX_STANDARD 11 EXPORT_COMPILE_COMMANDS OFF)

add_test(NAME c_api_exports COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
  -DHEADERS=${PROJECT_BINARY_DIR}/include/compat
  -DLIBRARY=$<TARGET_FILE:tensorflow> "-DTESTS=${programs}"
  -P ${CMAKE_CURRENT_SOURCE_DIR}/check_exports.cmake)

if(UNIFIED_API_BUILD_EXAMPLES)
  add_test(NAME c_mlp COMMAND c_mlp ${CMAKE_CURRENT_BINARY_DIR}/mlp.pb)
endif()
