add_test_folder(examples fashion_mnist_parts)
target_sources(examples_test PRIVATE ../exec/heap_watch.cc)

# It fails unless it finds the parameter.
add_test(NAME example_fit_ode COMMAND fit_ode)
