wayfix_library(pipeline SOURCES options.cc pipeline.cc sent_frame.cc PUBLIC belief landmark model pose)
