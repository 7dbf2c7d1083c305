# Generated at build time, so that the code always matches the installed runtime.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/v2xauth.pb.cc ${CMAKE_CURRENT_BINARY_DIR}/v2xauth.pb.h)
add_custom_command(
  OUTPUT ${generated}
  COMMAND protobuf::protoc --experimental_allow_proto3_optional --cpp_out=lite:${CMAKE_CURRENT_BINARY_DIR}
          -I${CMAKE_CURRENT_SOURCE_DIR} v2xauth.proto
  DEPENDS v2xauth.proto
  VERBATIM)
add_library(v2xauth_proto STATIC ${generated})
target_include_directories(v2xauth_proto SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_compile_options(v2xauth_proto PRIVATE -w)
target_link_libraries(v2xauth_proto PUBLIC protobuf::libprotobuf-lite)
