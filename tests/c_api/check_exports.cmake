# Fails unless LIBRARY exports exactly the functions that HEADERS declare, under
# TensorFlow's symbol version, and each is used by one of the programs TESTS.

cmake_minimum_required(VERSION 3.22)

function(list_symbols file which out)
  execute_process(COMMAND ${NM} --dynamic ${which} --format=posix ${file}
    OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE " [^\n]*\n" ";" symbols "${table}")
  list(TRANSFORM symbols REPLACE "@@" "@")
  list(FILTER symbols EXCLUDE REGEX "^(VERS_1.0(@.*)?)?$")
  set(${out} ${symbols} PARENT_SCOPE)
endfunction()

# Complains of the items of the list `all` that the list `some` lacks.
function(expect_within all some complaint)
  set(missing ${${all}})
  list(REMOVE_ITEM missing ${${some}})
  if(missing)
    list(JOIN missing "\n  " lines)
    message(SEND_ERROR "${complaint}:\n  ${lines}")
  endif()
endfunction()

file(GLOB_RECURSE headers ${HEADERS}/*.h)
foreach(header IN LISTS headers)
  file(READ ${header} text)
  string(REGEX MATCHALL "\nTF_CAPI_EXPORT [^(]+" declarations "${text}")
  list(TRANSFORM declarations REPLACE "^.*[ \n]([A-Za-z0-9_]+)$" "\\1@VERS_1.0")
  list(APPEND declared ${declarations})
endforeach()
if(NOT declared)
  message(FATAL_ERROR "no header under ${HEADERS} declares a function")
endif()

list_symbols(${LIBRARY} --defined-only exported)
foreach(program IN LISTS TESTS)
  list_symbols(${program} --undefined-only symbols)
  list(APPEND used ${symbols})
endforeach()
expect_within(declared used "No test calls")

# The DLPack functions, as TensorFlow's own header declares them.
list(APPEND declared
  _ZN10tensorflow18TFE_HandleToDLPackEP16TFE_TensorHandleP10TSL_Status@VERS_1.0
  _ZN10tensorflow20TFE_HandleFromDLPackEPvP10TSL_StatusP11TFE_Context@VERS_1.0
  _ZN10tensorflow30TFE_CallDLManagedTensorDeleterEPv@VERS_1.0)
expect_within(declared exported "Declared but not exported")
expect_within(exported declared "Exported but not declared")
