add_library(
  v2xauth_wire STATIC
  cga.cpp
  compact.cpp
  dot2_certificate.cpp
  dot2_data.cpp
  dot2_keys.cpp
  dot2_permissions.cpp
  dot2_region.cpp
  envelope.cpp
  ethernet.cpp
  framing.cpp
  geonetworking.cpp
  ieee802_11.cpp
  ip.cpp
  key_info.cpp
  key_update.cpp
  its_time.cpp
  ndp.cpp
  revocation_list.cpp
  scms_file.cpp
  services.cpp
  trust_list.cpp
  wsmp.cpp)
target_link_libraries(v2xauth_wire PUBLIC v2xauth_base)
