# The generated classes are protobuf's "lite" ones, which run no code at start-up
# and register nothing in the process: any number of copies can be loaded. The
# text format needs descriptors, so those are embedded as plain bytes.

file(GLOB protos CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} unified/proto/*.proto)
list(TRANSFORM protos REPLACE "\\.proto$" ".pb.cc" OUTPUT_VARIABLE sources)
list(TRANSFORM protos REPLACE "\\.proto$" ".pb.h" OUTPUT_VARIABLE headers)
set(out ${CMAKE_CURRENT_BINARY_DIR})

add_custom_command(
  OUTPUT ${sources} ${headers} descriptors.pb descriptors.inc
  COMMAND protobuf::protoc --experimental_allow_proto3_optional
    --cpp_out=${out} --descriptor_set_out=${out}/descriptors.pb --include_imports ${protos}
  COMMAND ${CMAKE_COMMAND} -DINPUT=${out}/descriptors.pb -DOUTPUT=${out}/descriptors.inc
    -P ${PROJECT_SOURCE_DIR}/cmake/EmbedBytes.cmake
  DEPENDS ${protos} ${PROJECT_SOURCE_DIR}/cmake/EmbedBytes.cmake
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  COMMENT "Generating the message classes"
  VERBATIM)

# Link this to include "unified/proto/*.pb.h". Its objects are among
# unified_api_objects.
add_library(unified_api_proto OBJECT ${sources})
target_include_directories(unified_api_proto SYSTEM PUBLIC ${out})
target_link_libraries(unified_api_proto PUBLIC protobuf::libprotobuf)
target_compile_options(unified_api_proto PRIVATE -w $<$<CONFIG:Release>:-Os>)
