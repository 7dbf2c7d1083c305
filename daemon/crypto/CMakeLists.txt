# Jobs, the Backend interface and table admission: all that gpu/ may see of this folder.
add_library(v2xauth_jobs STATIC curve_facts.cpp table_directory.cpp)
target_link_libraries(v2xauth_jobs PUBLIC v2xauth_base)

# The tuned back end needs no outside library, so that tools/gpu-check can use it as its reference.
add_library(v2xauth_cpu STATIC cpu_backend.cpp ec/inverse.cpp ec/mulx_engine.cpp ec/portable_engine.cpp lanes/avx2_engine.cpp lanes/ifma_engine.cpp processor.cpp)
target_sources(v2xauth_cpu PRIVATE ec/aarch64_engine.cpp)
target_sources(v2xauth_cpu PRIVATE sha256/interleaved.cpp)
target_link_libraries(v2xauth_cpu PUBLIC v2xauth_jobs)
# Reading as one vector what was just written as two words stalls the processor.
target_compile_options(v2xauth_cpu PRIVATE -fno-tree-slp-vectorize)

if(NOT V2XAUTH_GPU_CHECK_ONLY)
  add_library(v2xauth_crypto STATIC hash.cpp openssl_backend.cpp openssl_curves.cpp signing_key.cpp)
  target_link_libraries(v2xauth_crypto PUBLIC v2xauth_cpu OpenSSL::Crypto)
endif()
