# Fails unless LIBRARY and TOOL have all that the lists in the folder RELEASE name.

cmake_minimum_required(VERSION 3.22)

function(read_list file out)
  file(STRINGS ${RELEASE}/${file} lines)
  if(NOT lines)
    message(FATAL_ERROR "${RELEASE}/${file} is empty")
  endif()
  set(${out} ${lines} PARENT_SCOPE)
endfunction()

# Each line of `file` must be the first word of a line that the command prints.
function(expect_first_words file)
  read_list(${file} names)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX REPLACE "\n +" "\n" output "\n${output}")
  foreach(name IN LISTS names)
    string(FIND "${output}" "\n${name} " position)
    if(position LESS 0)
      message(SEND_ERROR "${name} of ${RELEASE}/${file} is gone")
    endif()
  endforeach()
endfunction()

expect_first_words(c_symbols.txt ${NM} --dynamic --defined-only --format=posix ${LIBRARY})
expect_first_words(ops.txt ${TOOL} ops)

read_list(tool_flags.txt uses)
foreach(use IN LISTS uses)
  separate_arguments(words UNIX_COMMAND ${use})
  list(POP_FRONT words command flag)
  if(NOT DEFINED help_of_${command})
    execute_process(COMMAND ${TOOL} ${command} --help
      OUTPUT_VARIABLE help_of_${command} COMMAND_ERROR_IS_FATAL ANY)
  endif()
  if(NOT help_of_${command} MATCHES "unified ${command}.*\n +(-[a-z], *)?${flag}[ ,\n]")
    message(SEND_ERROR "`unified ${use}` of ${RELEASE}/tool_flags.txt is gone")
  endif()
endforeach()
