# What `cmake --install` puts under its prefix. The result may be moved.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(own_libraries ${CMAKE_INSTALL_LIBDIR}/unified_api)
set(compat_headers ${CMAKE_INSTALL_INCLUDEDIR}/unified_api/compat)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/unified_api)

set_target_properties(unified_api_headers PROPERTIES EXPORT_NAME headers)
install(TARGETS unified_api unified_api_headers EXPORT unified_api
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/unified_api TYPE INCLUDE)

file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET unified APPEND PROPERTY INSTALL_RPATH $ORIGIN/${to_libraries})
install(TARGETS unified)

# Off the default paths, where these would hide a real TensorFlow.
install(TARGETS tensorflow EXPORT unified_api
  LIBRARY DESTINATION ${own_libraries}/compat
  INCLUDES DESTINATION ${compat_headers})
install(FILES
  $<TARGET_FILE_DIR:tensorflow>/libtensorflow_framework.so
  $<TARGET_FILE_DIR:tensorflow>/libtensorflow_framework.so.2
  DESTINATION ${own_libraries}/compat)
install(DIRECTORY include/compat/ DESTINATION ${compat_headers})
install(TARGETS plugin_host plugin_host_framework
  LIBRARY DESTINATION ${own_libraries}/plugin_host NAMELINK_SKIP)

install(EXPORT unified_api NAMESPACE unified_api::
  FILE unified_api-targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(unified_api-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES
  cmake/unified_api-config.cmake
  cmake/Traceable.cmake
  ${PROJECT_BINARY_DIR}/unified_api-config-version.cmake
  DESTINATION ${package_folder})
