wayfix_program(sparse-sift-experiment
  SOURCES main.cc
  LINK sparse opencv_features2d opencv_imgcodecs)
