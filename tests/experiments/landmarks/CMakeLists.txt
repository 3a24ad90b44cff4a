wayfix_program(landmark-experiments
  SOURCES lifelong.cc main.cc masks.cc recall.cc referee.cc search_time.cc shots.cc viewpoints.cc
  LINK landmark_rig recording sim opencv_imgcodecs CLI11::CLI11)
