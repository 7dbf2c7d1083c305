add_library(v2xauth_traffic STATIC awareness.cpp dot2_writer.cpp frame_writer.cpp keyed_road.cpp list_writer.cpp road.cpp
                                   router_pki.cpp sample_messages.cpp send_link.cpp send_writer.cpp test_linkage.cpp test_pki.cpp)
target_include_directories(v2xauth_traffic PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(v2xauth_traffic PUBLIC v2xauth_signing)
