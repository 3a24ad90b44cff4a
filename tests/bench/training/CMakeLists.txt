wayfix_program(training-bench SOURCES main.cc LINK training sim)
