find_package(Eigen3 CONFIG REQUIRED)
wayfix_library(geometry
  SOURCES absolute_pose.cc correspondence.cc depth_lookup.cc keypoint_grid.cc refine_pose.cc
          triangulation.cc
  PUBLIC sparse
  PRIVATE Eigen3::Eigen opencv_calib3d)
# At -O2, GCC 12 does not unroll OpenCV's small matrices.
target_compile_options(geometry PRIVATE -O3)
