unified_api_add_traceable_library(cpp_plugin plugins/cpp_plugin.cc)

# Builds plugins/c_plugin.c for the op `op`, with the definitions that follow.
function(add_c_plugin name op)
  add_library(${name} MODULE plugins/c_plugin.c)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include/compat)
  target_compile_definitions(${name} PRIVATE OP_NAME="${op}" ${ARGN})
endfunction()

add_c_plugin(linked_plugin Linked AT_LOAD)
target_link_libraries(linked_plugin PRIVATE unified_api::tensorflow)
# These leave the C functions to whoever loads them.
add_c_plugin(unlinked_plugin Unlinked)
add_c_plugin(clashing_plugin MatMul AT_LOAD)

add_test_folder(custom ${CMAKE_DL_LIBS})
target_compile_definitions(custom_test PRIVATE
  TOOL="$<TARGET_FILE:unified>"
  TEST_MODELS="$<TARGET_FILE:cpp_plugin>"
  C_LIBRARY="$<TARGET_FILE:tensorflow>")
add_dependencies(custom_test unified)
foreach(test custom_test c_api_custom_ops_test)
  target_compile_definitions(${test} PRIVATE PLUGIN_FOLDER="$<TARGET_FILE_DIR:cpp_plugin>")
  add_dependencies(${test} cpp_plugin linked_plugin unlinked_plugin clashing_plugin)
endforeach()
target_sources(c_api_custom_ops_test PRIVATE ../c_api/graph_fixture.cc)
