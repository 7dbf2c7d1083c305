add_library(
  v2xauth_trust STATIC
  certificate.cpp
  certificate_store.cpp
  chain_rules.cpp
  dot2_signature.cpp
  examiner.cpp
  group.cpp
  hash_chain.cpp
  key_files.cpp
  key_ring.cpp
  key_text.cpp
  key_tree.cpp
  linkage.cpp
  linkage_index.cpp
  message_jobs.cpp
  message_rules.cpp
  permissions.cpp
  rapid_public_key.cpp
  region.cpp
  revocations.cpp
  schema.cpp
  shape.cpp
  text_encodings.cpp
  trust_directory.cpp
  trust_file.cpp
  trust_lists.cpp)
target_link_libraries(v2xauth_trust PUBLIC v2xauth_wire v2xauth_crypto fmt::fmt)
