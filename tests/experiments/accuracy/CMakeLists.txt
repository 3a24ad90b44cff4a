find_library(SVM_LIBRARY svm REQUIRED)

wayfix_program(paper-experiments SOURCES paper_experiments.cc svm.cc
               LINK training opencv_features2d ${SVM_LIBRARY})
