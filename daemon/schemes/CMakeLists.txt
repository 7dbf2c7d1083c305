add_library(v2xauth_schemes STATIC compact.cpp dkema.cpp dot2.cpp dot2_message.cpp freshness.cpp hashchain.cpp
                                   rapid.cpp send.cpp send_history.cpp send_signature.cpp unsigned_message.cpp)
target_link_libraries(v2xauth_schemes PUBLIC v2xauth_content v2xauth_trust)
