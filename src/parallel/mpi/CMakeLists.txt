# libunified_api_mpi, the only library that links MPI. It is left out if there is none.

option(UNIFIED_API_MPI "Build unified_api::mpi if Open MPI is found" ON)
if(UNIFIED_API_MPI)
  find_package(MPI COMPONENTS C QUIET)
endif()
if(NOT UNIFIED_API_MPI OR NOT MPI_C_FOUND)
  message(STATUS "unified_api::mpi is left out")
  return()
endif()

add_library(unified_api_mpi SHARED mpi_processes.cc mpi_world.cc)
add_library(unified_api::mpi ALIAS unified_api_mpi)
target_link_libraries(unified_api_mpi PUBLIC unified_api PRIVATE unified_api_internals MPI::MPI_C)
target_compile_definitions(unified_api_mpi PRIVATE OMPI_SKIP_MPICXX INTERFACE UNIFIED_API_HAS_MPI)
target_link_options(unified_api_mpi PRIVATE LINKER:--version-script=${version_script})
set_target_properties(unified_api_mpi PROPERTIES
  LINK_DEPENDS ${version_script}
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
