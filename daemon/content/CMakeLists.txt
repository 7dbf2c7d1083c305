add_library(v2xauth_content STATIC cam.cpp check.cpp denm.cpp intersections.cpp ivim.cpp message_type.cpp ssp_table.cpp)
target_link_libraries(v2xauth_content PUBLIC v2xauth_wire fmt::fmt)
