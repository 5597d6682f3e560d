# Fails unless SOURCE compiles, and with MISTAKES defined draws the errors that
# its "Says" comments give as regular expressions:
#
#   cmake -DCOMPILER=g++ -DINCLUDES=<folders> -DSOURCE=mistakes.cc -P check_mistakes.cmake

cmake_minimum_required(VERSION 3.22)

set(ENV{LC_ALL} C)
separate_arguments(FLAGS UNIX_COMMAND "${FLAGS}")
list(FILTER INCLUDES INCLUDE REGEX .)
list(TRANSFORM INCLUDES PREPEND -I)
set(compile ${COMPILER} ${FLAGS} ${INCLUDES} -std=c++20 -fsyntax-only -fdiagnostics-color=never
  -Werror=unused-result -Werror=unused-value ${SOURCE})

execute_process(COMMAND ${compile} COMMAND_ERROR_IS_FATAL ANY)

execute_process(COMMAND ${COMPILER} --version OUTPUT_VARIABLE version)
if(version MATCHES clang)
  list(APPEND compile -ferror-limit=0)
endif()
execute_process(COMMAND ${compile} -DMISTAKES RESULT_VARIABLE result ERROR_VARIABLE errors)
if(result EQUAL 0)
  message(FATAL_ERROR "the mistakes compile")
endif()

get_filename_component(name ${SOURCE} NAME)
file(READ ${SOURCE} rest)
set(line 1)
set(count 0)
set(failures "")
while(rest MATCHES "// Says: ([^\n]*)\n")
  set(words "${CMAKE_MATCH_1}")
  string(FIND "${rest}" "${CMAKE_MATCH_0}" begin)
  string(LENGTH "${CMAKE_MATCH_0}" length)
  math(EXPR end "${begin} + ${length}")
  string(SUBSTRING "${rest}" 0 ${end} passed)
  string(SUBSTRING "${rest}" ${end} -1 rest)
  string(REGEX REPLACE "[^\n]" "" line_ends "${passed}")
  string(LENGTH "${line_ends}" lines)
  math(EXPR line "${line} + ${lines}")
  math(EXPR count "${count} + 1")

  string(REPLACE ".*" "[^\n]*" within_a_line "${words}")
  if(NOT errors MATCHES "${name}:${line}:")
    string(APPEND failures "\n  line ${line} draws no error")
  elseif(NOT errors MATCHES "${within_a_line}")
    string(APPEND failures "\n  no error for line ${line} says: ${words}")
  endif()
endwhile()

if(count EQUAL 0)
  message(FATAL_ERROR "${name} lists no mistake")
elseif(failures)
  message("${errors}")
  message(FATAL_ERROR "${name}:${failures}")
endif()
message(STATUS "${count} mistakes are refused in the intended words")
