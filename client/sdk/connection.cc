#include "client/sdk/connection.h"

#include <arpa/inet.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <utility>

#include <absl/strings/ascii.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/security/credentials.h>

#include "client/sdk/channel.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

// gRPC's own resolver knows only DNS and /etc/hosts, so it misses mDNS names such as server.local.
// The environment is the only way to choose the system's. It is set before main, since setenv is
// unsafe once threads run, and a value that the user has set stays.
[[gnu::constructor]] void ChooseSystemResolver() {
  setenv("GRPC_DNS_RESOLVER", "native", /*replace=*/0);
}

bool IsLoopback(const std::string& server) {
  const std::string host = server.substr(0, server.rfind(':'));
  in_addr address{};
  return host == "localhost" || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 &&
          ntohl(address.s_addr) >> 24 == IN_LOOPBACKNET);
}

std::string PercentEncode(std::string_view text) {
  std::string encoded;
  for (const unsigned char byte : text) {
    const bool unreserved =
        absl::ascii_isalnum(byte) || std::string_view("-._~").find(byte) != std::string_view::npos;
    encoded += unreserved ? std::string(1, byte) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::string Variable(const char* name, const std::string& fallback = "") {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

// Nothing for an empty path.
absl::StatusOr<std::string> ReadCredential(const std::filesystem::path& path,
                                           std::string_view what) {
  if (path.empty()) return "";
  std::ifstream file(path);
  // The path stays out of the message, in case it was the secret itself.
  if (!file) return absl::ErrnoToStatus(errno, fmt::format("cannot read the {} file", what));
  std::ostringstream content;
  content << file.rdbuf();
  if (content.view().empty()) return InvalidArgument("the {} file is empty", what);
  return content.str();
}

absl::StatusOr<std::string> FindToken(const ConnectionOptions& options) {
  ASSIGN_OR_RETURN(std::string token, ReadCredential(options.token_file, "token"));
  if (token.empty()) token = options.token;
  absl::StripAsciiWhitespace(&token);
  if (!std::ranges::all_of(token, absl::ascii_isgraph)) {
    return InvalidArgument("the token must be one word of ASCII, with nothing beside it");
  }
  return token;
}

absl::StatusOr<std::shared_ptr<grpc::ChannelCredentials>> MakeCredentials(
    const ConnectionOptions& options) {
  if (options.cert_file.empty() != options.key_file.empty()) {
    return InvalidArgument("mutual TLS needs both a certificate file and a key file");
  }
  if (options.plaintext && !(options.ca_file.empty() && options.cert_file.empty())) {
    return InvalidArgument("plaintext is asked for, and so are certificates; choose one");
  }
  if (!options.UsesTls()) return grpc::InsecureChannelCredentials();
  grpc::SslCredentialsOptions tls;
  ASSIGN_OR_RETURN(tls.pem_root_certs, ReadCredential(options.ca_file, "CA"));
  ASSIGN_OR_RETURN(tls.pem_cert_chain, ReadCredential(options.cert_file, "certificate"));
  ASSIGN_OR_RETURN(tls.pem_private_key, ReadCredential(options.key_file, "key"));
  return grpc::SslCredentials(tls);
}

grpc::ChannelArguments MakeArguments(const ConnectionOptions& options) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(256 << 20);  // A map's grid may be large.
  // Otherwise gRPC shares sockets, and a new connection would inherit a stalled one.
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  // Retries are ours, and gRPC's would keep a copy of each frame sent.
  arguments.SetInt(GRPC_ARG_ENABLE_RETRIES, 0);
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 1000);
  // Calls have no deadline, since training may take hours. Pings notice a server that is gone.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 30'000);
  // gRPC makes this the socket's TCP_USER_TIMEOUT too.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, options.silence_timeout.count());
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // A proxy in the environment is for the internet, not for the site's network.
  arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  return arguments;
}

}  // namespace

ConnectionOptions ConnectionOptions::FromEnvironment() {
  return {.server = Variable("WAYFIX_SERVER", ConnectionOptions().server),
          .ca_file = Variable("WAYFIX_CA_FILE"),
          .cert_file = Variable("WAYFIX_CERT_FILE"),
          .key_file = Variable("WAYFIX_KEY_FILE"),
          .token = Variable("WAYFIX_TOKEN"),
          .token_file = Variable("WAYFIX_TOKEN_FILE"),
          .plaintext = Variable("WAYFIX_PLAINTEXT") == "1"};
}

bool ConnectionOptions::UsesTls() const {
  return !plaintext && !(IsLoopback(server) && ca_file.empty() && cert_file.empty());
}

absl::StatusOr<Connection> Connect(const ConnectionOptions& options) {
  const std::size_t colon = options.server.rfind(':');
  if (colon == std::string::npos || options.server.ends_with(']') ||
      options.server.find('/') != std::string::npos) {
    return InvalidArgument(R"(the server is "{}"; must be HOST:PORT)", options.server);
  }
  ASSIGN_OR_RETURN(std::string token, FindToken(options));
  ASSIGN_OR_RETURN(const auto credentials, MakeCredentials(options));
  return std::make_shared<const Channel>(
      grpc::CreateCustomChannel(options.server, credentials, MakeArguments(options)),
      std::move(token), options.server, options.UsesTls());
}

Channel::Channel(std::shared_ptr<grpc::Channel> transport, std::string token, std::string server,
                 bool uses_tls)
    : transport_(std::move(transport)),
      token_(std::move(token)),
      server_(std::move(server)),
      uses_tls_(uses_tls) {}

std::unique_ptr<grpc::ClientContext> Channel::NewContext(std::string_view affinity) const {
  auto context = std::make_unique<grpc::ClientContext>();
  if (!token_.empty()) context->AddMetadata("authorization", "Bearer " + token_);
  if (!affinity.empty()) context->AddMetadata("x-robot-id", PercentEncode(affinity));
  return context;
}

absl::Status Channel::Explain(const grpc::Status& status) const {
  if (status.error_code() == grpc::UNAVAILABLE) {
    // The code is gRPC's for a failed connection, and the server's when its database is away.
    const grpc_connectivity_state state = transport_->GetState(/*try_to_connect=*/false);
    if (state == GRPC_CHANNEL_TRANSIENT_FAILURE || state == GRPC_CHANNEL_CONNECTING) {
      return Unavailable("no answer from wayfix-server at {} {} TLS ({})", server_,
                         uses_tls_ ? "with" : "without", status.error_message());
    }
    return Unavailable("wayfix-server at {} cannot do this now: {}", server_,
                       status.error_message());
  }
  // The two libraries number their codes alike.
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

}  // namespace wayfix::client
