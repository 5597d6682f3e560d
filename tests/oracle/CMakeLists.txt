# The tests here are pytest's, and scripts/check-tensorflow runs them.

add_executable(write_models write_models.cc)
target_include_directories(write_models PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(write_models PRIVATE unified_api::unified_api)

add_executable(saved_models saved_models.cc)
target_link_libraries(saved_models PRIVATE unified_api::unified_api)

add_executable(write_collectives write_collectives.cc)
target_link_libraries(write_collectives PRIVATE unified_api::unified_api)
