find_package(prometheus-cpp CONFIG REQUIRED)

wayfix_library(metrics SOURCES metrics.cc state_metrics.cc PUBLIC engine PRIVATE prometheus-cpp::core)
