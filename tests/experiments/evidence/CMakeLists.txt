wayfix_library(evidence_fitting SOURCES figures.cc filter_loss.cc fit.cc runs.cc trials.cc weights_file.cc
  PUBLIC pipeline PRIVATE recording sim training opencv_imgcodecs opencv_imgproc)
target_compile_options(evidence_fitting PRIVATE -O3)
wayfix_program(fit-evidence SOURCES main.cc LINK evidence_fitting CLI11::CLI11)
