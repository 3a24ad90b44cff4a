#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "server/engine/edits/layout_edit.h"
#include "server/engine/worker_pool.h"
#include "server/store/blobs.h"

namespace wayfix {

struct NewView {
  FrameData data;
  std::string place;  // Empty leaves it to the topology, or to training.
  std::optional<Rigid3> map_from_camera;
  std::optional<Timestamp> capture_time;
  std::optional<Rigid3> odom_from_camera;
};

struct UploadOutcome {
  struct Rejection {
    std::string source;
    std::string reason;
  };

  int added = 0;
  int relabelled = 0;
  int unchanged = 0;
  std::vector<Rejection> rejected;
  std::set<PassId> passes;  // Those that hold the views sent.
};

// One recording on its way into a map. Pixels are stored as they come, and the map shows nothing
// until Finish. For one thread, which is not a worker.
class ViewUpload {
 public:
  static absl::StatusOr<std::unique_ptr<ViewUpload>> Begin(std::shared_ptr<OpenMap> map,
                                                           std::string recording, Camera camera,
                                                           const Limits& limits, WorkerPool& pool);

  // A view that is bad is only noted. An error ends the upload.
  absl::Status Add(std::string source, absl::StatusOr<NewView> view);

  absl::StatusOr<UploadOutcome> Finish();

 private:
  struct Pending {
    StoredView stored;
    std::string place;
  };

  ViewUpload(std::shared_ptr<OpenMap> map, std::string recording, Camera camera,
             const Limits& limits, WorkerPool& pool, std::unique_ptr<BlobWriter> blobs);

  absl::StatusOr<ViewPixels> Prepare(const NewView& sent, Pending& pending);
  absl::StatusOr<std::string> ChoosePlace(const NewView& sent) const;
  UploadOutcome Merge(LayoutEdit& edit) const;
  PassId ChoosePass(const std::map<Digest, ViewId>& known, LayoutEdit& edit) const;

  const std::shared_ptr<OpenMap> map_;
  const std::shared_ptr<const MapState> state_;
  const std::string recording_;
  const Limits& limits_;
  WorkerPool& pool_;
  const std::unique_ptr<BlobWriter> blobs_;
  FrameDecoder decoder_;
  std::optional<PlaceFinder> areas_;  // If the topology has outlines or cells.

  int frames_ = 0;
  std::vector<Pending> pending_;
  std::set<Digest> contents_;
  std::set<std::string> place_names_;
  UploadOutcome outcome_;
};

}  // namespace wayfix
