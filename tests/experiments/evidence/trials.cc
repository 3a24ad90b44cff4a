#include "tests/experiments/evidence/trials.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <numbers>
#include <random>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "client/recording/labels.h"
#include "client/recording/recording.h"
#include "client/sim/simulate.h"
#include "common/files.h"
#include "common/status.h"

namespace wayfix::fitting {
namespace {

namespace fs = std::filesystem;

constexpr Tolerance kSameFrame = {2.5, 1};
constexpr Tolerance kNearFrame = {5.5, 1};
constexpr int kRoutePlaces = 9;

struct Traversal {
  Shots shots;
  std::optional<Calibration> calibration;
};

absl::StatusOr<Traversal> Read(const fs::path& folder, const std::string& area,
                               bool labelled = false) {
  ASSIGN_OR_RETURN(std::vector<client::Recording> recordings, client::OpenRecordings({folder}));
  if (labelled) RETURN_IF_ERROR(client::AssignLabels({}, recordings));
  const client::Recording& recording = recordings.front();
  Traversal traversal{.calibration = recording.SentCalibration()};
  for (const client::RecordedFrame& frame : recording.frames) {
    const auto load = [frame, has_depth = recording.range_kind == RangeKind::kDepth] {
      FrameData data{.image = {.bytes = ReadFile(frame.image).value()}};
      if (has_depth)
        data.range = {RangeKind::kDepth, {.bytes = ReadFile(frame.range).value()}, 0.001};
      return data;
    };
    const Rigid3 along_route{.translation = {static_cast<double>(traversal.shots.size()), 0, 0}};
    traversal.shots.push_back(
        {load, area, frame.map_from_camera.value_or(along_route), frame.place});
  }
  return traversal;
}

// Every `step`-th shot between two shares of the way.
Shots Part(const Shots& shots, double from, double to, int step = 1) {
  Shots part;
  for (auto i = static_cast<std::size_t>(from * shots.size()); i < to * shots.size(); i += step)
    part.push_back(shots[i]);
  return part;
}

Shots Join(std::initializer_list<Shots> parts) {
  Shots joined;
  for (const Shots& part : parts) std::ranges::copy(part, std::back_inserter(joined));
  return joined;
}

Shots Reversed(Shots shots) {
  std::ranges::reverse(shots);
  return shots;
}

// At double speed, in reverse, and twice carried elsewhere.
Shots Uneven(const Shots& shots) {
  return Join({Part(shots, 0.6, 1), Part(shots, 0, 0.25, 2), Reversed(Part(shots, 0.12, 0.25)),
               Part(shots, 0.3, 0.6)});
}

// A lap ends where it began.
void CloseLoop(Shots& lap) {
  const double radius = lap.size() / (2 * std::numbers::pi);
  for (std::size_t i = 0; i < lap.size(); ++i) {
    lap[i].map_from_camera.translation = {radius * std::cos(i / radius),
                                          radius * std::sin(i / radius), 0};
  }
}

Shots InStretches(Shots shots, int places = kRoutePlaces) {
  for (std::size_t i = 0; i < shots.size(); ++i)
    shots[i].place = std::to_string(i * places / shots.size());
  return shots;
}

cv::Mat Pixels(const Shot& shot) {
  const std::string bytes = shot.load().image.bytes;
  return cv::imdecode(std::vector<uchar>(bytes.begin(), bytes.end()), cv::IMREAD_GRAYSCALE);
}

Shots Edited(Shots shots, const std::function<cv::Mat(const cv::Mat&, int)>& edit) {
  for (int i = 0; i < std::ssize(shots); ++i) {
    shots[i].load = [shot = shots[i], edit, i] {
      std::vector<uchar> jpeg;
      cv::imencode(".jpg", edit(Pixels(shot), i), jpeg);
      return FrameData{.image = {.bytes = std::string(jpeg.begin(), jpeg.end())}};
    };
  }
  return shots;
}

// As a camera sees in poor light: a long exposure's blur, and noise.
Shots Dimmed(const Shots& shots) {
  return Edited(shots, [](const cv::Mat& grey, int i) {
    cv::Mat1f dim;
    cv::blur(cv::Mat1f(grey), dim, {grey.cols / 40, 1 + grey.cols / 200});
    cv::Mat1f noise(grey.size());
    cv::RNG(i + 1).fill(noise, cv::RNG::NORMAL, 0, 5);
    cv::Mat seen;
    cv::Mat(0.25 * dim + noise).convertTo(seen, CV_8U, 1, 10);
    return seen;
  });
}

// Somewhere unmapped, a poster of a mapped spot hangs at about eye level. It changes every ten
// frames.
Drive WithPosters(const Shots& elsewhere, const Shots& mapped) {
  constexpr double kImportance = 6;  // They are few, and no other trial shows one.
  const Shots shots = Edited(elsewhere, [mapped](const cv::Mat& grey, int i) {
    cv::RNG random(1 + i / 10);
    const cv::Mat poster = Pixels(mapped[random(mapped.size())]);
    const cv::Size size(cv::Size2d(poster.size()) * random.uniform(0.4, 0.58));
    cv::Mat scene;
    cv::resize(grey, scene, poster.size());
    const cv::Point corner((scene.cols - size.width) * (random(8) + i % 10) / 18,
                           (scene.rows - size.height) * random.uniform(0.2, 0.8));
    cv::resize(poster, scene(cv::Rect(corner, size)), size, 0, 0, cv::INTER_AREA);
    return scene;
  });
  return {.shots = shots, .importance = kImportance};
}

// Overlapping photographs, sorted by place and in no order within it.
Shots Scattered(const Shots& shots) {
  Shots photographs = Edited(Join({shots, shots}), [](const cv::Mat& grey, int i) {
    cv::RNG random(i + 1);
    const cv::Size size(cv::Size2d(grey.size()) * 0.9);
    return grey(
        cv::Rect(cv::Point(random(grey.cols - size.width), random(grey.rows - size.height)), size));
  });
  std::ranges::shuffle(photographs, std::mt19937(1));
  std::ranges::stable_sort(photographs, {}, &Shot::place);
  return photographs;
}

class Catalogue {
 public:
  Catalogue(const fs::path& data, fs::path scratch)
      : places_(data / "places"), sequences_(data / "sequences"), scratch_(std::move(scratch)) {}

  absl::StatusOr<std::vector<Trial>> List() && {
    ASSIGN_OR_RETURN(const Traversal office, Read(sequences_ / "hololens_office", "office"));
    ASSIGN_OR_RETURN(const Traversal hall, Read(places_ / "rtabmap_hall/lap2", "hall"));
    foreign_ = Join({Part(office.shots, 0, 1, 12), Part(hall.shots, 0, 0.5)});
    RETURN_IF_ERROR(AddRoute("gardens_point", "day_left", "day_right", false));
    RETURN_IF_ERROR(AddRoute("gardens_point", "day_right", "night_right", false));
    RETURN_IF_ERROR(AddRoute("gardens_point", "day_left", "night_right", true));
    RETURN_IF_ERROR(AddRoute("stromovka", "summer", "winter", true));
    RETURN_IF_ERROR(AddRoute("stromovka", "winter", "summer", false));
    RETURN_IF_ERROR(AddRoute("corridor", "ref", "query", true));
    RETURN_IF_ERROR(AddRoute("corridor", "query", "ref", false));
    RETURN_IF_ERROR(AddRoute("rtabmap_hall", "lap2", "lap1", true));
    RETURN_IF_ERROR(AddTower());
    RETURN_IF_ERROR(AddSupermarket());
    RETURN_IF_ERROR(AddRooms(office));
    RETURN_IF_ERROR(AddRendered());
    RETURN_IF_ERROR(AddRenderedFloors());
    for (Trial& trial : trials_) {
      // The hard cases decide where the model draws its line, so they count for more.
      if (trial.kind == "by night") trial.importance *= 4.5;
      if (trial.site == "egocart") trial.importance *= 2;
      if (trial.site == "ie_tower") trial.importance *= 1.95;
      if (trial.site == "corridor") trial.importance *= 2.5;
      if (trial.calibration) trial.kind = "with poses";
    }
    return std::move(trials_);
  }

 private:
  void MarkSmall() {
    trials_.back().kind = "small maps";
    trials_.back().importance = 0.4;
  }

  // Each half is mapped in turn, and the whole is driven. `also_whole` maps the whole too.
  absl::Status AddRoute(const std::string& site, const std::string& mapped,
                        const std::string& driven, bool also_whole) {
    ASSIGN_OR_RETURN(Traversal survey, Read(places_ / site / mapped, site));
    ASSIGN_OR_RETURN(Traversal drive, Read(places_ / site / driven, site));
    if (site == "rtabmap_hall") {
      CloseLoop(survey.shots);
      CloseLoop(drive.shots);
    }
    const Shots foreign = site == "rtabmap_hall" ? Part(foreign_, 0, 0.6) : foreign_;
    const int step = drive.shots.size() > 150 ? 2 : 1;
    const auto add = [&](const std::string& part, Shots views, std::vector<Drive> drives) {
      trials_.push_back({site, fmt::format("{} on {} of {}", driven, part, mapped),
                         std::move(views), std::move(drives), kSameFrame, kNearFrame});
      if (driven.starts_with("night")) trials_.back().kind = "by night";
    };
    const Drive singly{Part(drive.shots, 0, 1, step), false};
    const Shots early = InStretches(Part(survey.shots, 0, 0.5));
    const Shots late = InStretches(Part(survey.shots, 0.5, 1), 4);
    add("the first half", early,
        {{Join({drive.shots, foreign, Part(drive.shots, 0, 0.2)})}, singly});
    add("the second half", also_whole ? Scattered(late) : late, {{drive.shots}});
    trials_.back().as_if_posed = driven.starts_with("night") || site == "stromovka";
    if (!also_whole) {
      trials_.back().drives.push_back(
          WithPosters(Join({foreign, foreign}), Part(drive.shots, 0.5, 1)));
      add("one place", InStretches(Part(survey.shots, 0.4, 0.52), 1),
          {{Part(drive.shots, 0.2, 0.75)}, {Part(survey.shots, 0.2, 0.75, 2), false}});
      MarkSmall();
      add("single photographs", InStretches(Part(survey.shots, 0, 0.5, 12), 1000),
          {singly, {Part(survey.shots, 0, 1, 3), false}});
      MarkSmall();
      trials_.back().near = {12.5, 1};  // As far as the next photograph.
      return absl::OkStatus();
    }
    add("all", InStretches(survey.shots), {{Uneven(drive.shots)}, singly});
    return absl::OkStatus();
  }

  // Floors built alike. Every second one is mapped from two frames in three.
  absl::Status AddTower() {
    std::vector<fs::path> floors(fs::directory_iterator(places_ / "ie_tower"), {});
    std::ranges::sort(floors);
    for (const std::size_t parity : {0, 1}) {
      Trial trial{.site = "ie_tower",
                  .name = parity == 0 ? "even floors" : "odd floors",
                  .same_spot = kSameFrame,
                  .near = {1e9, 1}};
      for (std::size_t floor = 0; floor < floors.size(); ++floor) {
        const std::string name = floors[floor].filename();
        ASSIGN_OR_RETURN(Traversal walk, Read(floors[floor], name));
        Drive& drive = trial.drives.emplace_back();
        for (std::size_t i = 0; i < walk.shots.size(); ++i) {
          walk.shots[i].place = name;
          (floor % 2 == parity && i % 3 != 1 ? trial.survey : drive.shots).push_back(walk.shots[i]);
        }
      }
      trials_.push_back(std::move(trial));
    }
    return absl::OkStatus();
  }

  absl::Status AddSupermarket() {
    ASSIGN_OR_RETURN(const Traversal first, Read(sequences_ / "egocart/run0", "egocart"));
    ASSIGN_OR_RETURN(const Traversal second, Read(sequences_ / "egocart/run1", "egocart"));
    constexpr Tolerance kSame = {1.5, 35};
    constexpr Tolerance kNear = {5, 90};
    trials_.push_back({"egocart",
                       "run1 on run0",
                       first.shots,
                       {{second.shots}, {Part(second.shots, 0, 1, 4), false}},
                       kSame,
                       kNear});
    trials_.push_back({"egocart",
                       "run0 on the second half of run1",
                       Part(second.shots, 0.5, 1),
                       {{first.shots}, {Part(first.shots, 0, 1, 8), false}},
                       kSame,
                       kNear});
    trials_.push_back({"egocart",
                       "run0 on run1, with poses",
                       Part(second.shots, 0, 1, 2),
                       {{Part(first.shots, 0, 1, 2)},
                        {Dimmed(Part(first.shots, 0, 0.4, 3))},
                        {Part(first.shots, 0, 1, 9), false}},
                       kSame,
                       kNear,
                       first.calibration});
    trials_.back().right_pose_m = 1;  // The two runs' own poses disagree by decimetres.
    return absl::OkStatus();
  }

  absl::Status AddRooms(const Traversal& office) {
    ASSIGN_OR_RETURN(const Traversal desk, Read(sequences_ / "tum_fr1_desk", "desk"));
    ASSIGN_OR_RETURN(const Traversal turns, Read(sequences_ / "tum_fr1_rpy", "desk"));
    ASSIGN_OR_RETURN(const Traversal drone, Read(sequences_ / "euroc_v1", "drone"));
    const auto add = [&](const std::string& site, const std::string& name, const Shots& survey,
                         const Shots& drive, const Traversal& camera, bool with_range) {
      trials_.push_back({site,
                         name,
                         InStretches(survey, 4),
                         {{drive}, {Part(drive, 0, 1, 3), false}},
                         {0.6, 20},
                         {3, 90},
                         camera.calibration,
                         with_range});
      Trial plain = trials_.back();
      plain.calibration.reset();
      plain.with_range = false;
      plain.importance = 0.5;
      trials_.insert(trials_.end() - 1, std::move(plain));
    };
    add("tum_fr1", "rpy on desk", Part(desk.shots, 0, 1, 2), turns.shots, desk, false);
    trials_.back().drives.push_back(WithPosters(Join({foreign_, foreign_}), desk.shots));
    add("tum_fr1", "desk on rpy, with range", Part(turns.shots, 0, 0.5), Part(desk.shots, 0, 1, 2),
        desk, true);
    add("hololens_office", "with range", Part(office.shots, 0, 0.5), Part(office.shots, 0.5, 1),
        office, true);
    add("hololens_office", "without", Part(office.shots, 0.5, 1), Part(office.shots, 0, 0.5),
        office, false);
    add("euroc_v1", "second half on first", Part(drone.shots, 0, 0.5), Part(drone.shots, 0.5, 1),
        drone, false);
    return absl::OkStatus();
  }

  // Each building is mapped from pictures alone: whole, in part, and by one place. Some are also
  // mapped with poses, or with poses and range.
  absl::Status AddRendered() {
    Shots last_building;
    for (const std::uint64_t seed : {11, 12, 13, 14}) {
      const fs::path folder = scratch_ / fmt::format("building{}", seed);
      const client::SimulateOptions options{
          .folder = folder,
          .building = {.seed = seed, .twin_corridors = seed < 14, .unmapped_places = 5},
          .passes = 3,
          .both_ways = true};
      if (!fs::exists(folder)) RETURN_IF_ERROR(client::RunSimulate(options).status());
      const std::string area = folder.filename();
      ASSIGN_OR_RETURN(const Traversal survey, Read(folder / "pass-1", area, true));
      ASSIGN_OR_RETURN(const Traversal back, Read(folder / "pass-2", area));
      ASSIGN_OR_RETURN(const Traversal evening, Read(folder / "pass-3", area));
      ASSIGN_OR_RETURN(const Traversal wing, Read(folder / "wing", area));
      const Drive singly{Part(Join({evening.shots, wing.shots}), 0, 1, 4), false};
      const auto add = [&](const std::string& part, Shots views, std::vector<Drive> drives) {
        trials_.push_back({"rendered",
                           fmt::format("{}, {}", area, part),
                           std::move(views),
                           std::move(drives),
                           {1, 30},
                           {4, 90}});
      };
      add("whole", survey.shots,
          {{back.shots}, {evening.shots}, {Join({wing.shots, last_building})}, singly});
      Shots one_place;
      std::ranges::copy_if(survey.shots, std::back_inserter(one_place), [&](const Shot& shot) {
        return shot.place == survey.shots[survey.shots.size() * 2 / 3].place;
      });
      add("one place", one_place, {{Part(evening.shots, 0.4, 1)}});
      MarkSmall();
      if (seed % 2 == 0) add("half", Part(survey.shots, 0.5, 1), {{evening.shots}});
      last_building = Part(evening.shots, 0, 0.3);
      if (seed == 11) continue;
      add("with poses", survey.shots, {{back.shots}, {evening.shots}, {wing.shots}, singly});
      trials_.back().calibration = survey.calibration;
      trials_.back().with_range = seed >= 13;
    }
    return absl::OkStatus();
  }

  // A few rooms are mapped, and the floor above has the same walls and ceilings with other things
  // in them. So small a survey cannot show that its site repeats itself.
  absl::Status AddRenderedFloors() {
    for (const std::uint64_t seed : {21, 22, 23, 24, 25, 26}) {
      const fs::path folder = scratch_ / fmt::format("floors{}", seed);
      const client::SimulateOptions options{
          .folder = folder, .building = {.seed = seed, .places = seed < 25 ? 4 : 6}, .floors = 2};
      if (!fs::exists(folder)) RETURN_IF_ERROR(client::RunSimulate(options).status());
      ASSIGN_OR_RETURN(const Traversal survey, Read(folder / "floor-1/pass-1", "below", true));
      ASSIGN_OR_RETURN(const Traversal again, Read(folder / "floor-1/pass-2", "below"));
      ASSIGN_OR_RETURN(const Traversal above, Read(folder / "floor-2/pass-1", "above"));
      trials_.push_back(
          {"rendered",
           folder.filename(),
           survey.shots,
           {{again.shots}, {above.shots}, {Part(Join({again.shots, above.shots}), 0, 1, 3), false}},
           {1, 30},
           {4, 90}});
      trials_.back().kind = "another floor";
      if (seed % 3 == 0) trials_.back().calibration = survey.calibration;
    }
    return absl::OkStatus();
  }

  const fs::path places_;
  const fs::path sequences_;
  const fs::path scratch_;
  Shots foreign_;
  std::vector<Trial> trials_;
};

}  // namespace

Relation Trial::Relate(const Shot& a, const Shot& b) const {
  if (a.area != b.area) return Relation::kElsewhere;
  const double metres = cv::norm(a.map_from_camera.translation - b.map_from_camera.translation);
  const double degrees =
      AngleBetween(a.map_from_camera.rotation, b.map_from_camera.rotation) * 180 / std::numbers::pi;
  if (metres <= same_spot.metres && degrees <= same_spot.degrees) return Relation::kSameSpot;
  return metres <= near.metres && degrees <= near.degrees ? Relation::kNear : Relation::kElsewhere;
}

absl::StatusOr<std::vector<Trial>> ListTrials(const fs::path& data, const fs::path& scratch) {
  return Catalogue(data, scratch).List();
}

}  // namespace wayfix::fitting
