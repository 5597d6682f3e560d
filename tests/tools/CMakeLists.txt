unified_api_add_traceable_library(test_models libraries/models.cc)

find_package(nlohmann_json CONFIG REQUIRED)
add_test_folder(tools nlohmann_json::nlohmann_json)
add_dependencies(tools_test unified test_models)
target_compile_definitions(tools_test PRIVATE
  TOOL="$<TARGET_FILE:unified>"
  TEST_MODELS="$<TARGET_FILE:test_models>"
  OP_REFERENCE="${PROJECT_SOURCE_DIR}/docs/ops.md"
  PLAIN_LIBRARY="$<TARGET_FILE:unified_api>")

# Each example fails if eager and traced results differ.
if(UNIFIED_API_BUILD_EXAMPLES)
  add_test(NAME example_demo COMMAND demo ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME example_lower_level COMMAND lower_level)
  add_test(NAME example_models COMMAND unified inspect $<TARGET_FILE:example_models>)
endif()
