#include "client/cli/command_tree.h"
#include "client/cli/landmarks.h"
#include "client/cli/maps.h"
#include "client/cli/refreshing.h"
#include "client/cli/split_place.h"
#include "client/cli/structure_files.h"
#include "client/cli/train.h"

namespace wayfix::client {
namespace {

// A command whose first argument is the map.
template <typename Options>
struct MapCommand {
  MapCommand(CLI::App& parent, Action& chosen, const std::string& name, const std::string& summary,
             absl::Status (*run)(const Context&, const Options&))
      : flags(AddCommand(parent, name, summary)), options(Bind(flags, chosen, run)) {
    if constexpr (std::is_same_v<Options, std::string>) {
      AddMapArgument(flags, options);
    } else {
      AddMapArgument(flags, options.map);
    }
  }

  CLI::App& flags;
  Options& options;
};

void AddYes(CLI::App& command, bool& yes) { command.add_flag("-y,--yes", yes, "Do not ask first"); }

void AddArchiveCommands(CLI::App& maps, Action& chosen) {
  MapCommand save(maps, chosen, "export", "Copy a map to a file, while robots use it", RunExport);
  save.flags.add_option("FILE", save.options.file, "The archive")->required();
  save.flags.add_flag("--replace", save.options.replace, "Overwrite the file");

  MapCommand load(maps, chosen, "import", "Restore an export, whole or not at all", RunImport);
  load.flags.add_option("FILE", load.options.file, "The archive")->required();
  load.flags.add_flag("--replace", load.options.replace, "Overwrite a map of that name");
}

void AddStructureCommands(CLI::App& maps, Action& chosen) {
  const auto add = [&](const std::string& name, const std::string& summary, const std::string& file,
                       absl::Status (*run)(const Context&, const StructureFileOptions&)) {
    MapCommand command(maps, chosen, name, summary, run);
    command.flags.add_option("FILE", command.options.file, file)->required();
    command.flags.add_option("--recording", command.options.recording, "Only this one's views")
        ->type_name("NAME");
    command.flags.add_flag("--replace", command.options.replace, "Overwrite the file");
    return command;
  };
  add("trajectory", "Write the views' poses", "A text file in TUM's format", RunWriteTrajectory);
  add("points", "Write the map's points", "A PLY file", RunWritePoints);
  const auto grid = add("grid", "Write a Nav2 occupancy grid, from the views' range",
                        "A map_server YAML file; its image goes beside it", RunWriteGrid);
  const auto add_metres = [&](const std::string& name, double& value, const std::string& summary) {
    grid.flags.add_option(name, value, summary)->type_name("METRES")->capture_default_str();
  };
  add_metres("--resolution", grid.options.occupancy.resolution_m, "The side of a cell");
  add_metres("--height", grid.options.occupancy.height_m, "The robot's; nothing above it counts");
  add_metres("--floor", grid.options.occupancy.floor_m, "The floor's z in the map");
}

void AddEditCommands(CLI::App& maps, Action& chosen) {
  MapCommand rename(maps, chosen, "rename", "Rename a place", RunRename);
  rename.flags.add_option("PLACE", rename.options.place, "Its name now")->required();
  rename.flags.add_option("NEW_NAME", rename.options.new_name, "Its name from now on")->required();

  MapCommand merge(maps, chosen, "merge", "Join places into one, and retrain", RunMerge);
  merge.flags.add_option("PLACE", merge.options.places, "The places that go")->required();
  merge.flags.add_option("--into", merge.options.into, "The place that stays")
      ->required()
      ->type_name("PLACE");

  MapCommand split(maps, chosen, "split", "Cut a place in two, and retrain", RunSplit);
  split.flags.add_option("PLACE", split.options.place, "Its first part keeps the name")->required();
  split.flags
      .add_option("--at", split.options.frame,
                  "The first frame of the new place, as FILE or RECORDING/FILE [where it changes]")
      ->type_name("FRAME");
  split.flags.add_option("--name", split.options.new_name, "The new place's name [place-N]")
      ->type_name("NAME");

  MapCommand remove(maps, chosen, "remove", "Remove a place, or a recording's views", RunRemove);
  CLI::App& what = *remove.flags.add_option_group("What to remove")->require_option(1);
  what.add_option("--place", remove.options.place, "Its landmarks become unplaced")
      ->type_name("NAME");
  what.add_option("--recording", remove.options.recording, "As `maps show` names it")
      ->type_name("NAME");
  AddYes(remove.flags, remove.options.yes);

  MapCommand realign(maps, chosen, "realign", "Move a map into a new survey's frame", RunRealign);
  realign.flags.add_option("--x", realign.options.x_m, "The old origin's x in the new frame")
      ->type_name("METRES");
  realign.flags.add_option("--y", realign.options.y_m, "The old origin's y in the new frame")
      ->type_name("METRES");
  realign.flags.add_option("--z", realign.options.z_m, "The old origin's z in the new frame")
      ->type_name("METRES");
  realign.flags
      .add_option("--roll", realign.options.roll_deg, "A turn about the new x, made first")
      ->type_name("DEGREES");
  realign.flags.add_option("--pitch", realign.options.pitch_deg, "One about the new y, made next")
      ->type_name("DEGREES");
  realign.flags
      .add_option("--yaw", realign.options.yaw_deg, "The old x axis there, counter-clockwise")
      ->type_name("DEGREES");
  realign.flags.add_option("--grid", realign.options.grid, "The new survey's map_server file")
      ->type_name("FILE");
}

void AddRefreshCommands(CLI::App& maps, Action& chosen) {
  MapCommand refresh(maps, chosen, "refresh", "Let streams store pictures as views", RunRefresh);
  refresh.flags.add_option("STATE", refresh.options.state, "Every map starts off")
      ->required()
      ->check(CLI::IsMember({"on", "off"}));

  MapCommand undo(maps, chosen, "undo", "Remove what streams added, and retrain", RunUndo);
  undo.flags.add_option("--robot", undo.options.robot, "Added by this robot")->type_name("NAME");
  undo.flags
      .add_option("--since", undo.options.since,
                  R"(Added since "2025-03-14 09:30", or in the last "90m")")
      ->type_name("TIME");
  undo.flags.add_option("--until", undo.options.until, "Added before this")->type_name("TIME");
  AddYes(undo.flags, undo.options.yes);
}

void AddMaps(CLI::App& app, Action& chosen) {
  CLI::App& maps = AddCommand(app, "maps", "List, show, change, copy and delete maps", R"(
  wayfix maps show office
  wayfix maps export office office.wayfix
  wayfix maps grid office office.yaml
  wayfix maps rename office route-3 kitchen
  wayfix maps merge office route-4 route-5 --into kitchen
  wayfix maps split office kitchen --at monday/0042.jpg --name pantry
  wayfix maps realign office --x 1.2 --y -0.4 --yaw 90 --grid new_map.yaml)");
  maps.require_subcommand(0, 1);
  AddCommand(maps, "list", "List the server's maps").callback([&] { chosen = RunListMaps; });
  MapCommand(maps, chosen, "create", "Make an empty map, as for landmarks alone", RunCreateMap);
  MapCommand(maps, chosen, "show", "Show a map's places and recordings", RunShowMap);
  MapCommand erase(maps, chosen, "delete", "Delete a map for good", RunDeleteMap);
  AddYes(erase.flags, erase.options.yes);
  AddArchiveCommands(maps, chosen);
  AddStructureCommands(maps, chosen);
  MapCommand(maps, chosen, "rollback", "Bring back the model before this one", RunRollBack);
  MapCommand(maps, chosen, "watch", "Follow a training, or show the last one's report", RunWatch);
  MapCommand(maps, chosen, "cancel", "Stop a training", RunCancel);
  AddEditCommands(maps, chosen);
  AddRefreshCommands(maps, chosen);
}

void AddLandmarks(CLI::App& app, Action& chosen) {
  CLI::App& landmarks = AddCommand(app, "landmarks", "List, name and delete a map's landmarks", R"(
  wayfix landmarks list office --place kitchen
  wayfix landmarks name office 17 "lift B"
  wayfix landmarks view office monday/0042.jpg dock.jpg
  wayfix landmarks add office "dock 3" --view monday/0042.jpg --box 210,80,120,96
  wayfix landmarks delete office 17 18
  wayfix landmarks delete office --robot cart-1 --since 90m)");
  landmarks.require_subcommand(0, 1);

  MapCommand list(landmarks, chosen, "list", "List landmarks, a line each", RunListLandmarks);
  CLI::Option* place =
      list.flags.add_option("--place", list.options.place, "Only this place's")->type_name("NAME");
  list.flags.add_flag("--all", list.options.all, "Add the ids lately merged or forgotten")
      ->excludes(place);

  MapCommand show(landmarks, chosen, "show", "Show one, or what it became", RunShowLandmark);
  show.flags.add_option("ID", show.options.id, "Its id")->required();

  MapCommand name(landmarks, chosen, "name", "Name one, so that it is never forgotten",
                  RunNameLandmark);
  name.flags.add_option("ID", name.options.id, "Its id")->required();
  name.flags.add_option("NAME", name.options.name, R"(Its name, or "" for none)")->required();
  name.flags.add_flag("--accept-move", name.options.accept_move,
                      "Let the next sighting give it a new position");

  constexpr const char* kViewHelp = "The view's id, or its name as RECORDING/FILE";
  MapCommand view(landmarks, chosen, "view", "Save a view's picture, to measure a box in",
                  RunSaveView);
  view.flags.add_option("VIEW", view.options.view, kViewHelp)->required();
  view.flags.add_option("FILE", view.options.file, "The JPEG file to write")->required();

  MapCommand add(landmarks, chosen, "add", "Make a named one of a box in a view", RunAddLandmark);
  add.flags.add_option("NAME", add.options.name, "Its name")->required();
  add.flags.add_option("--view", add.options.view, kViewHelp)->type_name("VIEW")->required();
  add.flags
      .add_option("--box", add.options.box, "Left, top, width and height in the view's pixels")
      ->type_name("X,Y,W,H")
      ->delimiter(',')
      ->expected(4)
      ->required();

  MapCommand erase(landmarks, chosen, "delete", "Delete those that meet every condition given",
                   RunDeleteLandmarks);
  erase.flags.add_option("ID", erase.options.ids, "Among these");
  erase.flags.add_option("--place", erase.options.place, "In this place")->type_name("NAME");
  erase.flags.add_option("--robot", erase.options.robot, "Added by this robot")->type_name("NAME");
  erase.flags
      .add_option("--since", erase.options.since,
                  R"(Added since "2025-03-14 09:30", or in the last "90m")")
      ->type_name("TIME");
  AddYes(erase.flags, erase.options.yes);
}

}  // namespace

void AddMapCommands(CLI::App& app, Action& chosen) {
  AddMaps(app, chosen);
  AddLandmarks(app, chosen);
}

}  // namespace wayfix::client
