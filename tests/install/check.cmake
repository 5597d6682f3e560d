# Installs BUILD under WORK, away from the PREFIX that it was configured for.
# Then builds EXAMPLE against that, and runs it and the installed tool.

cmake_minimum_required(VERSION 3.22)

# Fails unless the command succeeds and prints what `pattern` matches.
function(run pattern)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${WORK}/example
    RESULT_VARIABLE result OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT result EQUAL 0 OR NOT output MATCHES "${pattern}")
    message(FATAL_ERROR "${ARGN}\nwas to print '${pattern}', but gave ${result}:\n${output}")
  endif()
endfunction()

file(REMOVE_RECURSE ${WORK})
file(MAKE_DIRECTORY ${WORK}/example)
set(root ${WORK}/root)

# Naming the only component keeps the manifest of a real installation.
set(ENV{DESTDIR} ${root})
run("libunified_api" ${CMAKE_COMMAND} --install ${BUILD} --component Unspecified)

file(GLOB exposed ${root}${LIB}/libtensorflow* ${root}${PREFIX}/include/tensorflow)
if(exposed)
  message(FATAL_ERROR "these would hide a real TensorFlow: ${exposed}")
endif()
file(READ ${root}${LIB}/cmake/unified_api/unified_api-targets.cmake targets)
cmake_path(SET source NORMALIZE ${EXAMPLE}/../../include)
string(FIND "${targets}" "${source}" position)
if(position GREATER_EQUAL 0)
  message(FATAL_ERROR "the package refers to ${source}")
endif()

run("Build files" ${CMAKE_COMMAND} -S ${EXAMPLE} -B . -G ${GENERATOR}
  -DCMAKE_PREFIX_PATH=${root}${PREFIX}
  -DCMAKE_C_COMPILER=${CC} -DCMAKE_CXX_COMPILER=${CXX}
  -DCMAKE_C_FLAGS=${FLAGS} -DCMAKE_CXX_FLAGS=${FLAGS})
run("use_lambert_w" ${CMAKE_COMMAND} --build . --parallel 2)

# W(1) is the omega constant.
run("W: +float64.* 0\\.56714329040978" ./use_lambert_w)
run("0\\.567143[0-9]*, 1\\.745528"
  ${root}${BIN}/unified run lambert_w.pb --plugin liblambert_w.so --input "x=[1,10]")

file(WRITE ${WORK}/example/count.pbtxt [[
node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_INT32 } } }
node { name: "bits" op: "CountBits" input: "x" attr { key: "T" value { type: DT_INT32 } } }
]])
run("int64.. 35\n"
  ${root}${BIN}/unified run count.pbtxt --plugin libpopcount.so --input "x=[7,-1]")

file(REMOVE_RECURSE ${WORK})
