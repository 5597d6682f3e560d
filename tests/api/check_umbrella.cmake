# Fails unless the umbrella header reaches exactly the public headers that need
# no other library:
#
#   cmake -DINCLUDE=<checkout>/include -P check_umbrella.cmake

cmake_minimum_required(VERSION 3.22)

set(apart unified_api/casting.h unified_api/dlpack.h unified_api/mpi_world.h)

set(reached "")
set(pending unified_api/unified_api.h)
while(pending)
  list(POP_FRONT pending header)
  if(NOT header IN_LIST reached)
    list(APPEND reached ${header})
    file(STRINGS ${INCLUDE}/${header} lines REGEX "^#include \"unified_api/")
    list(TRANSFORM lines REPLACE "^#include \"([^\"]*)\".*" "\\1")
    list(APPEND pending ${lines})
  endif()
endwhile()

file(GLOB_RECURSE headers RELATIVE ${INCLUDE} ${INCLUDE}/unified_api/*.h)
foreach(header IN LISTS headers)
  if(header IN_LIST apart AND header IN_LIST reached)
    message(SEND_ERROR "unified_api.h reaches ${header}, which needs another library")
  elseif(NOT header IN_LIST apart AND NOT header IN_LIST reached)
    message(SEND_ERROR "unified_api.h does not reach ${header}")
  endif()
endforeach()
