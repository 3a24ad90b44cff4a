wayfix_test(pipeline_test SOURCES paper_recipe_test.cc LINK pipeline)
