find_package(cereal CONFIG REQUIRED)

wayfix_library(model SOURCES model.cc stored_parts.cc PUBLIC map mapping pose views votes PRIVATE cereal::cereal)
