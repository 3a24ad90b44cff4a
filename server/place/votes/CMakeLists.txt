wayfix_library(votes SOURCES clustering.cc discriminant.cc hierarchy.cc pair_classifier.cc profile.cc pyramid.cc
                             selection.cc vocabulary.cc vote_model.cc vote_options.cc
               PUBLIC dense map)
target_compile_options(votes PRIVATE $<$<CONFIG:Release>:-O3>)
# Selection is nearly all bit counting, which every x86-64 processor since 2008 does in one step.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set_source_files_properties(selection.cc PROPERTIES COMPILE_OPTIONS -mpopcnt)
endif()
