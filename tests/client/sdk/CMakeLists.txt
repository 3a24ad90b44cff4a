wayfix_library(faulty_proxy SOURCES faulty_proxy.cc PUBLIC Threads::Threads)

wayfix_test(sdk_test
  SOURCES connection_test.cc live_client_test.cc pose_keeper_test.cc scripted_server.cc
  LINK api_services faulty_proxy fmt::fmt sdk)

# tests/e2e/test_closed_loop.py runs it against a server.
wayfix_program(wayfix-closed-loop SOURCES closed_loop.cc LINK faulty_proxy sdk sim wire)
