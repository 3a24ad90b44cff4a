# `cpack` makes three packages, so that a server needs none of the libraries that read videos.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Wayfix developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Tells robots where they are from their camera")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_COMPONENTS_ALL server service cli library)
set(CPACK_COMPONENT_SERVER_GROUP daemon)
set(CPACK_COMPONENT_SERVICE_GROUP daemon)

set(CPACK_DEBIAN_DAEMON_PACKAGE_NAME wayfix-server)
set(CPACK_DEBIAN_DAEMON_DESCRIPTION "The server, as a systemd service.")
set(CPACK_DEBIAN_DAEMON_PACKAGE_DEPENDS passwd)
set(CPACK_DEBIAN_DAEMON_PACKAGE_CONTROL_EXTRA conffiles postinst postrm prerm)
list(TRANSFORM CPACK_DEBIAN_DAEMON_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/deploy/debian/)

set(CPACK_DEBIAN_CLI_PACKAGE_NAME wayfix)
set(CPACK_DEBIAN_CLI_DESCRIPTION "The command line, which trains maps and replays recordings.")
set(CPACK_DEBIAN_CLI_PACKAGE_SUGGESTS wayfix-server)

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libwayfix-dev)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "The C++ client library.")
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS
    "libabsl-dev, libfmt-dev, libgrpc++-dev, libprotobuf-dev, libssl-dev, protobuf-compiler-grpc, zlib1g-dev")

include(CPack)
