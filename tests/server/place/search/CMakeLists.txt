wayfix_test(search_test SOURCES place_cues_test.cc LINK search)
