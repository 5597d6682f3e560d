# `cpack` in the build folder makes a .tar.gz and, where dpkg is, a .deb.

set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_FILE_NAME unified_api-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The maintainers of unified_api" CACHE STRING "The maintainer of the packages")
set(CPACK_PACKAGE_DESCRIPTION "\
A C++20 library that runs a computation eagerly or traces it into a graph, and
reads and writes TensorFlow's files. It comes with its headers, the tool
'unified', and a replacement for TensorFlow's C library.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_SOURCE_IGNORE_FILES "/\\.git" "^${PROJECT_SOURCE_DIR}/build(-[^/]*)?/")
set(CPACK_SOURCE_GENERATOR TGZ)
set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()

set(CPACK_DEBIAN_PACKAGE_NAME unified-api)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The public headers include abseil's.
set(CPACK_DEBIAN_PACKAGE_DEPENDS libabsl-dev)
if(default_linkage STREQUAL "static")
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS
    ", libprotobuf-dev, libre2-dev, libsnappy-dev, libfarmhash-dev")
endif()
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "graphviz, ocl-icd-libopencl1, llvm-dev, libdlpack-dev")
# Not CPack's own list of shared libraries, which would offer ours as libtensorflow.
file(CONFIGURE OUTPUT debian/triggers CONTENT "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_BINARY_DIR}/debian/triggers)

# No linker sees the libraries that are loaded on first use.
find_library(ICU_LIBRARY icuuc)
set(CPACK_LOADED_LIBRARIES ${LIBZIP_LIBRARY} ${ICU_LIBRARY})
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/DebianDepends.cmake)
set(CPACK_POST_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/DebianSize.cmake)

include(CPack)
