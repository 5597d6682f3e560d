add_test_folder(examples fashion_mnist_parts gpt2_parts)
target_sources(examples_test PRIVATE ../exec/heap_watch.cc)

# It fails unless it finds the parameter.
add_test(NAME example_fit_ode COMMAND fit_ode)

add_test(NAME example_logging_device COMMAND logging_device)
set_tests_properties(example_logging_device PROPERTIES
  PASS_REGULAR_EXPRESSION "Mul float32\\[2\\] float32\\[2\\].*\\[2, 4\\]} on LOG:0")
