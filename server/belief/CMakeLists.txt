wayfix_library(belief
  SOURCES answer.cc belief.cc distribution.cc likelihood.cc locate.cc motion.cc search.cc
  PUBLIC model views)
