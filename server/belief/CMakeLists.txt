wayfix_library(belief SOURCES belief.cc distribution.cc motion.cc verdict.cc PUBLIC views)
