# A library for the tool: unified export build/lib/libexample_models.so -f mlp -o mlp.pb
unified_api_add_traceable_library(example_models traceable_models.cc)

add_executable(demo demo.cc)
target_link_libraries(demo PRIVATE unified_api::unified_api)

add_executable(lower_level lower_level.cc)
target_link_libraries(lower_level PRIVATE unified_api::unified_api unified_api::casting)

add_executable(c_mlp c_mlp.c)
target_link_libraries(c_mlp PRIVATE unified_api::tensorflow)
