pkg_check_modules(EXIF REQUIRED IMPORTED_TARGET libexif)
pkg_check_modules(FFMPEG REQUIRED IMPORTED_TARGET libavcodec libavformat libavutil libswscale)
pkg_check_modules(HEIF REQUIRED IMPORTED_TARGET GLOBAL libheif)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)

add_library(media MODULE ffmpeg_video.cc media_module.cc)
target_link_libraries(media PRIVATE
  project_options fmt::fmt opencv_imgcodecs opencv_imgproc PkgConfig::FFMPEG PkgConfig::HEIF)
set_target_properties(media PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/wayfix)
# Programs look in ../lib/wayfix, and that includes the tests in tests/bin.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
file(CREATE_LINK ../lib ${PROJECT_BINARY_DIR}/tests/lib SYMBOLIC)

wayfix_library(client_files
  SOURCES image_file.cc media.cc text_file.cc yaml_file.cc
  PUBLIC common yaml-cpp
  PRIVATE PkgConfig::EXIF PkgConfig::UTF8PROC)
add_dependencies(client_files media)

wayfix_library(recording
  SOURCES calibration_fields.cc calibration_file.cc data_set_layouts.cc folder.cc folder_layout.cc
          frame_check.cc frame_loader.cc image_folder.cc label_table.cc labels.cc layouts.cc names.cc
          orientation.cc pairing.cc pose_columns.cc pose_table.cc projector_dots.cc recording.cc
          replay.cc rig.cc trajectory.cc unused_files.cc
  PUBLIC client_files sdk wire
  PRIVATE frames opencv_calib3d)
