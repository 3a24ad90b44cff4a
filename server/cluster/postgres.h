// All that Wayfix asks of libpq: queries with binary parameters, which never wait for ever.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include <absl/status/statusor.h>

struct pg_conn;
struct pg_result;

namespace wayfix {

// A parameter in PostgreSQL's binary form. The query casts it to its type.
using SqlValue = std::string;

SqlValue SqlBigint(std::uint64_t number);
SqlValue SqlBoolean(bool value);
SqlValue SqlBigintArray(std::span<const std::uint64_t> numbers);
SqlValue SqlByteaArray(std::span<const std::optional<std::string_view>> values);

class SqlRow {
 public:
  explicit SqlRow(const pg_result& result) : result_(result) {}

  bool IsNull(int column) const;
  std::string_view Bytes(int column) const;  // Of text or bytea.
  std::uint64_t Bigint(int column) const;
  bool Boolean(int column) const { return Bytes(column) == "\1"; }

 private:
  const pg_result& result_;
};

// One connection, made when it is needed and dropped after any error. Unavailable means that the
// server could not be reached or did not confirm a commit, in which case the query may or may not
// have run. However often it reconnects, it leaves one backend at most on the server. No message
// holds the URL. For one thread at a time.
class Postgres {
 public:
  using RowVisitor = std::function<absl::Status(const SqlRow&)>;

  static constexpr std::chrono::seconds kPatience{5};

  // `stop` cuts every wait short.
  Postgres(std::string url, std::stop_token stop);
  Postgres(Postgres&&) = delete;  // libpq holds its address.

  // Visits the rows as they come. `patience` is the longest silence to bear.
  absl::Status Query(const char* sql, std::span<const SqlValue> parameters = {},
                     const RowVisitor& visit = {}, std::chrono::seconds patience = kPatience);
  // Several statements, as one transaction.
  absl::Status RunScript(const std::string& sql);

  void Disconnect() { connection_.reset(); }

 private:
  absl::Status Connect();
  absl::Status ReplaceLastBackend();
  absl::Status Collect(const RowVisitor& visit, std::chrono::seconds patience);
  absl::Status Await(short events, std::chrono::seconds patience) const;
  absl::Status Lost() const;
  absl::Status DropOnError(absl::Status status);

  const std::string url_;
  const std::stop_token stop_;
  const std::uint64_t backend_key_;  // Of an advisory lock that this object's backend holds.
  bool wait_was_cancelled_ = false;  // The last commit's wait for a synchronous standby.
  std::unique_ptr<pg_conn, void (*)(pg_conn*)> connection_;
};

}  // namespace wayfix
