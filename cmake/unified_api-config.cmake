# find_package(unified_api) gives the targets unified_api::unified_api and, for
# the C library, unified_api::tensorflow.

include(CMakeFindDependencyMacro)
find_dependency(absl CONFIG)

include(${CMAKE_CURRENT_LIST_DIR}/unified_api-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/Traceable.cmake)
