add_library(v2xauth_trust STATIC certificate.cpp certificate_store.cpp chain_rules.cpp dot2_signature.cpp
                                 permissions.cpp text_encodings.cpp trust_directory.cpp)
target_link_libraries(v2xauth_trust PUBLIC v2xauth_wire v2xauth_crypto fmt::fmt)
