add_library(
  v2xauth_app STATIC
  assembly.cpp
  backends.cpp
  config.cpp
  config_file.cpp
  daemon.cpp
  devices.cpp
  engine.cpp
  monitor.cpp
  reloader.cpp
  schema_file.cpp
  setup.cpp
  signing_service.cpp
  state/file_writer.cpp
  state/mapped_words.cpp
  state/state_directory.cpp
  state/state_keeper.cpp
  state/trace_file.cpp
  toml_file.cpp
  trust_keeper.cpp
  trust_watch.cpp)
target_include_directories(v2xauth_app SYSTEM PUBLIC ${V2XAUTH_CLI11_INCLUDE} PRIVATE ${V2XAUTH_TOML_INCLUDE})
target_compile_definitions(v2xauth_app PUBLIC V2XAUTH_VERSION="${PROJECT_VERSION}")
target_link_libraries(v2xauth_app PUBLIC v2xauth_io v2xauth_gpu v2xauth_signing)

add_executable(v2xauthd main.cpp)
target_link_libraries(v2xauthd PRIVATE v2xauth_app)
