wayfix_library(model
  SOURCES model.cc stored_parts.cc structure_parts.cc view_parts.cc
  PUBLIC map mapping pose views votes
  PRIVATE model_messages)
