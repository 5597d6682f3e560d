# Each subfolder is a libFuzzer program: graph becomes bin/graph_fuzzer.

file(GLOB common_sources CONFIGURE_DEPENDS *.cc)
add_library(fuzz_common STATIC ${common_sources})
target_include_directories(fuzz_common PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(fuzz_common PUBLIC unified_api_internals unified_api_proto ZLIB::ZLIB)
# Unlike tests, harnesses run millions of times.
target_compile_options(fuzz_common PUBLIC -O1)
# Nothing but libFuzzer calls this, so the linker would leave it in the archive.
target_link_options(fuzz_common INTERFACE -fsanitize=fuzzer LINKER:-u,LLVMFuzzerInitialize)

add_custom_target(fuzzers)
file(GLOB names RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */*.cc)
list(TRANSFORM names REPLACE "/.*" "")
list(REMOVE_DUPLICATES names)
foreach(name IN LISTS names)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_executable(${name}_fuzzer ${sources} $<TARGET_OBJECTS:unified_api_proto>)
  target_link_libraries(${name}_fuzzer PRIVATE fuzz_common unified_api_snappy unified_api_dlpack
    $<IF:$<STREQUAL:${name},c_api>,unified_api::tensorflow,unified_api::unified_api>)
  add_dependencies(fuzzers ${name}_fuzzer)
endforeach()
