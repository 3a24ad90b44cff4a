#include "server/engine/edits/view_changes.h"

#include <algorithm>
#include <utility>

namespace wayfix {
namespace {

// Pass by pass, and in each pass's order.
std::vector<View> PosedAmong(const ViewChanges::Views& views) {
  std::vector<View> posed;
  for (const auto& [id, stored] : views) {
    if (stored.view.map_from_camera) posed.push_back(stored.view);
  }
  std::ranges::stable_sort(posed, {},
                           [](const View& view) { return std::pair(view.pass, view.index); });
  return posed;
}

}  // namespace

ViewChanges::ViewChanges(const Views& before, const Views& after) {
  const std::vector<View> old_views = PosedAmong(before);
  const std::vector<View> new_views = PosedAmong(after);
  before_ = PosedViews(old_views);
  after_ = PosedViews(new_views);

  // A map holds each image once.
  std::map<Digest, const View*> successors;
  for (const View& view : new_views) successors[view.content] = &view;
  for (const View& view : old_views) {
    Change change{.pass = view.pass, .map_from_camera = *view.map_from_camera};
    if (const auto found = successors.extract(view.content)) {
      const View& successor = *found.mapped();
      change.successor = successor.id;
      if (successor.map_from_camera != view.map_from_camera) {
        change.new_from_old = *successor.map_from_camera * view.map_from_camera->Inverse();
      }
    }
    moves_views_ |= change.new_from_old.has_value();
    removes_views_ |= change.successor != view.id;
    index_of_[view.id] = static_cast<int>(changes_.size());
    changes_.push_back(change);
  }
  adds_views_ = !successors.empty();
}

Landmark ViewChanges::Follow(Landmark landmark) const {
  const auto found = index_of_.find(landmark.view);
  if (found == index_of_.end() || !landmark.position) return landmark;
  const Change& change = changes_[found->second];
  if (!change.successor) {
    landmark.view = after_.MostLike(change.map_from_camera);
    return landmark;
  }
  landmark.view = change.successor;
  const std::optional<Rigid3> new_from_old = CorrectionAround(found->second, *landmark.position);
  if (!new_from_old) return landmark;
  return Realigned(std::move(landmark), *new_from_old);
}

// One view's correction includes the jitter of its two poses, which the structure has averaged out
// and the landmark never had. So the views beside it have a say, and the medoid is taken.
std::optional<Rigid3> ViewChanges::CorrectionAround(int index, const cv::Vec3d& position) const {
  constexpr int kViewsEachSide = 5;
  constexpr double kNearM = 2;  // A survey's drift over this distance is negligible.
  if (!moves_views_) return std::nullopt;
  const Change& own = changes_[index];
  std::vector<const Change*> near = {&own};  // First, so that it wins a tie.
  const int last = std::min(index + kViewsEachSide, static_cast<int>(changes_.size()) - 1);
  for (int i = std::max(0, index - kViewsEachSide); i <= last; ++i) {
    const Change& other = changes_[i];
    if (i != index && other.pass == own.pass && other.successor &&
        cv::norm(other.map_from_camera.translation - own.map_from_camera.translation) <= kNearM) {
      near.push_back(&other);
    }
  }
  const auto moved = [&](const Change* each) {
    return each->new_from_old.value_or(Rigid3{}) * position;
  };
  const auto disagreement_m = [&](const Change* each) {
    double sum = 0;
    for (const Change* other : near) sum += cv::norm(moved(each) - moved(other));
    return sum;
  };
  return std::ranges::min(near, {}, disagreement_m)->new_from_old;
}

}  // namespace wayfix
