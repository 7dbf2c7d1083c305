add_executable(
  v2xauth
  bench.cpp
  generate.cpp
  listen.cpp
  main.cpp
  output.cpp
  replay.cpp
  stats.cpp
  transmitter.cpp
  verify.cpp)
target_link_libraries(v2xauth PRIVATE v2xauth_app v2xauth_traffic nlohmann_json::nlohmann_json)
