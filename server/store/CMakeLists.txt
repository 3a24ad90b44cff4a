find_package(RocksDB CONFIG REQUIRED GLOBAL)

wayfix_library(store
  SOURCES archive.cc blobs.cc catalog.cc change_log.cc change_set.cc check_records.cc codec.cc
          epoch.cc health_records.cc job_table.cc keys.cc landmark_codec.cc landmark_records.cc layout_records.cc local_change_log.cc
          local_copy.cc model_records.cc salvage.cc
  PUBLIC map
  PRIVATE storage_messages)

# Apart, so that the engine can be tested under ThreadSanitizer without RocksDB.
wayfix_library(rocks_store
  SOURCES data_folder.cc disk_room.cc log_recovery.cc rocks_database.cc rocks_records.cc
          space_reclaimer.cc sync_mark.cc
  PUBLIC store
  PRIVATE log RocksDB::rocksdb-shared)
