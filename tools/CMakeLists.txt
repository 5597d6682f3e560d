find_package(nlohmann_json CONFIG REQUIRED)

add_executable(unified bench.cc check.cc devices.cc inspect.cc inspect_json.cc inspect_plan.cc
  main.cc ops.cc run.cc sections.cc timeline.cc)
add_executable(unified_api::tool ALIAS unified)
target_link_libraries(unified PRIVATE
  unified_api::shared unified_api_internals CLI11::CLI11 nlohmann_json::nlohmann_json)
add_dependencies(unified plugin_host)
# These need no speed, and their libraries are slow to optimise.
set_source_files_properties(inspect_json.cc main.cc timeline.cc PROPERTIES COMPILE_OPTIONS -O0)
