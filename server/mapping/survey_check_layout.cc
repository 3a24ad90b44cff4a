#include "server/mapping/survey_check_layout.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <utility>

#include <opencv2/imgproc.hpp>

#include "common/status.h"
#include "server/features/sparse/matching.h"
#include "server/features/sparse/sparse_sift.h"

namespace wayfix {
namespace {

// Views this close and this parallel show the same things to SIFT.
constexpr double kSameSpotM = 0.5;
constexpr double kSameWayRad = 20 * kDegree;
// Two passes clash only along a stretch, since a door or a parked truck changes one spot.
constexpr std::size_t kLeastSpots = 5;
constexpr std::size_t kMostSpots = 24;
constexpr std::size_t kMostOverlaps = 3;  // Earlier passes that each pass is compared with.

// Views of two passes whose poses say that they show the same things.
struct Colocated {
  const View* earlier = nullptr;
  const View* later = nullptr;
};

using Cell = std::pair<std::int64_t, std::int64_t>;

Cell CellOf(const View& view, int across = 0, int up = 0) {
  const cv::Vec3d& position = view.map_from_camera->translation;
  return {std::llround(position[0] / kSameSpotM) + across,
          std::llround(position[1] / kSameSpotM) + up};
}

double Distance(const View& a, const View& b) {
  return cv::norm(a.map_from_camera->translation - b.map_from_camera->translation);
}

// For each earlier pass, its nearest view that looks the same way from the same spot.
std::map<PassId, const View*> FindColocated(const View& view,
                                            const std::multimap<Cell, const View*>& cells) {
  std::map<PassId, const View*> colocated;
  for (int i = 0; i < 9; ++i) {
    const auto [begin, end] = cells.equal_range(CellOf(view, i % 3 - 1, i / 3 - 1));
    for (auto entry = begin; entry != end; ++entry) {
      const View& other = *entry->second;
      if (other.pass >= view.pass || Distance(view, other) > kSameSpotM ||
          AngleBetween(view.map_from_camera->rotation, other.map_from_camera->rotation) >
              kSameWayRad) {
        continue;
      }
      const View*& nearest = colocated.emplace(other.pass, &other).first->second;
      if (Distance(view, other) < Distance(view, *nearest)) nearest = &other;
    }
  }
  return colocated;
}

// For each pass, its colocated views in each earlier pass, at spots apart from one another.
std::map<PassId, std::map<PassId, std::vector<Colocated>>> FindOverlaps(
    std::span<const View* const> posed) {
  std::multimap<Cell, const View*> cells;
  for (const View* view : posed) cells.emplace(CellOf(*view), view);
  std::map<PassId, std::map<PassId, std::vector<Colocated>>> overlaps;
  std::map<PassId, const View*> last_spot;
  for (const View* view : posed) {
    const View*& last = last_spot[view->pass];
    if (last != nullptr && Distance(*view, *last) < kSameSpotM) continue;
    last = view;
    for (const auto& [pass, nearest] : FindColocated(*view, cells)) {
      overlaps[view->pass][pass].push_back({nearest, view});
    }
  }
  return overlaps;
}

// The most features that match and move together.
std::ptrdiff_t CountSharedFeatures(const Features& a, const Features& b, int width_px) {
  constexpr double kTogetherShare = 0.05;  // Of the picture's width.
  std::vector<cv::Point2f> ends;
  std::vector<cv::Point2f> shifts;
  for (const FeatureMatch& match : FeatureMatcher(b.descriptors).Match(a.descriptors, 0.85F)) {
    const Keypoint& from = a.keypoints[match.stored];
    const Keypoint& to = b.keypoints[match.frame];
    if (std::cos(to.angle - from.angle) < std::cos(kSameWayRad) ||
        std::ranges::find(ends, to.position) != ends.end()) {
      continue;
    }
    ends.push_back(to.position);
    shifts.push_back(to.position - from.position);
  }
  std::ptrdiff_t most = 0;
  for (const cv::Point2f shift : shifts) {
    most = std::max(most, std::ranges::count_if(shifts, [&](cv::Point2f other) {
                      return cv::norm(other - shift) < kTogetherShare * width_px;
                    }));
  }
  return most;
}

// Whether light and dark fall in much the same places, as they do not by day and by night.
bool AreLitAlike(const cv::Mat1b& a, const cv::Mat1b& b) {
  constexpr float kLeastCorrelation = 0.3F;
  const auto blocks = [](const cv::Mat1b& picture) {
    cv::Mat small;
    cv::resize(picture, small, {16, 12}, 0, 0, cv::INTER_AREA);
    return small;
  };
  cv::Mat1f correlation;
  cv::matchTemplate(blocks(a), blocks(b), correlation, cv::TM_CCOEFF_NORMED);
  return correlation(0, 0) > kLeastCorrelation;
}

// Whether the two views show the same things. Empty if darkness, lack of texture or a different
// camera could be why they do not match.
absl::StatusOr<std::optional<bool>> LookAlike(const Colocated& colocated,
                                              const GreyReader& read_grey) {
  // Few features survive a change of light. In the same light, the doors of another floor give as
  // many matches, so more are needed.
  constexpr int kSharedInOtherLight = 7;
  constexpr int kSharedInLikeLight = 20;
  constexpr double kLikeLightRatio = 1.6;
  constexpr std::size_t kLeastFeatures = 50;
  ASSIGN_OR_RETURN(const cv::Mat1b earlier, read_grey(*colocated.earlier));
  ASSIGN_OR_RETURN(const cv::Mat1b later, read_grey(*colocated.later));
  const Features a = ExtractSparseSift(earlier);
  const Features b = ExtractSparseSift(later);
  if (CountSharedFeatures(a, b, later.cols) >=
      (AreLitAlike(earlier, later) ? kSharedInLikeLight : kSharedInOtherLight)) {
    return true;
  }
  const auto [dark, bright] = std::minmax({cv::mean(earlier)[0], cv::mean(later)[0]});
  if (bright > kLikeLightRatio * dark || std::min(a.size(), b.size()) < kLeastFeatures ||
      earlier.size() != later.size()) {
    return std::nullopt;
  }
  return false;
}

// Empty if the passes agree, or if too few of their views can be compared.
absl::StatusOr<std::string> Compare(const std::vector<Colocated>& overlap,
                                    const GreyReader& read_grey) {
  const std::size_t spots = std::min(overlap.size(), kMostSpots);
  std::vector<Colocated> different;
  std::size_t alike = 0;
  for (std::size_t i = 0; i < spots; ++i) {
    const Colocated& colocated = overlap[i * overlap.size() / spots];
    ASSIGN_OR_RETURN(const std::optional<bool> same, LookAlike(colocated, read_grey));
    if (same == false) different.push_back(colocated);
    // Two floors share a few things, such as doors and signs.
    if (same == true && ++alike > spots / 5) return "";
  }
  if (different.size() < std::max(kLeastSpots, spots / 2)) return "";
  const auto [earlier, later] = different[different.size() / 2];
  const cv::Vec3d& position = later->map_from_camera->translation;
  return fmt::format(
      "{} and {} face the same way from ({:.1f}, {:.1f}) and show different things, as their "
      "recordings do at {} of {} shared spots. If they are two floors, or were surveyed in two "
      "frames, give each a map of its own, or poses that tell them apart.",
      earlier->source, later->source, position[0], position[1], different.size(), spots);
}

}  // namespace

absl::StatusOr<std::vector<std::string>> FindClashingPasses(std::span<const View* const> posed,
                                                            const GreyReader& read_grey) {
  std::vector<std::string> warnings;
  for (auto& [pass, by_earlier] : FindOverlaps(posed)) {
    std::vector<std::vector<Colocated>> longest;
    for (auto& [earlier, overlap] : by_earlier) {
      if (overlap.size() >= kLeastSpots) longest.push_back(std::move(overlap));
    }
    std::ranges::stable_sort(longest, std::greater(), &std::vector<Colocated>::size);
    longest.resize(std::min(longest.size(), kMostOverlaps));
    for (const std::vector<Colocated>& overlap : longest) {
      ASSIGN_OR_RETURN(std::string warning, Compare(overlap, read_grey));
      if (warning.empty()) continue;
      warnings.push_back(std::move(warning));
      break;
    }
  }
  return warnings;
}

std::vector<std::string> FindPassesOffGrid(std::span<const View* const> posed, const Grid& grid) {
  const Rigid3 grid_from_map = grid.map_from_grid.Inverse();
  const cv::Rect2d extent(0, 0, grid.width * grid.resolution_m, grid.height * grid.resolution_m);
  std::map<PassId, int> totals;
  std::map<PassId, std::vector<const View*>> outside;
  for (const View* view : posed) {
    ++totals[view->pass];
    const cv::Vec3d position = grid_from_map * view->map_from_camera->translation;
    if (!extent.contains(cv::Point2d(position[0], position[1])))
      outside[view->pass].push_back(view);
  }
  std::vector<std::string> warnings;
  for (const auto& [pass, views] : outside) {
    const cv::Vec3d& position = views.front()->map_from_camera->translation;
    warnings.push_back(fmt::format(
        "{} at ({:.1f}, {:.1f}) lies outside the grid. In all, {} of its recording's {} poses do. "
        "Check that the poses and the grid come from the same map.",
        views.front()->source, position[0], position[1], views.size(), totals[pass]));
  }
  return warnings;
}

}  // namespace wayfix
