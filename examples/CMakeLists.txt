# A library for the tool: unified export build/lib/libexample_models.so -f mlp -o mlp.pb
unified_api_add_traceable_library(example_models traceable_models.cc)

add_executable(demo demo.cc)
target_link_libraries(demo PRIVATE unified_api::unified_api)

add_executable(lower_level lower_level.cc)
target_link_libraries(lower_level PRIVATE unified_api::unified_api unified_api::casting)

add_executable(c_mlp c_mlp.c)
target_link_libraries(c_mlp PRIVATE unified_api::tensorflow)

add_executable(logging_device logging_device.cc)
target_link_libraries(logging_device PRIVATE unified_api::unified_api)

add_executable(fit_ode fit_ode.cc)
target_link_libraries(fit_ode PRIVATE unified_api::unified_api)

# All of the example but its main function, which tests/examples checks.
add_library(fashion_mnist_parts STATIC fashion_mnist/dataset.cc)
target_link_libraries(fashion_mnist_parts PUBLIC
  unified_api::unified_api absl::str_format absl::strings ZLIB::ZLIB)

add_executable(fashion_mnist fashion_mnist/fashion_mnist.cc)
target_link_libraries(fashion_mnist PRIVATE fashion_mnist_parts absl::flags absl::flags_parse)

add_subdirectory(custom_op)
add_subdirectory(gpt2)
if(TARGET unified_api::mpi)
  target_link_libraries(fashion_mnist PRIVATE unified_api::mpi)
endif()
