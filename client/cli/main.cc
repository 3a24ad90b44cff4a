#include <unistd.h>

#include <cstdio>
#include <system_error>

#include "client/cli/command_tree.h"
#include "client/cli/simulate.h"
#include "client/cli/terminal.h"
#include "client/demo/demo.h"
#include "common/blas_threads.h"
#include "common/status.h"

namespace wayfix::client {
namespace {

constexpr int kFailure = 1;
constexpr int kUsageError = 2;

// Leaves out CLI11's notes on which options need or exclude others; the errors say so.
class BriefHelp : public CLI::Formatter {
 public:
  BriefHelp() { column_width(32); }

  std::string make_option_opts(const CLI::Option* option) const override {
    if (option->get_expected_max() == 0 || option->get_positional()) return "";
    const std::string& usual = option->get_default_str();
    return " " + (usual.empty() ? option->get_type_name() : "[" + usual + "]");
  }
};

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
  CLI::App& command =
      AddCommand(app, "simulate", "Render a building, and record drives through it", R"(
  wayfix simulate building
  wayfix simulate building --places 30 --passes 4 --range right --twins)");
  SimulateOptions& options = Bind(command, chosen, RunSimulateCommand);
  sim::BuildingOptions& building = options.building;
  command.option_defaults()->always_capture_default();
  command.add_option("FOLDER", options.folder, "New or empty")->required();
  command.add_option("--places", building.places, "Rooms and corridors");
  command.add_option("--passes", options.passes, "Drives, which differ in path, speed and light");
  command.add_option("--change", options.change, "The share of the furnishings replaced each pass");
  CLI::Option* floors =
      command.add_option("--floors", options.floors, "Each is for a map of its own");
  command.add_option("--alike", building.alike_places, "Places that look the same on every floor")
      ->needs(floors);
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

void AddDemo(CLI::App& app, Action& chosen) {
  CLI::App& command = AddCommand(app, "demo", "Start a server of its own, train, and localize", R"(
  wayfix demo                    # in a rendered building
  wayfix demo monday tuesday     # on your own photographs)");
  auto& options = Bind<DemoOptions>(
      command, chosen, [](const Context&, const DemoOptions& demo) { return RunDemo(demo); });
  options.keep_serving = isatty(STDIN_FILENO) == 1 && isatty(STDOUT_FILENO) == 1;
  CLI::Option* train = command.add_option("TRAIN", options.train, "The recording to train on");
  train->needs(command.add_option("QUERY", options.query, "The recording to localize"));
  command.add_option("--picture", options.picture, "Where the annotated frames go")
      ->type_name("FILE.jpg");
  command.add_flag_callback(
      "--once", [&options] { options.keep_serving = false; },
      "Stop the server at the end, even on a terminal");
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
  app.formatter(std::make_shared<BriefHelp>());
  app.set_version_flag("--version", "wayfix " WAYFIX_VERSION);
  bool json = false;
  app.add_flag("--json", json, "Print JSON, an object on each line (for every command)");
  ConnectionOptions server = ConnectionOptions::FromEnvironment();
  AddConnectionFlags(app, server);

  Action chosen;
  AddRecordingCommands(app, chosen);
  AddMapCommands(app, chosen);
  AddSimulate(app, chosen);
  AddDemo(app, chosen);
  app.footer(R"(Examples:
  wayfix demo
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

int main(int argc, char** argv) {
  wayfix::EndBlasThreads();
  return wayfix::client::Main(argc, argv);
}
