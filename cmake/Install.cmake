# What `cmake --install` puts under its prefix. The result may be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME unified_api)
set(own_libraries ${CMAKE_INSTALL_LIBDIR}/unified_api)
set(compat_headers ${CMAKE_INSTALL_INCLUDEDIR}/unified_api/compat)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/unified_api)
set(document_folder ${CMAKE_INSTALL_DATAROOTDIR}/doc/unified_api)
# The archive is nearly as large as all the rest, so it comes only when it is asked for.
set(static_component COMPONENT unified_api_static EXCLUDE_FROM_ALL)
if(default_linkage STREQUAL "static")
  set(static_component "")
endif()

# The names of local functions would add a third. The build folder keeps them.
if(PROJECT_IS_TOP_LEVEL)
  install(CODE "$<$<CONFIG:Release,MinSizeRel>:set(CMAKE_INSTALL_DO_STRIP TRUE)>")
endif()

# The libraries and the tool.

set_target_properties(unified_api PROPERTIES EXPORT_NAME shared)
set_target_properties(unified_api_headers PROPERTIES EXPORT_NAME headers)
install(TARGETS unified_api unified_api_headers EXPORT unified_api
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/unified_api TYPE INCLUDE)

set_target_properties(unified_api_static PROPERTIES EXPORT_NAME static)
install(TARGETS unified_api_static EXPORT unified_api_static ARCHIVE ${static_component})

if(TARGET unified_api_mpi)
  set_target_properties(unified_api_mpi PROPERTIES EXPORT_NAME mpi)
  set_property(TARGET unified_api_mpi APPEND PROPERTY INSTALL_RPATH $ORIGIN)
  install(TARGETS unified_api_mpi EXPORT unified_api)
endif()

file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(unified PROPERTIES EXPORT_NAME tool)
set_property(TARGET unified APPEND PROPERTY INSTALL_RPATH $ORIGIN/${to_libraries})
install(TARGETS unified EXPORT unified_api)

# The C library lies off the default paths, where it would hide a real TensorFlow.

install(TARGETS tensorflow EXPORT unified_api
  LIBRARY DESTINATION ${own_libraries}/compat
  INCLUDES DESTINATION ${compat_headers})
install(FILES
  $<TARGET_FILE_DIR:tensorflow>/libtensorflow_framework.so
  $<TARGET_FILE_DIR:tensorflow>/libtensorflow_framework.so.2
  DESTINATION ${own_libraries}/compat)
install(DIRECTORY include/compat/ DESTINATION ${compat_headers})
set_property(TARGET plugin_host APPEND PROPERTY INSTALL_RPATH $ORIGIN/../..)
install(TARGETS plugin_host plugin_host_framework
  LIBRARY DESTINATION ${own_libraries}/plugin_host NAMELINK_SKIP)

# The manual.

install(FILES CONTRIBUTING.md LICENSE README.md SECURITY.md DESTINATION ${document_folder})
install(DIRECTORY docs examples DESTINATION ${document_folder} PATTERN __pycache__ EXCLUDE)

# The manual links to the schema and the headers by their places among the sources.
install(DIRECTORY proto/unified DESTINATION ${document_folder}/proto)
file(RELATIVE_PATH to_headers
  ${CMAKE_INSTALL_FULL_DATAROOTDIR}/doc/unified_api/include ${CMAKE_INSTALL_FULL_INCLUDEDIR}/unified_api)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/manual/include)
file(CREATE_LINK ${to_headers} ${PROJECT_BINARY_DIR}/manual/include/unified_api SYMBOLIC)
install(DIRECTORY ${PROJECT_BINARY_DIR}/manual/include DESTINATION ${document_folder})

# The CMake package.

install(EXPORT unified_api NAMESPACE unified_api::
  FILE unified_api-targets.cmake DESTINATION ${package_folder})
# Not "unified_api-targets-...", which the file above would take for a configuration.
install(EXPORT unified_api_static NAMESPACE unified_api::
  FILE unified_api-static.cmake DESTINATION ${package_folder} ${static_component})
configure_file(cmake/unified_api-config.cmake.in unified_api-config.cmake @ONLY)
write_basic_package_version_file(unified_api-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES
  cmake/Traceable.cmake
  ${PROJECT_BINARY_DIR}/unified_api-config.cmake
  ${PROJECT_BINARY_DIR}/unified_api-config-version.cmake
  DESTINATION ${package_folder})

# The pkg-config files.

# Installs `name`.pc. INSTALL has further arguments for install().
function(unified_api_install_pc name description)
  cmake_parse_arguments(PARSE_ARGV 2 pc "" "" "REQUIRES;CFLAGS;LIBS;INSTALL")
  foreach(field REQUIRES CFLAGS LIBS)
    list(JOIN pc_${field} " " pc_${field})
  endforeach()
  file(RELATIVE_PATH to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  string(REGEX REPLACE "/$" "" to_prefix ${to_prefix})
  file(RELATIVE_PATH libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
  file(RELATIVE_PATH includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/library.pc.in pkgconfig/${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/pkgconfig/${name}.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig ${pc_INSTALL})
endfunction()

get_target_property(public_modules unified_api_headers INTERFACE_LINK_LIBRARIES)
list(TRANSFORM public_modules REPLACE "::" "_")

set(static_modules ${static_libraries})
list(FILTER static_modules INCLUDE REGEX "^(absl|protobuf)::")
list(TRANSFORM static_modules REPLACE "^absl::" "absl_")
list(TRANSFORM static_modules REPLACE "^protobuf::lib" "")
set(static_flags ${static_libraries})
list(FILTER static_flags INCLUDE REGEX "^-")

unified_api_install_pc(unified_api-shared "${PROJECT_DESCRIPTION}; the shared library"
  REQUIRES ${public_modules} CFLAGS [[-I${includedir}]] LIBS [[-L${libdir}]] -lunified_api)
unified_api_install_pc(unified_api-static "${PROJECT_DESCRIPTION}; the static library"
  REQUIRES ${static_modules} CFLAGS [[-I${includedir}]]
  LIBS [[-L${libdir}]] -lunified_api_static ${static_flags} -pthread
  INSTALL ${static_component})
unified_api_install_pc(unified_api "${PROJECT_DESCRIPTION}" REQUIRES unified_api-${default_linkage})
# Without the run path, the loader would find a real TensorFlow or none.
unified_api_install_pc(unified_api-tensorflow "A replacement for TensorFlow's C library"
  CFLAGS [[-I${includedir}/unified_api/compat]]
  LIBS [[-L${libdir}/unified_api/compat]] [[-Wl,-rpath,${libdir}/unified_api/compat]] -ltensorflow)
if(TARGET unified_api_mpi)
  unified_api_install_pc(unified_api-mpi "Collectives of unified_api between processes"
    REQUIRES unified_api-shared CFLAGS -DUNIFIED_API_HAS_MPI LIBS [[-L${libdir}]] -lunified_api_mpi)
endif()
