# These tests see what a client sees: the C headers and the built library.
file(GLOB sources CONFIGURE_DEPENDS *.cc)
add_executable(c_api_test ${sources})
use_precompiled_headers(c_api_test)
target_include_directories(c_api_test PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(c_api_test PRIVATE unified_api::tensorflow
  unified_api_dlpack unified_api_proto GTest::gmock GTest::gtest_main Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(c_api_test PRIVATE LIBRARY_FOLDER="$<TARGET_FILE_DIR:tensorflow>")
add_test(NAME c_api_test COMMAND c_api_test --gtest_brief=1)

# Every header compiles alone, as C99 and as C++11.
set(header_root ${PROJECT_SOURCE_DIR}/include/compat)
file(GLOB_RECURSE headers RELATIVE ${header_root} CONFIGURE_DEPENDS ${header_root}/*.h)
add_library(c_api_header_check OBJECT)
foreach(header IN LISTS headers)
  foreach(ending c cc)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/headers/${header}.${ending})
    file(CONFIGURE OUTPUT ${source} CONTENT "#include \"${header}\"\ntypedef int not_empty;\n")
    target_sources(c_api_header_check PRIVATE ${source})
  endforeach()
endforeach()
target_include_directories(c_api_header_check PRIVATE ${header_root})
target_compile_options(c_api_header_check PRIVATE
  -pedantic -Werror $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>)
set_target_properties(c_api_header_check PROPERTIES
  C_STANDARD 99 C_EXTENSIONS OFF CXX_STANDARD 11 EXPORT_COMPILE_COMMANDS OFF)

add_test(NAME c_api_exports COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM}
  -DHEADERS=${PROJECT_BINARY_DIR}/include/compat
  -DLIBRARY=$<TARGET_FILE:tensorflow> -DTESTS=$<TARGET_FILE:c_api_test>
  -P ${CMAKE_CURRENT_SOURCE_DIR}/check_exports.cmake)

if(UNIFIED_API_BUILD_EXAMPLES)
  add_test(NAME c_mlp COMMAND c_mlp ${CMAKE_CURRENT_BINARY_DIR}/mlp.pb)
endif()
