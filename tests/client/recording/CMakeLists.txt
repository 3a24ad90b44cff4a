wayfix_test(recording_test
  SOURCES calibration_file_test.cc folder_layout_test.cc frame_loader_test.cc labels_test.cc
          orientation_test.cc pose_options_test.cc pose_table_test.cc recording_test.cc
  LINK opencv_calib3d opencv_imgcodecs opencv_videoio PkgConfig::HEIF recording)
