#include "server/cluster/postgres.h"

#include <libpq-fe.h>
#include <poll.h>

#include <array>
#include <random>
#include <utility>

#include <absl/strings/ascii.h>

#include "common/status.h"
#include "server/store/keys.h"

namespace wayfix {
namespace {

constexpr int kBinary = 1;
constexpr std::uint32_t kByteaOid = 17;
constexpr std::uint32_t kBigintOid = 20;

// A commit is reported only once it is on disk and on the synchronous standbys, whatever the
// database's default. The keepalives make PostgreSQL free the locks of a server whose host has
// vanished. Warnings are needed for NoteCancelledWait.
constexpr const char* kSessionSettings = R"(
  SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') IN ('off', 'local');
  SET default_transaction_isolation = 'read committed';
  SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3;
  SET client_min_messages = warning)";

// A commit whose wait for a standby is cancelled succeeds, with only a warning. That has no
// SQLSTATE of its own and its text is translated, so it is known by the function that raises it.
void NoteCancelledWait(void* cancelled, const PGresult* notice) {
  const char* function = PQresultErrorField(notice, PG_DIAG_SOURCE_FUNCTION);
  if (function != nullptr && std::string_view(function) == "SyncRepWaitForLSN") {
    *static_cast<bool*>(cancelled) = true;
  }
}

// Far above the keys of leases, which are twice a map's id, and positive as a bigint.
std::uint64_t NewBackendKey() {
  std::random_device random;
  return std::uniform_int_distribution<std::uint64_t>(1ULL << 62, (1ULL << 63) - 1)(random);
}

void AppendInt32(std::uint32_t number, std::string& bytes) {
  bytes.append(EncodeNumber(number), sizeof number);
}

SqlValue Array(std::uint32_t element_type,
               std::span<const std::optional<std::string_view>> values) {
  SqlValue bytes;
  // Dimensions, whether there may be nulls, the type, the length, and the first index.
  for (const std::uint32_t field :
       {1U, 1U, element_type, static_cast<std::uint32_t>(values.size()), 1U}) {
    AppendInt32(field, bytes);
  }
  for (const std::optional<std::string_view>& value : values) {
    AppendInt32(value ? value->size() : -1, bytes);
    bytes.append(value.value_or(""));
  }
  return bytes;
}

absl::Status Refusal(const PGresult& result) {
  const auto field = [&](int code) -> std::string_view {
    const char* text = PQresultErrorField(&result, code);
    return text == nullptr ? "" : text;
  };
  const std::string_view state = field(PG_DIAG_SQLSTATE);
  const std::string_view message = field(PG_DIAG_MESSAGE_PRIMARY);
  // By SQLSTATE: none from a lost connection, connection exception, operator intervention, a
  // rolled-back transaction, and a primary that has become a standby.
  if (state.empty() || state.starts_with("08") || state.starts_with("57") ||
      state.starts_with("40") || state == "25006") {
    return Unavailable("PostgreSQL is away ({})", message);
  }
  if (state.starts_with("53")) return ResourceExhausted("PostgreSQL has no room ({})", message);
  return FailedPrecondition("PostgreSQL refused: {}", message);
}

}  // namespace

SqlValue SqlBigint(std::uint64_t number) { return EncodeNumber(number); }
SqlValue SqlBoolean(bool value) { return {value ? '\1' : '\0'}; }

SqlValue SqlBigintArray(std::span<const std::uint64_t> numbers) {
  std::vector<SqlValue> encoded;
  for (const std::uint64_t number : numbers) encoded.push_back(SqlBigint(number));
  return Array(kBigintOid,
               std::vector<std::optional<std::string_view>>(encoded.begin(), encoded.end()));
}

SqlValue SqlByteaArray(std::span<const std::optional<std::string_view>> values) {
  return Array(kByteaOid, values);
}

bool SqlRow::IsNull(int column) const { return PQgetisnull(&result_, 0, column) != 0; }

std::string_view SqlRow::Bytes(int column) const {
  return {PQgetvalue(&result_, 0, column),
          static_cast<std::size_t>(PQgetlength(&result_, 0, column))};
}

std::uint64_t SqlRow::Bigint(int column) const { return DecodeNumber(Bytes(column)); }

Postgres::Postgres(std::string url, std::stop_token stop)
    : url_(std::move(url)),
      stop_(std::move(stop)),
      backend_key_(NewBackendKey()),
      connection_(nullptr, PQfinish) {}

absl::Status Postgres::Connect() {
  if (connection_) return absl::OkStatus();
  // libpq's own complaint would quote the password.
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> parsed(
      PQconninfoParse(url_.c_str(), nullptr), PQconninfoFree);
  if (!parsed)
    return InvalidArgument("the cluster's URL must read postgresql://USER@HOST/DATABASE");

  // The URL comes last, so that it overrides the others. Only the blocking call moves on to the
  // next of several hosts when one is silent.
  const std::array<const char*, 6> keys = {"application_name", "connect_timeout",
                                           "tcp_user_timeout", "target_session_attrs", "dbname"};
  const std::array<const char*, 6> values = {"wayfix", "2", "5000", "read-write", url_.c_str()};
  connection_.reset(PQconnectdbParams(keys.data(), values.data(), /*expand_dbname=*/1));
  if (PQstatus(connection_.get()) != CONNECTION_OK || PQsetnonblocking(connection_.get(), 1) != 0) {
    return Lost();
  }
  wait_was_cancelled_ = false;
  PQsetNoticeReceiver(connection_.get(), NoteCancelledWait, &wait_was_cancelled_);
  RETURN_IF_ERROR(RunScript(kSessionSettings));
  return ReplaceLastBackend();
}

// Closing a socket does not end a backend that waits for a lock or a standby, so each query that
// timed out would leave one behind.
absl::Status Postgres::ReplaceLastBackend() {
  bool alone = false;
  RETURN_IF_ERROR(Query("SELECT pg_try_advisory_lock($1::bigint)",
                        std::array{SqlBigint(backend_key_)}, [&](const SqlRow& row) {
                          alone = row.Boolean(0);
                          return absl::OkStatus();
                        }));
  if (alone) return absl::OkStatus();
  // pg_locks shows a key in two halves.
  absl::Status replaced = RunScript(fmt::format(
      R"(SELECT pg_terminate_backend(pid) FROM pg_locks
           WHERE locktype = 'advisory' AND objsubid = 1
             AND (classid::bigint << 32 | objid::bigint) = {0};
         SELECT set_config('lock_timeout', '2s', true);
         SELECT pg_advisory_lock({0}))",
      backend_key_));
  if (replaced.ok() || absl::IsUnavailable(replaced)) return replaced;
  return Unavailable("PostgreSQL is away (an earlier query has not ended; {})",
                     MessageOf(replaced));
}

absl::Status Postgres::Query(const char* sql, std::span<const SqlValue> parameters,
                             const RowVisitor& visit, std::chrono::seconds patience) {
  RETURN_IF_ERROR(DropOnError(Connect()));
  std::vector<const char*> values;
  std::vector<int> lengths;
  for (const SqlValue& parameter : parameters) {
    values.push_back(parameter.data());
    lengths.push_back(static_cast<int>(parameter.size()));
  }
  const std::vector<int> formats(parameters.size(), kBinary);
  if (PQsendQueryParams(connection_.get(), sql, static_cast<int>(parameters.size()), nullptr,
                        values.data(), lengths.data(), formats.data(), kBinary) == 0) {
    return DropOnError(Lost());
  }
  PQsetSingleRowMode(connection_.get());
  return DropOnError(Collect(visit, patience));
}

absl::Status Postgres::RunScript(const std::string& sql) {
  RETURN_IF_ERROR(DropOnError(Connect()));
  if (PQsendQuery(connection_.get(), sql.c_str()) == 0) return DropOnError(Lost());
  return DropOnError(Collect({}, kPatience));
}

absl::Status Postgres::Collect(const RowVisitor& visit, std::chrono::seconds patience) {
  PGconn* connection = connection_.get();
  while (true) {
    const int unsent = PQflush(connection);
    if (unsent < 0) return Lost();
    if (unsent > 0 || PQisBusy(connection) != 0) {
      RETURN_IF_ERROR(Await(unsent > 0 ? POLLIN | POLLOUT : POLLIN, patience));
      if (PQconsumeInput(connection) == 0) return Lost();
      continue;
    }
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(PQgetResult(connection), PQclear);
    if (wait_was_cancelled_) return Unavailable("PostgreSQL is away (no standby has the commit)");
    if (!result) return absl::OkStatus();
    const ExecStatusType status = PQresultStatus(result.get());
    if (status == PGRES_FATAL_ERROR) return Refusal(*result);
    if (status == PGRES_SINGLE_TUPLE && visit) RETURN_IF_ERROR(visit(SqlRow(*result)));
  }
}

absl::Status Postgres::Await(short events, std::chrono::seconds patience) const {
  constexpr int kStepMs = 100;
  const auto deadline = std::chrono::steady_clock::now() + patience;
  pollfd socket{.fd = PQsocket(connection_.get()), .events = events};
  while (poll(&socket, 1, kStepMs) <= 0) {
    if (stop_.stop_requested() || std::chrono::steady_clock::now() > deadline) {
      return Unavailable("PostgreSQL is away (no answer)");
    }
  }
  return absl::OkStatus();
}

absl::Status Postgres::Lost() const {
  const std::string message = PQerrorMessage(connection_.get());
  return Unavailable("PostgreSQL is away ({})", message.substr(0, message.find('\n')));
}

absl::Status Postgres::DropOnError(absl::Status status) {
  if (!status.ok()) Disconnect();
  return status;
}

}  // namespace wayfix
