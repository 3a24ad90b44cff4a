pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq)

wayfix_library(cluster
  SOURCES follower.cc membership.cc postgres.cc replication_barrier.cc shared_change_log.cc
          shared_leases.cc
  PUBLIC store
  PRIVATE log PkgConfig::LIBPQ)
wayfix_embed(cluster kSchema schema.sql)
