wayfix_test(store_test
  SOURCES change_log_test.cc log_recovery_test.cc readable_records_test.cc rocks_records_test.cc
          space_reclaimer_test.cc
  LINK rocks_store RocksDB::rocksdb-shared)
