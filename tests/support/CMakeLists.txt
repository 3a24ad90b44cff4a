set(WAYFIX_PHOTOGRAPHS /usr/share/doc/opencv-doc/examples/data
    CACHE PATH "OpenCV's sample photographs, which are samples/data in its sources")

wayfix_library(test_support SOURCES photographs.cc PUBLIC map)
target_compile_definitions(test_support PRIVATE WAYFIX_PHOTOGRAPHS="${WAYFIX_PHOTOGRAPHS}")
