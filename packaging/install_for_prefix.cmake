# Installs the files that name paths. It runs as they are installed, since only then is the prefix known.
# It is given source, scratch and bin_directory.

get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}" ABSOLUTE)
cmake_path(APPEND prefix "${bin_directory}" OUTPUT_VARIABLE programs)
set(settings "${prefix}/etc/v2xauth")
if(prefix STREQUAL "/usr" OR prefix STREQUAL "/")
  set(settings /etc/v2xauth)
endif()

function(install_text name text destination)
  # In two steps, so that neither path is taken for a part of the other.
  string(REPLACE "/usr/bin/" "<programs>/" text "${text}")
  string(REPLACE "/etc/v2xauth" "${settings}" text "${text}")
  string(REPLACE "<programs>" "${programs}" text "${text}")
  file(WRITE "${scratch}/${name}" "${text}")
  file(INSTALL "${scratch}/${name}" DESTINATION "${destination}")
  file(REMOVE "${scratch}/${name}")
  set(CMAKE_INSTALL_MANIFEST_FILES "${CMAKE_INSTALL_MANIFEST_FILES}" PARENT_SCOPE)
endfunction()

foreach(unit v2xauthd.service v2xauth-mqtt.service v2xauth-trust-update.service v2xauth-trust-update.timer)
  file(READ "${source}/systemd/${unit}" text)
  install_text(${unit} "${text}" "${prefix}/lib/systemd/system")
endforeach()

file(MAKE_DIRECTORY "$ENV{DESTDIR}${settings}/trust")
if(EXISTS "$ENV{DESTDIR}${settings}/v2xauth.toml")
  message(STATUS "Keeping: $ENV{DESTDIR}${settings}/v2xauth.toml")
else()
  # With a trust directory and an input on loopback, the service starts as it is.
  file(READ "${source}/config/v2xauth.toml" text)
  string(REGEX REPLACE "\n#(directory = \"(/etc/v2xauth/trust|/var/lib/v2xauth)\")" "\n\\1" text "${text}")
  string(REGEX REPLACE "\n(#udp = [^\n]*)" "\n\\1\nudp = [\"127.0.0.1:9000\"]" text "${text}")
  install_text(v2xauth.toml "${text}" "${settings}")
endif()
