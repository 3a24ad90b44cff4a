#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "client/eval/trial.h"
#include "client/recording/recording.h"
#include "wayfix/v1/map.pb.h"

namespace wayfix::client {

struct JudgeOptions {
  // Whether recorded poses say where a frame is, given that the map's views have poses too.
  bool use_poses = true;
  // By poses, a view this near is at the same spot. Empty means twice the usual step between views,
  // and at least a metre.
  std::optional<double> radius_m;
  // The places of a route that each recording follows from end to end. A frame then corresponds to
  // the views as far along that route, give or take `tolerance_frames`.
  std::set<std::string> route;
  // Each recording follows the map's passes from end to end, whatever their places are called.
  bool same_route = false;
  int tolerance_frames = 2;  // As in the VPR-Bench protocol for frame-aligned routes.
};

// Compares results with the truth: by poses if there are any, then by the route, then by labels.
class Judge {
 public:
  static absl::StatusOr<Judge> Create(const v1::Topology& topology,
                                      const std::vector<v1::View>& views, JudgeOptions options);

  // Makes the recording's labels fit the map. With `same_route`, a frame gets the place of the view
  // as far along. Returns true if it dropped labels because the map's places go by other names.
  bool AdaptLabels(Recording& recording) const;

  // Leaves the latency for the caller to set.
  Trial Score(const Recording& recording, std::size_t index, const v1::Result& result) const;

  // Whether anything says where the frame was taken.
  bool KnowsTruth(const RecordedFrame& frame) const;
  // In words, for the reader of the figures.
  std::string DescribeTruth(const Recording& recording) const;

 private:
  struct KnownView {
    std::string place;
    std::optional<Rigid3> pose;
    // Among its pass's views of the route.
    int route_index = 0;
    int route_length = 0;  // 0 if the view is not on the route.
  };
  struct Whereabouts {
    Truth truth = Truth::kUnlabelled;
    std::string place;
  };

  explicit Judge(JudgeOptions options) : options_(std::move(options)) {}

  bool GoesByPose(const RecordedFrame& frame) const;
  Whereabouts Locate(const RecordedFrame& frame) const;
  Whereabouts LocateByPose(const cv::Vec3d& position) const;
  std::string FindMistake(const Recording& recording, std::size_t index, const v1::Result& result,
                          const Trial& trial) const;
  bool FacesAway(const Rigid3& truth, const v1::Candidate& candidate) const;
  bool StartsAfresh(const Recording& recording, std::size_t index) const;
  bool IsSameSpot(const Recording& recording, std::size_t index, std::uint64_t view_id) const;

  JudgeOptions options_;
  std::map<std::uint64_t, KnownView> views_;
  std::map<std::string, std::vector<cv::Point2f>> outlines_;
  std::set<std::string> mapped_places_;              // Those with views.
  std::map<std::uint32_t, std::string> first_pass_;  // Its views' places, by their index.
  bool has_poses_ = false;
  double radius_m_ = 0;
};

// "localized", "unknown place".
std::string StatusInWords(v1::Status status);

}  // namespace wayfix::client
