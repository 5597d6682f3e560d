add_test(NAME api_umbrella COMMAND ${CMAKE_COMMAND} -DINCLUDE=${PROJECT_SOURCE_DIR}/include
  -P ${CMAKE_CURRENT_SOURCE_DIR}/check_umbrella.cmake)

# What a user's build passes to the compiler.
set(folders $<TARGET_PROPERTY:unified_api::unified_api,INTERFACE_INCLUDE_DIRECTORIES>)
add_test(NAME api_mistakes COMMAND ${CMAKE_COMMAND}
  -DCOMPILER=${CMAKE_CXX_COMPILER}
  "-DFLAGS=${CMAKE_CXX_FLAGS}"
  "-DINCLUDES=${folders}"
  -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/mistakes.cc
  -P ${CMAKE_CURRENT_SOURCE_DIR}/check_mistakes.cmake)

# Gives clang-tidy the flags for that file.
add_library(api_mistakes OBJECT EXCLUDE_FROM_ALL mistakes.cc)
target_link_libraries(api_mistakes PRIVATE unified_api::unified_api)

add_library(api_own_names OBJECT own_names.cc)
target_link_libraries(api_own_names PRIVATE unified_api::unified_api)
