add_library(
  v2xauth_signing STATIC
  checked_roots.cpp
  credential.cpp
  dot2_signer.cpp
  file_signature.cpp
  mac_signers.cpp
  rapid_signer.cpp
  signed_data.cpp
  signer.cpp
  token_pool.cpp)
target_link_libraries(v2xauth_signing PUBLIC v2xauth_trust Threads::Threads)
