wayfix_test(eval_test SOURCES judge_test.cc summary_test.cc truth_alignment_test.cc LINK eval)
