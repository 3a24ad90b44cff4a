find_package(Ceres CONFIG REQUIRED)

wayfix_library(mapping
  SOURCES adjustment.cc build_structure.cc bundle.cc bundle_errors.cc bundle_solver.cc find_tracks.cc
          keyframes.cc make_view_points.cc pair_matching.cc pose_smoothing.cc rotation_vector.cc
          solved_map.cc steps.cc survey_check.cc survey_check_layout.cc survey_check_misfit.cc
          survey_check_pairs.cc survey_check_wording.cc synthetic_view.cc track_points.cc tracks.cc
          view_features.cc view_pairs.cc
  PUBLIC geometry map sparse structure
  PRIVATE Ceres::ceres opencv_calib3d)
# At -O2, GCC 12 does not unroll OpenCV's small matrices.
target_compile_options(mapping PRIVATE -O3)
