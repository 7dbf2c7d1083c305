# Jobs with their keys, the Backend interface and table admission: all that gpu/ may see of this folder.
add_library(
  v2xauth_jobs STATIC
  curve_facts.cpp
  mac/dkema.cpp
  mac/dkema_avx2.cpp
  mac/dkema_vbmi.cpp
  mac/hmac.cpp
  rsa/rapid_key.cpp
  hash/sha512.cpp
  processor.cpp
  rsa/modulus.cpp
  rsa/signature_job.cpp
  search/plan.cpp
  hash/sha256/blocks.cpp
  table_directory.cpp)
set_target_properties(v2xauth_jobs PROPERTIES UNITY_BUILD ${V2XAUTH_UNITY} UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties(mac/dkema_avx2.cpp mac/dkema_vbmi.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(v2xauth_jobs PUBLIC v2xauth_base)
target_compile_options(v2xauth_jobs PRIVATE ${arithmetic_options})

# The tuned back end needs no outside library, so that tools/gpu-check can use it as its reference.
add_library(v2xauth_cpu STATIC cpu_backend.cpp ec/inverse.cpp ec/mulx_engine.cpp ec/portable_engine.cpp ec/lanes/avx2_engine.cpp ec/lanes/ifma_engine.cpp)
target_sources(v2xauth_cpu PRIVATE ec/aarch64_engine.cpp ec/lanes/neon_engine.cpp fastest_instructions.cpp)
target_sources(v2xauth_cpu PRIVATE hash/sha256/interleaved.cpp)
target_sources(v2xauth_cpu PRIVATE cpu_keyed_verifier.cpp rsa/rapid_signing.cpp rsa/equation.cpp rsa/ifma_equations.cpp rsa/signatures.cpp)
target_sources(v2xauth_cpu PRIVATE search/avx2_lanes.cpp search/avx512_lanes.cpp search/lane_searcher.cpp)
target_link_libraries(v2xauth_cpu PUBLIC v2xauth_jobs)
# Reading as one vector what was just written as two words stalls the processor.
target_compile_options(v2xauth_cpu PRIVATE -fno-tree-slp-vectorize ${arithmetic_options})

if(NOT V2XAUTH_GPU_CHECK_ONLY)
  add_library(v2xauth_crypto STATIC job_run.cpp hash/hash.cpp openssl/keyed_verifier.cpp openssl/backend.cpp openssl/curves.cpp
                                    openssl/key_pair.cpp rsa/private_key.cpp search/openssl_searcher.cpp search/search.cpp openssl/signing_key.cpp)
  set_target_properties(v2xauth_crypto PROPERTIES UNITY_BUILD ${V2XAUTH_UNITY} UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(v2xauth_crypto PUBLIC v2xauth_cpu OpenSSL::Crypto)
endif()
