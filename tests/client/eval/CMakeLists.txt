wayfix_test(eval_test SOURCES judge_test.cc summary_test.cc LINK eval)
