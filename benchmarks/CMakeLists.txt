# Makes build/bin/`name` of `name`.cc, with the libraries that follow it.
function(add_benchmark name)
  add_executable(${name} ${name}.cc)
  target_link_libraries(${name} PRIVATE
    unified_api::unified_api benchmark::benchmark_main ${ARGN})
endfunction()

add_benchmark(cancellation_benchmark)
add_benchmark(conv_benchmark)
add_benchmark(gpu_benchmark unified_api_internals)
add_benchmark(overhead_benchmark)
add_benchmark(threads_benchmark unified_api::tensorflow)

add_executable(growth_benchmark growth_benchmark.cc ${PROJECT_SOURCE_DIR}/tests/safety/large_graphs.cc)
target_include_directories(growth_benchmark PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(growth_benchmark PRIVATE
  unified_api::unified_api unified_api_internals unified_api::tensorflow)
# The libraries do the work that counts.
target_compile_options(growth_benchmark PRIVATE -O0)

find_package(ZLIB REQUIRED)
add_executable(refusals_benchmark refusals_benchmark.cc)
target_include_directories(refusals_benchmark PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(refusals_benchmark PRIVATE ZLIB::ZLIB)

# What MatMul is measured against, compiled at its best for this very machine.
find_package(OpenMP COMPONENTS CXX)
if(OpenMP_CXX_FOUND)
  add_library(matmul_peers OBJECT matmul_peers.cc)
  target_link_libraries(matmul_peers PUBLIC OpenMP::OpenMP_CXX PRIVATE Eigen3::Eigen)
  # GCC's own AVX-512 headers trip -Wmaybe-uninitialized inside Eigen.
  target_compile_options(matmul_peers PRIVATE -O3 -march=native -ffp-contract=fast
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  add_benchmark(matmul_benchmark matmul_peers)
else()
  message(STATUS "matmul_benchmark is left out: Eigen needs OpenMP to use threads")
endif()

if(TARGET unified_api::mpi)
  add_executable(ranks_benchmark ranks_benchmark.cc)
  target_include_directories(ranks_benchmark PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(ranks_benchmark PRIVATE unified_api::mpi)
endif()
