pkg_check_modules(EXIF REQUIRED IMPORTED_TARGET libexif)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)

add_library(media MODULE media_module.cc)
target_link_libraries(media PRIVATE project_options opencv_imgcodecs opencv_videoio)
set_target_properties(media PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/wayfix)
# Programs look in ../lib/wayfix, and that includes the tests in tests/bin.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
file(CREATE_LINK ../lib ${PROJECT_BINARY_DIR}/tests/lib SYMBOLIC)

wayfix_library(client_files
  SOURCES image_file.cc media.cc text_file.cc yaml_file.cc
  PUBLIC common yaml-cpp
  PRIVATE csv PkgConfig::EXIF PkgConfig::UTF8PROC)
add_dependencies(client_files media)

wayfix_library(recording
  SOURCES calibration_file.cc data_set_layouts.cc folder.cc frame_loader.cc label_table.cc labels.cc
          layouts.cc recording.cc replay.cc rig.cc trajectory.cc
  PUBLIC client_files sdk wire
  PRIVATE opencv_calib3d)
