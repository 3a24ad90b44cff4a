// Chooses the frames of a stream that a map should keep as views. No threads, disk or clock.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "server/map/view.h"
#include "server/refresh/track_smoothing.h"

namespace wayfix {

// What the pipeline made of one frame.
struct RefreshCues {
  int camera = 0;
  bool shows_something_new = false;  // It is neither blank nor a repeat of the last picture.
  bool camera_trusted = false;       // Nothing speaks against its calibration.
  // A fix that is beyond doubt, and that has a pose if the map can give any.
  bool sure = false;
  float similarity = 0;        // Of its code to the most similar view's.
  std::optional<int> inliers;  // Of its pose; 0 without one. Absent if the map gives no poses.
  std::optional<Rigid3> map_from_camera;

  // With odometry. The sample is of the base, and is absent while there is no track to rely on.
  bool has_odometry = false;
  std::optional<TrackSample> track;
  Rigid3 base_from_camera;
};

// A frame on its way into a map.
struct OfferedView {
  View view;  // Without an id or a pass.
  ViewPixels pixels;
  ViewId spot;                       // As in RefreshedView.
  ViewId known_up_to;                // The last view of the model that it was judged by.
  std::shared_ptr<const void> room;  // Its share of the server's memory.
  // Shared by the views of one run, for whoever stores them to fill in.
  std::shared_ptr<PassId> pass;
};

// Frames are kept in runs, each through a stretch that the map serves badly. A frame is held back
// until its run has proved long enough, and until fixes have confirmed where it was taken.
class ViewSelector {
 public:
  // Makes the frame's view, or none if there is no room for it.
  using MakeView = std::function<std::optional<OfferedView>()>;

  // Returns the views that this frame releases, in order, with their poses and indices.
  std::vector<OfferedView> Consider(const RefreshCues& cues, const MakeView& make_view);

 private:
  struct Run {
    std::shared_ptr<PassId> pass = std::make_shared<PassId>();
    int views = 0;
    int poor_frames = 0;
    int frames_since_poor = 0;
    int good_in_a_row = 0;
    std::optional<Rigid3> last_pose;
    bool ended = false;
  };
  struct CameraState {
    int fixes = 0;   // Since it was last lost.
    int misses = 0;  // In a row.
    std::shared_ptr<Run> run;
  };
  struct Held {
    OfferedView offered;
    int camera = 0;
    std::shared_ptr<Run> run;
    std::optional<int> sample;  // In `samples_`, until its pose is final.
    Rigid3 base_from_camera;
  };

  static void EndRun(CameraState& camera);
  void DropTrack();
  void CountFix(const RefreshCues& cues);
  bool ExtendRun(const RefreshCues& cues, const std::optional<Rigid3>& pose);
  void SettlePoses();
  std::vector<OfferedView> Release();

  std::map<int, CameraState> cameras_;
  std::vector<Held> held_;
  // From the first view whose pose is not final: each such view, and each fix.
  std::vector<TrackSample> samples_;
  std::vector<int> fixes_;  // In `samples_`.
};

}  // namespace wayfix
