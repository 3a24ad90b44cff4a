wayfix_test(site_test SOURCES grid_file_test.cc route_graph_test.cc topology_file_test.cc
            LINK sim site)
