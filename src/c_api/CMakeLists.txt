# The drop-in libtensorflow: lib/compat and include/compat in the build folder.

set(header_source ${PROJECT_SOURCE_DIR}/include/compat)
set(header_mirror ${PROJECT_BINARY_DIR}/include/compat)
file(GLOB_RECURSE headers RELATIVE ${header_source} CONFIGURE_DEPENDS ${header_source}/*.h)
foreach(header IN LISTS headers)
  add_custom_command(OUTPUT ${header_mirror}/${header}
    COMMAND ${CMAKE_COMMAND} -E copy ${header_source}/${header} ${header_mirror}/${header}
    DEPENDS ${header_source}/${header} VERBATIM)
endforeach()
list(TRANSFORM headers PREPEND ${header_mirror}/)
add_custom_target(tensorflow_headers DEPENDS ${headers})

file(GLOB shared_sources CONFIGURE_DEPENDS *.cc)
file(GLOB sources CONFIGURE_DEPENDS */*.cc)
# It defines, in C++, the names that the others know as C functions.
set_source_files_properties(eager/dlpack_cxx.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
add_library(unified_api_c_api OBJECT)
add_sources_in_units(unified_api_c_api ${shared_sources} ${sources})
target_include_directories(unified_api_c_api PRIVATE ${header_source})
target_link_libraries(unified_api_c_api PRIVATE unified_api_internals unified_api_proto)

# It holds every layer itself, so it is the only file that a program needs.
add_library(tensorflow SHARED)
add_library(unified_api::tensorflow ALIAS tensorflow)
add_dependencies(tensorflow tensorflow_headers)
target_include_directories(tensorflow INTERFACE $<BUILD_INTERFACE:${header_source}>)
target_link_libraries(tensorflow PRIVATE unified_api_c_api unified_api_objects)
set(version_script ${PROJECT_SOURCE_DIR}/cmake/libtensorflow.map)
target_link_options(tensorflow PRIVATE
  LINKER:--version-script=${version_script} LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
set_target_properties(tensorflow PROPERTIES
  LINK_DEPENDS ${version_script}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/compat
  SOVERSION 2)

# TensorFlow keeps some of its C functions in libtensorflow_framework. Here that
# is a second name of the same file, which the loader maps once.
foreach(name libtensorflow_framework.so libtensorflow_framework.so.2)
  add_custom_command(TARGET tensorflow POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E create_symlink
      $<TARGET_SONAME_FILE_NAME:tensorflow> $<TARGET_FILE_DIR:tensorflow>/${name}
    VERBATIM)
endforeach()

# What a plugin written in C calls when libunified_api loads it: the same
# functions and sonames, on that library's layers. src/formats/plugin.h says why.
add_library(plugin_host SHARED $<TARGET_OBJECTS:unified_api_proto>)
target_link_libraries(plugin_host PRIVATE
  unified_api unified_api_c_api unified_api_internals unified_api_proto)
target_link_options(plugin_host PRIVATE
  LINKER:--version-script=${version_script} LINKER:-Bsymbolic-functions)
file(CONFIGURE OUTPUT empty.c CONTENT "typedef int not_empty;\n")
add_library(plugin_host_framework SHARED ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
target_link_options(plugin_host_framework PRIVATE LINKER:--version-script=${version_script})
set_target_properties(plugin_host PROPERTIES OUTPUT_NAME tensorflow)
set_target_properties(plugin_host_framework PROPERTIES OUTPUT_NAME tensorflow_framework)
set_target_properties(plugin_host plugin_host_framework PROPERTIES
  LINK_DEPENDS ${version_script}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/unified_api/plugin_host
  SOVERSION 2)
add_dependencies(plugin_host plugin_host_framework)
