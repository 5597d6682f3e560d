# What the checks of this folder share. They work in WORK, and judge exported
# files with the program TOOL.

# Fails unless the command ends with `status` and prints what `pattern` matches.
function(run_for status pattern)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${WORK}
    RESULT_VARIABLE result OUTPUT_VARIABLE output ERROR_VARIABLE output)
  if(NOT result EQUAL status OR NOT output MATCHES "${pattern}")
    message(FATAL_ERROR
      "${ARGN}\nwas to give ${status} and print '${pattern}', but gave ${result}:\n${output}")
  endif()
  set(output "${output}" PARENT_SCOPE)
endfunction()

function(run pattern)
  run_for(0 "${pattern}" ${ARGN})
  set(output "${output}" PARENT_SCOPE)
endfunction()

# Checks a build of consumer/program.cc, whose `linkage` is shared or static.
function(check_program program linkage)
  run("\n  MatMul " ${TOOL} ops)
  string(REGEX MATCHALL "\n  [A-Za-z0-9_]+" names "${output}")
  file(WRITE ${WORK}/ops.txt ${names})
  list(LENGTH names count)
  file(REMOVE ${WORK}/affine.pb)
  run("result: float32.2. .0, 7.\nops: ${count}\n" ${program} affine.pb ops.txt)
  run("float32.2. .3, 21.\n" ${TOOL} run affine.pb --input "x=[1,10]")

  run("NEEDED" objdump -p ${program})
  set(actual static)
  if(output MATCHES "NEEDED +libunified_api")
    set(actual shared)
  endif()
  if(NOT actual STREQUAL linkage)
    message(FATAL_ERROR "${program} links the ${actual} library, not the ${linkage} one")
  endif()
endfunction()

# Checks a build of consumer/program.c.
function(check_c_program program)
  file(REMOVE ${WORK}/square.pb)
  run("result: 49\n" ${program} square.pb)
  run("float32.2. .1, 100.\n" ${TOOL} run square.pb --input "x=[1,10]")
endfunction()
