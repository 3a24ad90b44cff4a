#include "tests/server/training/view_set.h"

#include <array>

#include <opencv2/imgproc.hpp>

#include "tests/support/photographs.h"

namespace wayfix::testing {

void ViewSet::Add(const Frame& frame, PlaceId place, PassId pass,
                  const std::optional<Rigid3>& map_from_camera) {
  const ViewId id{pixels.size() + 1};
  const bool continues = !views.empty() && views.back().pass == pass;
  View view{.id = id,
            .place = place,
            .pass = pass,
            .index = continues ? views.back().index + 1 : 0,
            .source = fmt::format("pass{}/{}.jpg", pass.value, id.value),
            .map_from_camera = map_from_camera};
  pixels[id] = KeepPixels(frame, view);
  view.content = Digest::Of(pixels[id].jpeg);
  views.push_back(view);
  topology.places.try_emplace(place, Place{.id = place, .name = std::to_string(place.value)});
}

void ViewSet::RemovePlace(PlaceId place) {
  std::erase_if(views, [&](const View& view) { return view.place == place; });
  topology.places.erase(place);
}

TrainingInput ViewSet::Input(const Manifest* previous) const {
  return {.topology = topology,
          .views = views,
          .read_pixels = [this](ViewId id) { return pixels.at(id); },
          .parts = *parts,
          .previous = previous};
}

absl::StatusOr<std::shared_ptr<const Model>> ViewSet::Load(const Manifest& manifest) const {
  return Model::Load(manifest, PartReader(parts, std::make_shared<PartCache>(256 << 20)));
}

Frame PanAcross(int photograph, double pan) {
  static const std::array kPhotographs = {
      PhotographFrame("leuvenA.jpg").grey,  PhotographFrame("graf1.png").grey,
      PhotographFrame("building.jpg").grey, PhotographFrame("aloeL.jpg").grey,
      PhotographFrame("board.jpg").grey,    PhotographFrame("starry_night.jpg").grey};
  const cv::Mat1b& whole = kPhotographs.at(photograph - 1);
  const cv::Size window = whole.size() * 2 / 3;
  const cv::Point corner(cvRound(pan * (whole.cols - window.width)), window.height / 4);
  Frame frame;
  cv::resize(whole(cv::Rect(corner, window)), frame.grey, {320, 240}, 0, 0, cv::INTER_AREA);
  return frame;
}

ViewSet PannedPlaces(int places, int views) {
  ViewSet set;
  for (int place = 1; place <= places; ++place) {
    for (int view = 0; view < views; ++view) {
      set.Add(PanAcross(place, (view + 0.5) / views), PlaceId{static_cast<std::uint64_t>(place)},
              PassId{1});
    }
  }
  return set;
}

}  // namespace wayfix::testing
