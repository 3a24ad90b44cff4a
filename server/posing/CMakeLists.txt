wayfix_library(posing
  SOURCES findings.cc global_adjustment.cc local_structure.cc loop_closing.cc node_choice.cc
          odometry_motion.cc pose_graph.cc revisits.cc solve_poses.cc survey_graph.cc upright_frame.cc view_links.cc
  PUBLIC mapping)
# At -O2, GCC 12 does not unroll OpenCV's small matrices.
target_compile_options(posing PRIVATE -O3)
