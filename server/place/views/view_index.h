#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "server/place/views/alignment.h"
#include "server/place/views/route_graph.h"
#include "server/place/views/view_encoder.h"

namespace wayfix {

// A station's view whose code is most like a frame's.
struct Hit {
  int station = kNoStation;
  int view = 0;  // In the route graph's order.
  float similarity = 0;
};

// Gives the patches that a ViewRecord names. Thread-safe.
using PatchLoader = std::function<absl::StatusOr<std::shared_ptr<const PackedPatches>>(PartId)>;

// A model's views, ready to be searched. Their codes are in memory and their patches are read on
// demand. Immutable, so threads may share one instance.
class ViewIndex {
 public:
  // `records` has one entry for each of `views`, in the same order.
  static ViewIndex Create(ViewEncoder encoder, std::span<const View> views,
                          std::span<const ViewRecord> records, PatchLoader load_patches);

  const ViewEncoder& encoder() const { return encoder_; }
  const RouteGraph& route() const { return route_; }

  ViewId IdOf(int view) const { return entries_[view].id; }

  // The `count` stations most like the frame, best first.
  std::vector<Hit> Shortlist(const FrameCode& code, int count) const;
  Hit Compare(const FrameCode& code, int station) const;

  // Fails only if the view's patches cannot be read.
  absl::StatusOr<Alignment> Align(const Probes& frame, int view) const;

 private:
  struct Entry {
    ViewId id;
    PartId patches;
  };

  ViewIndex(ViewEncoder encoder, std::span<const RouteGraph::Member> members,
            PatchLoader load_patches);

  // The stations worth comparing in full.
  std::vector<int> Finalists(const FrameCode& code) const;

  ViewEncoder encoder_;
  RouteGraph route_;
  PatchLoader load_patches_;
  std::vector<Entry> entries_;
  std::vector<ViewCode> codes_;
  std::vector<std::uint64_t> sketches_;  // Of each station's first view.
};

}  // namespace wayfix
