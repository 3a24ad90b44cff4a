#pragma once

#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "common/digest.h"
#include "common/frame_decoder.h"
#include "server/map/ids.h"

namespace wayfix {

// Where a view's `map_from_camera` comes from.
enum class PoseOrigin {
  kGiven,        // The survey gave it.
  kSolved,       // Training solved it, in a frame fixed by given poses or a realignment.
  kSolvedFrame,  // Training solved it, in a frame that only such poses define.
};

// One training frame of a place, without its pixels.
struct View {
  ViewId id;
  PlaceId place;
  PassId pass;
  int index = 0;       // Position in its pass. Removed and repeated frames leave gaps.
  std::string source;  // "recording/file"
  Digest content;      // Of the image as it was sent.
  std::optional<Timestamp> capture_time;
  std::optional<Rigid3> map_from_camera;
  std::optional<Pinhole> pinhole;  // Of the stored image.
  bool has_depth = false;
  PoseOrigin pose_origin = PoseOrigin::kGiven;
  std::optional<Rigid3> odom_from_camera;  // Each pass's odometry has an origin of its own.
  // A given pose that came after training had made the map's frame, and so lies in another.
  std::optional<Rigid3> given_from_camera;

  bool operator==(const View&) const = default;
};

inline bool LiesInSolvedFrame(const View& view) {
  return view.pose_origin == PoseOrigin::kSolvedFrame;
}

// What training reads. A view's pixels never change.
struct ViewPixels {
  std::string jpeg;       // Undistorted, at most 640 px wide.
  std::string depth_png;  // 16-bit millimetres, or empty.
};

// Shrinks and compresses a frame for keeping, and notes its camera and range in `view`.
ViewPixels KeepPixels(const Frame& frame, View& view);

// The frame that a view shows.
absl::StatusOr<Frame> DecodeView(const View& view, const ViewPixels& pixels,
                                 const FrameNeeds& needs);

}  // namespace wayfix
