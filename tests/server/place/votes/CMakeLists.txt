wayfix_test(votes_test SOURCES hierarchy_test.cc vocabulary_test.cc vote_model_test.cc LINK votes test_support)
