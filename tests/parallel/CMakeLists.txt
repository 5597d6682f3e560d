add_test_folder(parallel)
set_tests_properties(parallel_test PROPERTIES TIMEOUT 300)

add_test(NAME core_links_no_mpi COMMAND ${CMAKE_OBJDUMP} -p
  $<TARGET_FILE:unified_api> $<TARGET_FILE:tensorflow>)
set_tests_properties(core_links_no_mpi PROPERTIES FAIL_REGULAR_EXPRESSION "NEEDED +libmpi")

if(NOT TARGET unified_api::mpi)
  return()
endif()

# The launcher exits with 77 if it can have no network namespace. Open MPI itself leaks.
function(add_mpi_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES
    SKIP_RETURN_CODE 77 TIMEOUT 300 ENVIRONMENT ASAN_OPTIONS=detect_leaks=0)
endfunction()

find_package(MPI COMPONENTS C REQUIRED)
set(mpirun ${PROJECT_SOURCE_DIR}/scripts/mpirun-here)

add_executable(mpi_test mpi/mpi_test.cc)
target_link_libraries(mpi_test PRIVATE test_support unified_api::mpi MPI::MPI_C)
add_mpi_test(mpi_2_ranks ${mpirun} -np 2 $<TARGET_FILE:mpi_test> --gtest_brief=1)
add_mpi_test(mpi_3_ranks ${mpirun} -np 3 $<TARGET_FILE:mpi_test> --gtest_brief=1)

if(UNIFIED_API_BUILD_EXAMPLES)
  add_mpi_test(mpi_example ${CMAKE_CURRENT_SOURCE_DIR}/mpi/check_example
    ${mpirun} $<TARGET_FILE:fashion_mnist>)
endif()
