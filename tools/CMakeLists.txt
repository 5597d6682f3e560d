find_package(CLI11 CONFIG REQUIRED)

add_executable(unified export.cc inspect.cc main.cc ops.cc run.cc sections.cc)
target_link_libraries(unified PRIVATE unified_api::unified_api unified_api_internals CLI11::CLI11)
# Parsing a few arguments needs no speed, and CLI11 is slow to optimise.
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O0)
