wayfix_library(pipeline SOURCES options.cc pipeline.cc reasons.cc sent_frame.cc PUBLIC belief landmark model pose)
