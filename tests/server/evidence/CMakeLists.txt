wayfix_test(evidence_test SOURCES evidence_test.cc LINK evidence)
