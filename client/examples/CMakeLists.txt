wayfix_program(wayfix-example-robot SOURCES robot.cc LINK sdk)
