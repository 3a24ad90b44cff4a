#include <cstdio>
#include <exception>

#include "client/cli/command_tree.h"
#include "client/cli/simulate.h"
#include "client/cli/terminal.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

constexpr int kFailure = 1;
constexpr int kUsageError = 2;

// There is no --token: other users can read a command line.
void AddConnectionFlags(CLI::App& app, ConnectionOptions& options) {
  const auto add = [&](const char* name, auto& value, const char* type, const char* summary) {
    app.add_option(name, value, summary)->type_name(type)->group("Server (for every command)");
  };
  add("--server", options.server, "HOST:PORT", "Or WAYFIX_SERVER [127.0.0.1:50051]");
  add("--token-file", options.token_file, "FILE", "Or WAYFIX_TOKEN_FILE, or WAYFIX_TOKEN itself");
  add("--ca-file", options.ca_file, "PEM",
      "Who signed the server's certificate; or WAYFIX_CA_FILE");
  add("--cert-file", options.cert_file, "PEM", "For mutual TLS; or WAYFIX_CERT_FILE");
  add("--key-file", options.key_file, "PEM", "For mutual TLS; or WAYFIX_KEY_FILE");
  app.add_flag("--plaintext", options.plaintext, "No TLS, even off loopback; or WAYFIX_PLAINTEXT=1")
      ->group("Server (for every command)");
}

void AddSimulate(CLI::App& app, Action& chosen) {
  CLI::App& command = AddCommand(app, "simulate", "Render a building and drives through it", R"(
  wayfix simulate building
  wayfix simulate building --places 30 --passes 4 --range right --twins)");
  SimulateOptions& options = Bind(command, chosen, RunSimulateCommand);
  sim::BuildingOptions& building = options.building;
  command.option_defaults()->always_capture_default();
  command.add_option("FOLDER", options.folder, "New or empty")
      ->required()
      ->type_name("")
      ->default_str("");
  command.add_option("--places", building.places, "Rooms and corridors");
  command.add_option("--passes", options.passes, "Drives, which differ in path, speed and light");
  command.add_option("--seed", building.seed, "Chooses the building");
  sim::CameraMount& camera = options.recording.camera;
  command.add_option("--image-width", camera.size.width, "In pixels");
  command.add_option("--image-height", camera.size.height, "In pixels");
  command.add_option("--fov", camera.horizontal_fov_deg, "Across, in degrees");
  command.add_option("--height", camera.height_m, "Of the camera, in metres");
  command.add_option("--roll", camera.roll_deg, "Of the camera, in degrees");
  command.add_option("--baseline", options.recording.baseline_m, "Of the stereo pair, in metres");
  AddChoice(command, "--range", options.recording.range,
            {{"none", sim::RangeOutput::kNone},
             {"depth", sim::RangeOutput::kDepth},
             {"right", sim::RangeOutput::kRightImage}},
            "What lies beside the images [depth]");
  command.add_option("--wing", building.unmapped_places, "Places in a wing that is off the map");
  command.add_flag("--twins", building.twin_corridors, "Make two corridors identical");
  command.add_flag("--both-ways", options.both_ways, "Drive the even passes the other way");
  command.add_flag("--rear", options.rear_camera, "Also record each pass looking back");
  command.add_flag("--moving-masks", options.recording.moving_masks, "Mark what moves, in moving/");
}

absl::Status Run(const Action& action, const ConnectionOptions& server, bool json) try {
  ASSIGN_OR_RETURN(const Connection connection, Connect(server));
  RETURN_IF_ERROR(action({server, connection, MapClient(connection), json}));
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return absl::OkStatus();
  return absl::ErrnoToStatus(errno, "cannot write the output");
} catch (const std::system_error& error) {  // From std::filesystem and fmt::print.
  return FailedPrecondition("{}", error.what());
}

int Main(int argc, char** argv) {
  CLI::App app("Tells robots where they are from their camera. Talks to a wayfix-server.",
               "wayfix");
  app.fallthrough();
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(34);
  app.set_version_flag("--version", "wayfix " WAYFIX_VERSION);
  bool json = false;
  app.add_flag("--json", json, "Print JSON, an object on each line (for every command)");
  ConnectionOptions server = ConnectionOptions::FromEnvironment();
  AddConnectionFlags(app, server);

  Action chosen;
  AddRecordingCommands(app, chosen);
  AddMapCommands(app, chosen);
  AddSimulate(app, chosen);
  app.footer(R"(Examples:
  wayfix train office monday --segments 9
  wayfix localize office tuesday
  wayfix train --help)");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
  if (!chosen) {
    std::fputs(app.help().c_str(), stderr);
    return kUsageError;
  }
  const absl::Status status = Run(chosen, server, json);
  if (status.ok()) return 0;
  std::fflush(stdout);
  Note("wayfix: " + MessageOf(status));
  return kFailure;
}

}  // namespace
}  // namespace wayfix::client

int main(int argc, char** argv) { return wayfix::client::Main(argc, argv); }
