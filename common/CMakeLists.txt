find_package(JPEG REQUIRED)
find_package(PNG REQUIRED GLOBAL)
pkg_check_modules(TURBOJPEG REQUIRED IMPORTED_TARGET GLOBAL libturbojpeg)
pkg_check_modules(XXHASH REQUIRED IMPORTED_TARGET libxxhash)

wayfix_library(common
  SOURCES blas_threads.cc byte_budget.cc camera.cc digest.cc eight_bit.cc files.cc geometry.cc image.cc image_codec.cc
          jpeg_decoder.cc millimetres.cc parameters.cc png_codec.cc pose_alignment.cc pose_convention.cc trajectory.cc
  PUBLIC absl::statusor absl::strings fmt::fmt opencv_core opencv_imgproc Threads::Threads
  PRIVATE JPEG::JPEG PNG::PNG PkgConfig::TURBOJPEG PkgConfig::XXHASH)

# Apart, so that clients do not load OpenCV's calib3d.
wayfix_library(frames SOURCES frame_decoder.cc range.cc PUBLIC common PRIVATE opencv_calib3d)
