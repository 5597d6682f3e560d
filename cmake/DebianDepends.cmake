# CPack runs this. It adds the packages that own CPACK_LOADED_LIBRARIES to Depends.

if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
foreach(library IN LISTS CPACK_LOADED_LIBRARIES)
  file(REAL_PATH ${library} file)
  execute_process(COMMAND dpkg-query --search ${file} OUTPUT_VARIABLE owner)
  if(NOT owner MATCHES "^([^: ]+):")
    message(FATAL_ERROR "No Debian package has ${file}, so a .deb cannot depend on it.")
  endif()
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", ${CMAKE_MATCH_1}")
endforeach()
