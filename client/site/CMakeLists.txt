wayfix_library(site
  SOURCES graph_places.cc grid_file.cc occupancy_mapping.cc regions.cc route_graph.cc
          topology_file.cc yaml_fields.cc
  PUBLIC api_messages common
  PRIVATE client_files nlohmann_json::nlohmann_json wire)
