# What a project sees of the libraries, once both are defined.

# This project's own tests and examples load plugins, which need the shared one.
if(default_linkage STREQUAL "static" AND NOT PROJECT_IS_TOP_LEVEL)
  add_library(unified_api::unified_api ALIAS unified_api_static)
else()
  add_library(unified_api::unified_api ALIAS unified_api)
endif()

# With these, CMake refuses a program that would hold two registries of ops.
set_target_properties(unified_api PROPERTIES INTERFACE_UNIFIED_API_LINKAGE shared)
set_target_properties(unified_api_static PROPERTIES INTERFACE_UNIFIED_API_LINKAGE static)
set_target_properties(unified_api unified_api_static PROPERTIES
  COMPATIBLE_INTERFACE_STRING UNIFIED_API_LINKAGE)

# A parent's warnings pass over our headers, as they do over installed ones.
if(NOT PROJECT_IS_TOP_LEVEL)
  foreach(target unified_api unified_api_static)
    target_include_directories(${target} SYSTEM INTERFACE
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  endforeach()
  target_include_directories(tensorflow SYSTEM INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/compat>)
endif()
