# A project that knows only the installed package.

cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C CXX)

find_package(unified_api 0.1 REQUIRED)

add_executable(program program.cc)
target_link_libraries(program PRIVATE unified_api::unified_api)

# docs/install.md shows the lines above as a whole project.
find_package(unified_api 0.1 REQUIRED COMPONENTS ${COMPONENTS})

add_executable(c_program program.c)
target_link_libraries(c_program PRIVATE unified_api::tensorflow)

unified_api_add_traceable_library(models models.cc)
add_custom_target(exported ALL
  COMMAND unified_api::tool export $<TARGET_FILE:models> -o models.pb)

if(TARGET unified_api::static)
  add_executable(static_program program.cc)
  target_link_libraries(static_program PRIVATE unified_api::static ${BESIDE_STATIC})
endif()

if(TARGET unified_api::mpi)
  add_executable(mpi_program mpi_program.cc)
  target_link_libraries(mpi_program PRIVATE unified_api::mpi)
endif()

if(TARGET unified_api::casting)
  add_library(casting OBJECT casting.cc)
  target_link_libraries(casting PRIVATE unified_api::unified_api unified_api::casting)
endif()
