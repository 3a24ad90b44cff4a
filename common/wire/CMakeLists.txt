wayfix_library(wire SOURCES convert.cc PUBLIC common api_messages)
