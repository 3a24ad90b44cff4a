wayfix_library(evidence SOURCES evidence.cc fitted_weights.cc PUBLIC belief pose search)
