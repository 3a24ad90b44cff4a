wayfix_program(large-map SOURCES large_map.cc LINK rocks_store sim)
