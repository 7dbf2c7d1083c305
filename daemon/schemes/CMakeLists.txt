add_library(v2xauth_schemes STATIC dot2.cpp freshness.cpp)
target_link_libraries(v2xauth_schemes PUBLIC v2xauth_trust)
