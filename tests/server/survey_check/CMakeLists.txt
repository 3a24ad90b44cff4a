wayfix_test(survey_check_test SOURCES survey_check_test.cc LINK mapping sim)
