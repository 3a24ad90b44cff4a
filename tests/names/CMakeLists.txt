# Two types of one name break the one-definition rule, and the linker then mixes up their members
# in silence. Every header is compiled here in one unit, where a second definition is an error.
# clang-tidy holds the types of source files to unnamed namespaces.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
     ${PROJECT_SOURCE_DIR}/client/*.h ${PROJECT_SOURCE_DIR}/common/*.h ${PROJECT_SOURCE_DIR}/server/*.h)
list(TRANSFORM headers REPLACE "(.+)" "#include \"\\1\"\n")
string(JOIN "" includes ${headers})
file(CONFIGURE OUTPUT every_header.cc CONTENT "${includes}")

find_package(Ceres CONFIG REQUIRED)
add_library(unique_names OBJECT ${CMAKE_CURRENT_BINARY_DIR}/every_header.cc)
target_link_libraries(unique_names PRIVATE project_options api_services storage_messages opencv_core
                      Ceres::ceres)
target_compile_options(unique_names PRIVATE -O0)
