#pragma once

#include <map>
#include <span>
#include <vector>

#include "server/landmark/outcome.h"

namespace wayfix {

// One frame's changes while they are being decided. Each landmark ends up in at most one of them,
// however many steps touch it. `stored` is always a landmark as its shard holds it.
class Draft {
 public:
  // The landmark's next state, to be changed. The reference lasts until it is retired.
  Landmark& Edit(const Landmark& stored);
  void Retire(const Landmark& stored, ForgottenLandmark::Reason reason,
              LandmarkId merged_into = {});
  void Add(Landmark landmark, Thumbnail thumbnail);
  // Makes the commit conflict if a landmark has come to this shard or left it meanwhile.
  void DependOn(const Shard& shard);

  const Landmark& Latest(const Landmark& stored) const;
  bool IsEdited(LandmarkId id) const { return updates_.contains(id); }
  bool IsRetired(LandmarkId id) const;
  // The number of landmarks that the shard will hold.
  int SizeOf(const Shard& shard) const;

  std::span<LandmarkChanges::Addition> additions() { return changes_.additions; }
  std::span<const LandmarkChanges::Addition> additions() const { return changes_.additions; }
  const std::vector<ForgottenLandmark>& forgotten() const { return forgotten_; }

  LandmarkChanges Finish() &&;

 private:
  std::map<LandmarkId, LandmarkChanges::Update> updates_;
  LandmarkChanges changes_;  // All but the updates.
  std::vector<ForgottenLandmark> forgotten_;
};

}  // namespace wayfix
