wayfix_library(pose
  SOURCES consensus.cc correspondence.cc estimate_pose.cc point_matcher.cc pose_search.cc
          refine.cc shading.cc vantages.cc
          sweep.cc
  PUBLIC map sparse structure
  PRIVATE opencv_calib3d)
# At -O2, GCC 12 does not unroll OpenCV's small matrices.
target_compile_options(pose PRIVATE -O3)
