# scripts/check-package checks CPack's files and FetchContent.

get_target_property(lacks_static unified_api_static EXCLUDE_FROM_ALL)
string(JOIN ":" dependency_prefixes ${CMAKE_PREFIX_PATH} $ENV{CMAKE_PREFIX_PATH})
cmake_path(SET dependency_libdir NORMALIZE ${absl_DIR}/../..)
set(flags "")
if(UNIFIED_API_SANITIZERS)
  set(flags -fsanitize=${UNIFIED_API_SANITIZERS})
endif()
set(is_instrumented OFF)
if(UNIFIED_API_SANITIZERS OR UNIFIED_API_COVERAGE)
  set(is_instrumented ON)
endif()

file(GENERATE OUTPUT settings.cmake CONTENT "
set(SOURCE ${PROJECT_SOURCE_DIR})
set(BUILD ${PROJECT_BINARY_DIR})
set(WORK ${CMAKE_CURRENT_BINARY_DIR}/work)
set(VERSION ${PROJECT_VERSION})
set(BINDIR ${CMAKE_INSTALL_BINDIR})
set(LIBDIR ${CMAKE_INSTALL_LIBDIR})
set(DATADIR ${CMAKE_INSTALL_DATAROOTDIR})
set(GENERATOR \"${CMAKE_GENERATOR}\")
set(CC ${CMAKE_C_COMPILER})
set(CXX ${CMAKE_CXX_COMPILER})
set(PKG_CONFIG ${PKG_CONFIG})
set(FLAGS ${flags})
set(LINKER_FLAGS \"${CMAKE_EXE_LINKER_FLAGS}\")
set(DEPENDENCY_PREFIXES ${dependency_prefixes})
set(DEPENDENCY_LIBDIR ${dependency_libdir})
set(DEFAULT_LINKAGE ${default_linkage})
set(MPI $<$<TARGET_EXISTS:unified_api::mpi>:mpi>)
set(STATIC $<$<NOT:$<BOOL:${lacks_static}>>:static>)
set(IS_PLAIN_RELEASE $<AND:$<CONFIG:Release>,$<NOT:$<BOOL:${is_instrumented}>>>)
")
add_test(NAME install COMMAND ${CMAKE_COMMAND} -DSETTINGS=${CMAKE_CURRENT_BINARY_DIR}/settings.cmake
  -P ${CMAKE_CURRENT_SOURCE_DIR}/check_install.cmake)

# One message names all that is missing.
add_test(NAME missing_dependencies COMMAND ${CMAKE_COMMAND} -G ${CMAKE_GENERATOR}
  -S ${PROJECT_SOURCE_DIR} -B missing -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
  -DCMAKE_DISABLE_FIND_PACKAGE_absl=ON -DRE2_LIBRARY=OFF)
set_tests_properties(missing_dependencies PROPERTIES
  PASS_REGULAR_EXPRESSION "CMake Error.*abseil.*apt-get install libabsl-dev[^\n]* libre2-dev")

# Gives clang-tidy the flags for the programs that those tests build.
add_library(install_consumers OBJECT EXCLUDE_FROM_ALL
  consumer/casting.cc consumer/mpi_program.cc consumer/program.c consumer/program.cc)
target_link_libraries(install_consumers PRIVATE
  unified_api::unified_api unified_api::casting unified_api::tensorflow)
