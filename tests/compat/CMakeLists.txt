# README.md says what each release's folder holds.

# A later release may deprecate what these use.
add_compile_options(-Wno-deprecated-declarations)

function(add_release release)
  set(folder ${CMAKE_CURRENT_SOURCE_DIR}/${release})
  set(name compat_${release})
  set(work ${CMAKE_CURRENT_BINARY_DIR}/${release})
  file(MAKE_DIRECTORY ${work})

  add_library(${name}_declarations OBJECT ${folder}/declarations.cc)
  target_link_libraries(${name}_declarations PRIVATE unified_api::unified_api unified_api::casting)

  file(GLOB programs CONFIGURE_DEPENDS ${folder}/*_program.c ${folder}/*_program.cc)
  foreach(source IN LISTS programs ITEMS ${folder}/read_files.cc ${folder}/write_files.cc)
    cmake_path(GET source STEM stem)
    add_executable(${name}_${stem} ${source})
    if(source MATCHES "\\.c$")
      target_link_libraries(${name}_${stem} PRIVATE unified_api::tensorflow)
    else()
      target_link_libraries(${name}_${stem} PRIVATE unified_api::unified_api unified_api::casting)
    endif()
    set(files ${folder}/files)
    if(stem STREQUAL "write_files")
      set(files ${work}/files)
    endif()
    add_test(NAME ${name}_${stem} COMMAND ${name}_${stem} ${files} WORKING_DIRECTORY ${work})
  endforeach()
  add_test(NAME ${name}_read_new_files COMMAND ${name}_read_files ${work}/files)
  set_tests_properties(${name}_write_files PROPERTIES FIXTURES_SETUP ${name})
  set_tests_properties(${name}_read_new_files PROPERTIES FIXTURES_REQUIRED ${name})

  set(cmake ${CMAKE_COMMAND} -DTOOL=$<TARGET_FILE:unified> -DRELEASE=${folder})
  add_test(NAME ${name}_lists COMMAND ${cmake} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:tensorflow>
    -P ${CMAKE_CURRENT_SOURCE_DIR}/check_lists.cmake)
  add_test(NAME ${name}_tool COMMAND ${cmake} -P ${folder}/tool.cmake WORKING_DIRECTORY ${work})
endfunction()

file(GLOB releases RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS [0-9]*)
foreach(release IN LISTS releases)
  add_release(${release})
endforeach()
