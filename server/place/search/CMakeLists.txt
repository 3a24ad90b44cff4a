wayfix_library(search SOURCES match_history.cc place_cues.cc view_search.cc warp_search.cc PUBLIC views)
