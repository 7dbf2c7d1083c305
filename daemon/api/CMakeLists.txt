include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(v2xauth_library SHARED)
target_folders(v2xauth_library .)
target_link_libraries(v2xauth_library PRIVATE v2xauth_verifier)
target_compile_definitions(v2xauth_library PRIVATE V2XAUTH_VERSION="${PROJECT_VERSION}")
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(v2xauth_library PRIVATE ${core_first} LINKER:--version-script=${exports},--as-needed,--gc-sections)
set_target_properties(
  v2xauth_library PROPERTIES OUTPUT_NAME v2xauth EXPORT_NAME v2xauth SOVERSION 1 LINK_DEPENDS ${exports}
                             LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

install(TARGETS v2xauth_library EXPORT v2xauth LIBRARY COMPONENT library NAMELINK_COMPONENT development
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME development)
install(FILES v2xauth.h TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/examples/verify.c DESTINATION ${CMAKE_INSTALL_DATADIR}/v2xauth/examples)

# The paths in these files are relative, so that an installed tree works under any prefix.
set(for_cmake ${CMAKE_INSTALL_LIBDIR}/cmake/v2xauth)
install(EXPORT v2xauth NAMESPACE v2xauth:: FILE v2xauthConfig.cmake DESTINATION ${for_cmake})
write_basic_package_version_file(v2xauthConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/v2xauthConfigVersion.cmake DESTINATION ${for_cmake})
file(RELATIVE_PATH to_headers ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(v2xauth.pc.in v2xauth.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/v2xauth.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
