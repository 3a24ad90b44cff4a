#include "client/cli/command_tree.h"
#include "client/cli/eval.h"
#include "client/cli/inspect.h"
#include "client/cli/load.h"
#include "client/cli/localize.h"
#include "client/cli/train.h"

namespace wayfix::client {
namespace {

const CLI::Validator kPositive = CLI::Validator(
    [](const std::string& text) {
      const double value = std::strtod(text.c_str(), nullptr);
      return value > 0 && std::isfinite(value) ? "" : text + " is not a positive number";
    },
    "");

void AddPoseCorrections(CLI::App& command, RecordingOptions& options) {
  using enum PoseConvention::Axes;
  using enum PoseConvention::Inverted;
  const std::string group = "Reading poses (training says which of these would fit)";
  PoseConvention& convention = options.pose_convention;
  AddChoice(command, "--quaternion-order", convention.w_first, {{"xyzw", false}, {"wxyz", true}},
            "[xyzw]")
      ->group(group);
  CLI::Option* poses = command
                           .add_flag_callback(
                               "--invert-poses", [&convention] { convention.inverted = kPose; },
                               "They are camera-from-map")
                           ->group(group);
  command
      .add_flag_callback(
          "--invert-rotations", [&convention] { convention.inverted = kRotation; },
          "Only their rotations are")
      ->excludes(poses)
      ->group(group);
  AddChoice(command, "--pose-axes", convention.axes,
            {{"optical", kOptical}, {"body", kBody}, {"opengl", kOpenGl}, {"aircraft", kAircraft}},
            "The camera's axes [optical]")
      ->group(group);
  command.add_option("--pose-unit", options.pose_unit_m, "What their positions count [1]")
      ->check(kPositive)
      ->type_name("METRES")
      ->group(group);
  command
      .add_option("--time-offset", options.time_offset_s,
                  "How far their clock is ahead of the camera's")
      ->type_name("SECONDS")
      ->group(group);
}

CLI::Option* AddRecordings(CLI::App& command, RecordingArguments& recordings) {
  RecordingOptions& options = recordings.options;
  const std::string group = "Reading recordings";
  command
      .add_option("--calibration", options.calibration,
                  "ROS, OpenCV, Kalibr, EuRoC or KITTI file; twice for a pair")
      ->expected(1, 2)
      ->allow_extra_args(false)
      ->type_name("FILE")
      ->group(group);
  command.add_flag("--rectified", options.rectified, "The images are already rectified")
      ->group(group);
  command
      .add_option("--range-unit", options.range_unit,
                  "Metres of depth, or pixels of disparity, for each count")
      ->check(kPositive)
      ->group(group);
  command.add_option("--every", recordings.every, "Use one frame in N")
      ->check(kPositive)
      ->type_name("N")
      ->group(group);
  AddPoseCorrections(command, options);
  return command.add_option("RECORDING", recordings.paths, "A folder, a video or photographs");
}

// Returns --segments.
CLI::Option* AddLabels(CLI::App& command, LabelOptions& labels) {
  const std::string group = "Places (by default from labels.csv or sub-folders)";
  CLI::Option* table = command.add_option("--labels", labels.table, "A table of frame,place")
                           ->type_name("CSV")
                           ->group(group);
  CLI::Option* segments =
      command.add_option("--segments", labels.segments, "Equal stretches of the route")
          ->check(kPositive)
          ->excludes(table)
          ->type_name("N")
          ->group(group);
  command.add_option("--route", labels.route, "\"same\" as the first, or a name for another")
      ->check(
          [](const std::string& name) { return name == "new" ? "give the new route a name" : ""; })
      ->needs(segments)
      ->type_name("NAME")
      ->group(group);
  return segments;
}

void AddSettings(CLI::App& command, std::vector<std::string>& settings) {
  command.add_option("--set", settings, "A parameter; an unknown name lists the known ones")
      ->allow_extra_args(false)
      ->type_name("NAME=VALUE");
}

void AddStream(CLI::App& command, StreamArguments& stream) {
  command.add_flag("--independent", stream.independent, "The frames are unrelated photographs");
  command.add_flag("--use-poses", stream.use_poses, "Send recorded poses as the pose belief");
  command.add_option("--trajectory", stream.trajectory, "Write the poses found, in TUM's format")
      ->type_name("FILE");
  AddSettings(command, stream.settings);
}

void AddLandmarkMode(CLI::App& command, StreamArguments& stream) {
  AddChoice(command, "--landmarks", stream.landmarks,
            {{"off", v1::LANDMARK_MODE_OFF},
             {"recognize", v1::LANDMARK_MODE_RECOGNIZE},
             {"learn", v1::LANDMARK_MODE_LEARN}},
            "Only learn changes the map [recognize]");
}

void AddTrain(CLI::App& app, Action& chosen) {
  CLI::App& command = AddCommand(app, "train", "Add recordings to a map, and train it", R"(
  wayfix train office photos                  # photos/lobby/*.jpg, photos/lab/*.jpg
  wayfix train office monday --labels places.csv
  wayfix train office monday --topology topology.yaml
  wayfix train park summer.mp4 --every 10 --segments 9
  wayfix train park winter.mp4 --every 10 --segments 9 --route same
  wayfix train office --recipe paper --tune   # again, on the views it has)");
  TrainOptions& options = Bind(command, chosen, RunTrain);
  AddMapArgument(command, options.map);
  CLI::Option* segments = AddLabels(command, options.recordings.labels);
  command.add_option("--topology", options.topology, "Outlines or a route graph, for posed frames")
      ->excludes(segments)
      ->type_name("FILE")
      ->group(segments->get_group());
  AddChoice(command, "--recipe", options.recipe,
            {{"default", v1::RECIPE_DEFAULT}, {"paper", v1::RECIPE_PAPER}},
            "The method; a map keeps the one it has");
  command.add_flag("--tune", options.tune, "Choose the votes' parameters on a validation split");
  command.add_flag("--from-scratch", options.from_scratch, "Reuse nothing from the last model");
  AddSettings(command, options.settings);
  AddRecordings(command, options.recordings);
}

void AddLocalize(CLI::App& app, Action& chosen) {
  CLI::App& command = AddCommand(app, "localize", "Say where each frame of a recording is", R"(
  wayfix localize office tuesday
  wayfix localize office snapshot.jpg
  wayfix localize floor-1 ride --also floor-2 --also floor-3
  wayfix localize office monday --landmarks learn --use-poses --robot cart-1
  wayfix localize office front --camera rear --json)");
  LocalizeOptions& options = Bind(command, chosen, RunLocalize);
  AddMapArgument(command, options.stream.map);
  AddLandmarkMode(command, options.stream);
  command.add_flag("--refresh", options.stream.refresh,
                   "Keep frames as views where the map needs them");
  command.add_option("--also", options.stream.also_maps, "Another map that the robot may be in")
      ->allow_extra_args(false)
      ->type_name("MAP");
  command.add_option("--camera", options.other_cameras, "What another camera recorded meanwhile")
      ->allow_extra_args(false)
      ->type_name("RECORDING");
  command.add_option("--robot", options.stream.robot, "Credited with the landmarks it adds")
      ->type_name("NAME");
  AddStream(command, options.stream);
  AddRecordings(command, options.recordings)->required();
}

void AddEval(CLI::App& app, Action& chosen) {
  CLI::App& command = AddCommand(app, "eval", "Score a map on recordings, without changing it", R"(
  wayfix eval office tuesday wednesday        # by their labels.csv or poses
  wayfix eval park night --segments 9 --report night.html
  wayfix eval office tuesday --csv frames.csv --trajectory poses.tum)");
  EvalOptions& options = Bind(command, chosen, RunEval);
  AddMapArgument(command, options.stream.map);
  CLI::Option* segments = AddLabels(command, options.recordings.labels);
  command
      .add_flag("--same-route", options.judge.same_route, "It follows the survey from end to end")
      ->excludes(segments)
      ->excludes("--labels")
      ->group(segments->get_group());
  AddChoice(command, "--landmarks", options.stream.landmarks,
            {{"off", v1::LANDMARK_MODE_OFF}, {"recognize", v1::LANDMARK_MODE_RECOGNIZE}},
            "Off scores places alone [recognize]");
  command.add_option("--report", options.report, "Write a page with a floor plan and charts")
      ->type_name("FILE.html");
  command.add_option("--csv", options.csv, "Write a row for each frame")->type_name("FILE");
  AddStream(command, options.stream);
  const std::string group = "What counts as the same spot";
  command.add_option("--radius", options.judge.radius_m, "By poses [1, or twice the views' step]")
      ->check(kPositive)
      ->type_name("METRES")
      ->group(group);
  command
      .add_option("--tolerance", options.judge.tolerance_frames,
                  "By --segments or --same-route [2]")
      ->check(CLI::Range(0, 1'000'000).description(""))
      ->type_name("FRAMES")
      ->group(group);
  command
      .add_flag_callback(
          "--ignore-poses", [&options] { options.judge.use_poses = false; },
          "For poses that are not in the map's frame")
      ->group(group);
  AddRecordings(command, options.recordings)->required();
}

void AddLoad(CLI::App& app, Action& chosen) {
  CLI::App& command = AddCommand(app, "load", "Play many live robots, and time the answers", R"(
  wayfix load office tuesday --robots 20 --rate 10 --seconds 60
  wayfix load office tuesday --landmarks off --json)");
  LoadOptions& options = Bind(command, chosen, RunLoad);
  AddMapArgument(command, options.stream.map);
  const auto add = [&](const char* name, auto& value, const char* summary) {
    command.add_option(name, value, summary)->check(kPositive)->capture_default_str();
  };
  add("--robots", options.fleet.robots, "Each has a connection of its own");
  add("--rate", options.fleet.rate_hz, "Frames a second from each robot");
  add("--seconds", options.fleet.seconds, "How long they drive");
  add("--frames", options.frames, "The most to hold in memory");
  command.add_option("--robot", options.stream.robot, "Robots are NAME-1 and on")
      ->capture_default_str();
  AddLandmarkMode(command, options.stream);
  command.add_flag("--use-poses", options.stream.use_poses,
                   "Send recorded poses as the pose belief");
  AddSettings(command, options.stream.settings);
  AddRecordings(command, options.recordings)->required();
}

void AddInspect(CLI::App& app, Action& chosen) {
  CLI::App& command = AddCommand(app, "inspect", "Show what Wayfix reads from your files", R"(
  wayfix inspect V1_01_easy
  wayfix inspect monday --labels places.csv --json   # a line for each frame
  wayfix inspect --topology map.yaml)");
  InspectOptions& options = Bind(command, chosen, RunInspect);
  command.add_option("--topology", options.topology, "A topology or a map_server file")
      ->type_name("FILE");
  AddLabels(command, options.recordings.labels);
  AddRecordings(command, options.recordings);
}

}  // namespace

void AddRecordingCommands(CLI::App& app, Action& chosen) {
  AddTrain(app, chosen);
  AddLocalize(app, chosen);
  AddEval(app, chosen);
  AddLoad(app, chosen);
  AddInspect(app, chosen);
}

}  // namespace wayfix::client
