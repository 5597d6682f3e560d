# unified_api::static, from the objects of the shared library.
#
# Ops register themselves, and a linker drops the members of an archive that
# nothing names. So this archive has one member, which needs no special flag.

# Appends what the items that follow bring into a link to `static_objects` and
# `static_libraries`. Of the targets, only those stay that the package finds.
function(unified_api_collect_link_items)
  foreach(item IN LISTS ARGN)
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" item "${item}")
    if(item MATCHES "^\\$<TARGET_OBJECTS:")
      list(APPEND static_objects ${item})
    elseif(item MATCHES "^(absl|protobuf|Threads)::")
      list(APPEND static_libraries ${item})
    elseif(TARGET ${item})
      get_target_property(type ${item} TYPE)
      if(type MATCHES "^(SHARED|STATIC|UNKNOWN)_LIBRARY$")
        get_target_property(file ${item} LOCATION)
        unified_api_collect_link_items(${file})
      endif()
      get_target_property(items ${item} INTERFACE_LINK_LIBRARIES)
      if(items)
        unified_api_collect_link_items(${items})
      endif()
    elseif(item MATCHES "^(/.*)/lib([^/]+)\\.(a|so[.0-9]*)$")
      # By name, since another machine may keep it elsewhere.
      if(NOT CMAKE_MATCH_1 IN_LIST CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES)
        list(APPEND static_libraries -L${CMAKE_MATCH_1})
      endif()
      list(APPEND static_libraries -l${CMAKE_MATCH_2})
    elseif(item MATCHES "^-")
      list(APPEND static_libraries ${item})
    elseif(item MATCHES "^[A-Za-z]")
      list(APPEND static_libraries -l${item})
    endif()
  endforeach()
  list(REMOVE_DUPLICATES static_libraries)
  set(static_objects ${static_objects} PARENT_SCOPE)
  set(static_libraries ${static_libraries} PARENT_SCOPE)
endfunction()

set(static_objects $<TARGET_OBJECTS:unified_api_version>)
set(static_libraries "")
unified_api_collect_link_items(unified_api_objects)

set(whole ${PROJECT_BINARY_DIR}/unified_api.o)
add_custom_command(OUTPUT ${whole}
  COMMAND ${CMAKE_LINKER} -r -o ${whole} ${static_objects}
  # The library's initialisers then run before the program's, as a shared one's do.
  COMMAND ${CMAKE_OBJCOPY} --rename-section .init_array=.init_array.01000 ${whole}
  DEPENDS ${static_objects}
  COMMENT "Joining the objects of the static library"
  COMMAND_EXPAND_LISTS VERBATIM)

add_library(unified_api_static STATIC ${whole})
add_library(unified_api::static ALIAS unified_api_static)
list(TRANSFORM static_objects REPLACE "^.*:(.*)>$" "\\1" OUTPUT_VARIABLE layers)
add_dependencies(unified_api_static ${layers})
target_link_libraries(unified_api_static PUBLIC unified_api_headers PRIVATE ${static_libraries})
set_target_properties(unified_api_static PROPERTIES LINKER_LANGUAGE CXX OUTPUT_NAME unified_api_static)
# Then it is built only for a target that links it.
if(NOT UNIFIED_API_INSTALL
    OR (default_linkage STREQUAL "shared" AND (UNIFIED_API_SANITIZERS OR UNIFIED_API_COVERAGE)))
  set_target_properties(unified_api_static PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
