# Without RocksDB or gRPC, which ThreadSanitizer cannot see into.
wayfix_test(engine_test
  SOURCES damage_test.cc disk_faults_test.cc engine_rig.cc scheduling_test.cc streams_test.cc
          trail_test.cc
  LINK engine landmark_gallery log view_set)
