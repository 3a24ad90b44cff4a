# What `cmake --install` copies. Each component but `service` is also a Debian package.
include(CMakePackageConfigHelpers)

install(TARGETS wayfix-server COMPONENT server)
install(DIRECTORY deploy/grafana deploy/haproxy deploy/prometheus DESTINATION share/wayfix
        COMPONENT server)
install(DIRECTORY docs DESTINATION share/doc/wayfix-server COMPONENT server)

# These belong to the system and not to a prefix, so only the Debian package has them.
install(FILES deploy/debian/server.yaml DESTINATION /etc/wayfix COMPONENT service EXCLUDE_FROM_ALL)
install(FILES deploy/debian/wayfix.service DESTINATION /lib/systemd/system
        COMPONENT service EXCLUDE_FROM_ALL)

install(TARGETS wayfix COMPONENT cli)
install(TARGETS media DESTINATION lib/wayfix COMPONENT cli) # Where wayfix looks, from its bin.

set(client_libraries sdk api_services api_messages)
# A ROS 2 component is a shared library, and must be able to link them.
set_target_properties(${client_libraries} PROPERTIES POSITION_INDEPENDENT_CODE ON)
set_target_properties(sdk PROPERTIES EXPORT_NAME client)
target_compile_features(sdk INTERFACE cxx_std_20)
install(TARGETS ${client_libraries} project_options EXPORT WayfixTargets
        ARCHIVE DESTINATION lib/wayfix COMPONENT library
        INCLUDES DESTINATION include/wayfix)
install(DIRECTORY client/sdk DESTINATION include/wayfix/client COMPONENT library
        FILES_MATCHING PATTERN *.h)
install(DIRECTORY proto/wayfix/v1 ${PROJECT_BINARY_DIR}/proto/wayfix/v1
        DESTINATION include/wayfix/wayfix COMPONENT library
        FILES_MATCHING PATTERN *.h PATTERN *.proto)

write_basic_package_version_file(WayfixConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT WayfixTargets NAMESPACE Wayfix:: DESTINATION lib/cmake/Wayfix COMPONENT library)
install(FILES cmake/WayfixConfig.cmake ${PROJECT_BINARY_DIR}/WayfixConfigVersion.cmake
        DESTINATION lib/cmake/Wayfix COMPONENT library)

include(cmake/install_debian.cmake)
