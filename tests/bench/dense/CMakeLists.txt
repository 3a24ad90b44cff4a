pkg_check_modules(OPENBLAS REQUIRED IMPORTED_TARGET openblas)
find_library(VLFEAT_LIBRARY vl REQUIRED)

wayfix_program(dense-bench SOURCES main.cc LINK votes test_support PkgConfig::OPENBLAS ${VLFEAT_LIBRARY})
