#include <algorithm>
#include <cstring>
#include <functional>
#include <map>
#include <span>

#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

#include "common/status.h"
#include "server/access/address.h"
#include "server/app/access_commands.h"
#include "server/app/check_command.h"
#include "server/app/config_file.h"
#include "server/app/salvage_command.h"
#include "server/app/serve.h"

namespace wayfix {
namespace {

using Action = std::function<absl::Status()>;

// CLI11 alone would read 010 as octal, and speak of its own types.
CLI::Validator WholeNumber(std::int64_t least, std::int64_t most) {
  const auto read = [=](std::string& text) -> std::string {
    std::int64_t number = 0;
    if (!absl::SimpleAtoi(text, &number)) {
      return fmt::format("'{}' must be a whole number in digits alone, with no separator or unit",
                         text);
    }
    if (number < least || number > most)
      return fmt::format("{} must be from {} to {}", number, least, most);
    text = std::to_string(number);
    return "";
  };
  return {read, ""};
}

std::string ReadLogLevel(std::string& text) {
  static const std::map<std::string, Severity> kLevels = {
      {"info", Severity::kInfo}, {"warning", Severity::kWarning}, {"error", Severity::kError}};
  const auto level = kLevels.find(absl::AsciiStrToLower(text));
  if (level == kLevels.end()) return fmt::format("'{}' must be info, warning or error", text);
  text = std::to_string(static_cast<int>(level->second));
  return "";
}

std::string CheckAddress(const std::string& text) {
  return MessageOf(Address::Parse(text).status());
}

void AddSettings(CLI::App& app, Settings& settings) {
  std::string group = "Options";
  const auto add = [&](const char* name, auto& value, const char* type, const char* summary) {
    return app.add_option(name, value, summary)
        ->type_name(type)
        ->group(group)
        ->capture_default_str();
  };
  const auto add_number = [&](const char* name, auto& value, std::int64_t least,
                              const char* summary) {
    add(name, value, "N", summary)->transform(WholeNumber(least, INT32_MAX));
  };
  add("--data", settings.data, "DIR", "Where maps are kept");
  add("--listen", settings.listen, "HOST:PORT", "For gRPC")->check(CheckAddress);
  add("--http", settings.http, "HOST:PORT", "For the web page, /metrics and /readyz")
      ->check(CheckAddress);
  add("--workers", settings.workers, "N", "Threads that answer frames; 0 is one for each core")
      ->transform(WholeNumber(0, 1024));
  add_number("--cache-megabytes", settings.cache_megabytes, 1, "For shards and parts of models");
  add_number("--disk-reserve-megabytes", settings.disk_reserve_megabytes, 0,
             "Writes are refused below this much free space");
  add("--log-level", settings.log_level, "LEVEL", "info, warning or error")
      ->transform(CLI::Validator(ReadLogLevel, ""))
      ->default_str("info");

  group = "Access";
  add("--access", settings.access, "DIR", "Certificate and tokens, from `access init`");
  app.add_flag("--mutual-tls", settings.mutual_tls, "Clients need a certificate too")->group(group);
  app.add_flag("--behind-tls-proxy", settings.behind_tls_proxy,
               "Tokens but no TLS, which a proxy ends")
      ->group(group);

  group = "Cluster";
  add("--cluster", settings.cluster.url, "URL", "Share maps through this PostgreSQL")
      ->envname("WAYFIX_CLUSTER");
  add_number("--cluster-log-seconds", settings.cluster.log_seconds, 1,
             "How long changes stay listed");

  group = "Limits";
  Limits& limits = settings.limits;
  add_number("--max-message-bytes", limits.message_bytes, 2 << 20, "In a request");
  add_number("--max-image-pixels", limits.image_pixels, 1, "In a decoded image");
  add_number("--max-particles", limits.particles, 1, "In a pose belief");
  add_number("--max-streams", limits.streams, 1, "Open at once");
  add_number("--max-places", limits.places, 1, "In a map");
  add_number("--max-views", limits.views, 1, "In a map");
  add_number("--max-shard-landmarks", limits.shard_landmarks, 1,
             "A new one then replaces the least useful");
  add_number("--max-name-bytes", limits.name_bytes, 1, "Of a map, place, recording or robot");
  add_number("--idle-seconds", limits.idle_seconds, 1,
             "A call that neither sends nor reads is dropped");
}

void AddAccessCommands(CLI::App& app, AccessArguments& arguments, Action& chosen) {
  CLI::App& access =
      *app.add_subcommand("access", "Make certificates and tokens")->require_subcommand(1);
  const auto add = [&](const char* name, const char* summary, auto run,
                       const char* named = nullptr) {
    CLI::App* command = access.add_subcommand(name, summary)->footer("");
    command->add_option("FOLDER", arguments.folder, "Given to the server as --access")->required();
    if (named != nullptr) command->add_option("NAME", arguments.name, named)->required();
    return command->callback([&, run] { chosen = [&, run] { return run(arguments); }; });
  };
  add("init", "Make a certificate and tokens; run again to renew the certificate", InitAccess)
      ->add_option("--host", arguments.hosts, "A name or IP address that clients will use")
      ->required();
  CLI::App* grant = add("grant", "Print a new token", GrantAccess, "The token's name");
  grant->add_option("--role", arguments.role, "read, learn or admin")->required();
  grant->add_option("--map", arguments.maps, "Only for this map; repeatable");
  add("revoke", "Withdraw a token, at once", RevokeAccess, "The token's name");
  add("list", "List the tokens' names, roles and maps", ListAccess);
  add("certify", "Make a client's certificate, for mutual TLS", CertifyAccess,
      "Writes NAME.crt and NAME.key");
  access.footer(R"(Examples:
  wayfix-server access init site --host wayfix.example.org --host 192.168.1.20
  wayfix-server access grant site cart-7 --role learn --map warehouse > cart-7.token)");
}

// Other users can read a process's arguments, and the URL may hold a password.
void Conceal(const std::string& secret, std::span<char*> arguments) {
  for (char* argument : arguments) {
    if (char* found = std::strstr(argument, secret.c_str())) std::fill_n(found, secret.size(), '*');
  }
}

int Run(int argc, char** argv) {
  Settings settings;
  Settings tried;  // Takes the configuration file's values while they are checked.
  AccessArguments access;
  std::string new_folder;
  Action chosen = [&] { return Serve(settings); };

  CLI::App app("Tells robots where they are from their camera.", "wayfix-server");
  app.get_formatter()->column_width(42);
  app.set_version_flag("--version", "wayfix-server " WAYFIX_VERSION);
  app.set_config("--config", "", "A YAML file of these options, as in `max_streams: 64`")
      ->type_name("FILE");
  app.config_formatter(MakeYamlConfig([&](CLI::App& trial) { AddSettings(trial, tried); }));
  AddSettings(app, settings);
  app.add_subcommand("check", "Verify the data folder of a stopped server")
      ->fallthrough()
      ->callback([&] { chosen = [&] { return CheckDataFolder(settings.data); }; });
  app.add_subcommand("salvage", "Copy what is whole in a damaged data folder into a new one")
      ->fallthrough()
      ->callback([&] { chosen = [&] { return SalvageDataFolder(settings.data, new_folder); }; })
      ->add_option("NEW_FOLDER", new_folder, "Must not exist yet")
      ->required();
  app.add_subcommand("ready", "Exit with 0 if the server with these options is ready")
      ->fallthrough()
      ->callback([&] { chosen = [&] { return CheckReady(settings); }; });
  AddAccessCommands(app, access, chosen);
  app.footer(R"(Examples:
  wayfix-server --data /var/lib/wayfix
  wayfix-server --access site --listen 0.0.0.0:50051 --http 0.0.0.0:9464
  wayfix-server check --data /var/lib/wayfix
  wayfix-server salvage --data /var/lib/wayfix /var/lib/wayfix-salvaged)");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  Conceal(settings.cluster.url, std::span(argv, argc));

  const absl::Status status = chosen();
  if (!status.ok()) fmt::print(stderr, "wayfix-server: {}\n", MessageOf(status));
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace wayfix

int main(int argc, char** argv) { return wayfix::Run(argc, argv); }
