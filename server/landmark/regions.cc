#include "server/landmark/regions.h"

#include <algorithm>
#include <cmath>

#include <opencv2/imgproc.hpp>

#include "server/geometry/depth_lookup.h"
#include "server/landmark/attention/winner_take_all.h"
#include "server/landmark/depth.h"
#include "server/landmark/segmentation/color_segmentation.h"
#include "server/landmark/segmentation/mask.h"
#include "server/landmark/segmentation/saliency_segmentation.h"

namespace wayfix {
namespace {

// The frame at AttentionSize().
struct ReducedFrame {
  cv::Mat image;
  cv::Mat1f depth_m;
  Saliency saliency;
};

cv::Rect2f Rescaled(const cv::Rect2f& box, cv::Size from, cv::Size to) {
  const float x = static_cast<float>(to.width) / from.width;
  const float y = static_cast<float>(to.height) / from.height;
  return {box.x * x, box.y * y, box.width * x, box.height * y};
}

cv::Point2f PixelCenter(cv::Point pixel, cv::Size from, cv::Size to) {
  return {(pixel.x + 0.5F) * to.width / from.width, (pixel.y + 0.5F) * to.height / from.height};
}

// Takes one reading for each pixel, since averaging would invent depths at every edge.
cv::Mat1f SampleDepth(const Frame& frame, cv::Size size) {
  const cv::Rect image({}, frame.depth_m.size());
  cv::Mat1f depth_m(size);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const cv::Point pixel = PixelCenter({x, y}, size, frame.depth_m.size());
      const float own = image.contains(pixel) ? frame.depth_m(pixel) : 0;
      depth_m(y, x) = own > 0 ? own : DepthAt(frame.depth_m, pixel).value_or(0);
    }
  }
  // Depth that is right only up to scale is given the scale of a room.
  constexpr double kUsualDepthM = 2.5;
  if (const auto median = MedianDepth(depth_m, cv::Rect({}, size));
      median && !frame.depth_is_metric) {
    depth_m *= kUsualDepthM / *median;
  }
  return depth_m;
}

ReducedFrame Reduce(const Frame& frame, const SaliencyOptions& options) {
  const cv::Size size = AttentionSize(frame.grey.size());
  ReducedFrame reduced;
  cv::resize(frame.color.empty() ? cv::Mat(frame.grey) : cv::Mat(frame.color), reduced.image, size,
             0, 0, cv::INTER_AREA);
  if (!frame.depth_m.empty()) reduced.depth_m = SampleDepth(frame, size);
  reduced.saliency = ComputeSaliency(reduced.image, options);
  return reduced;
}

cv::Rect SquareAround(cv::Point center, double share, cv::Size image) {
  const int half = static_cast<int>(std::ceil(share * kAttentionSidePx / 2));
  return cv::Rect(center.x - half, center.y - half, 2 * half, 2 * half) & cv::Rect({}, image);
}

// The masks of one winner, a bit for each.
cv::Mat1b Segment(const ReducedFrame& reduced, cv::Point winner, SegmentationSet offered,
                  const SegmentationOptions& options) {
  const cv::Size size = reduced.image.size();
  cv::Mat1b masks = cv::Mat1b::zeros(size);
  if (options.fixed_box > 0) {
    masks(SquareAround(winner, options.fixed_box, size)) = Only(kSaliencySegmentation);
    return masks;
  }
  const auto paint = [&](Segmentation which, const cv::Mat1b& mask, const cv::Rect& area) {
    if (mask.empty() || RimShare(mask) > options.max_rim_share) return;
    cv::Mat1b widened;
    cv::dilate(mask, widened, cv::Mat(), {-1, -1}, options.margin_px);
    cv::Mat1b target = masks(area);
    target |= widened & Only(which);
  };
  const cv::Rect window = SquareAround(winner, options.window, size);
  const cv::Point seed = winner - window.tl();
  if (Has(offered, kColorSegmentation)) {
    const auto segment =
        options.color_histograms ? SegmentByColorHistograms : SegmentByColorContrast;
    paint(kColorSegmentation, segment(reduced.image(window), seed), window);
  }
  if (Has(offered, kSaliencySegmentation)) {
    paint(kSaliencySegmentation,
          SegmentBySaliency(reduced.saliency, size, winner, options.min_saliency_share),
          {{}, size});
  }
  if (Has(offered, kStereoSegmentation)) {
    paint(kStereoSegmentation,
          SegmentByStereo(reduced.depth_m(window), seed, options.stereo_growth), window);
  }
  return masks;
}

}  // namespace

SegmentationSet Region::MasksAt(cv::Point2f pixel) const {
  if (!box.contains(pixel)) return 0;
  return masks(std::min(static_cast<int>(pixel.y * masks.rows / frame_size.height), masks.rows - 1),
               std::min(static_cast<int>(pixel.x * masks.cols / frame_size.width), masks.cols - 1));
}

SegmentationSet OfferedSegmentations(const Frame& frame, const SegmentationOptions& options) {
  if (options.fixed_box > 0) return Only(kSaliencySegmentation);
  SegmentationSet offered = 0;
  if (options.color && !frame.color.empty()) offered |= Only(kColorSegmentation);
  if (options.saliency) offered |= Only(kSaliencySegmentation);
  if (options.stereo && !frame.depth_m.empty()) offered |= Only(kStereoSegmentation);
  return offered;
}

Attention Attend(const Frame& frame, const AttentionOptions& attention,
                 const SegmentationOptions& segmentation, std::span<const cv::Rect2f> known) {
  const ReducedFrame reduced = Reduce(frame, attention.saliency);
  const cv::Size small = reduced.image.size();
  const cv::Size full = frame.grey.size();
  const SegmentationSet offered = OfferedSegmentations(frame, segmentation);

  WinnerTakeAll network(reduced.saliency.map, small, attention.stop_ratio);
  Attention result;
  while (result.winners < attention.max_winners) {
    const std::optional<cv::Point> winner = network.Next();
    if (!winner) break;
    ++result.winners;
    const cv::Point2f pixel = PixelCenter(*winner, small, full);
    const auto holder =
        std::ranges::find_if(known, [&](const cv::Rect2f& box) { return box.contains(pixel); });
    if (holder != known.end()) {
      cv::Mat1b shape = cv::Mat1b::zeros(small);
      cv::rectangle(shape, Rescaled(*holder, full, small), 255, cv::FILLED);
      network.Inhibit(shape);
      continue;
    }
    const cv::Mat1b masks = Segment(reduced, *winner, offered, segmentation);
    const cv::Rect bounds = cv::boundingRect(masks);
    if (bounds.empty()) continue;
    network.Inhibit(masks > 0);
    result.regions.push_back(
        {pixel, Rescaled(bounds, small, full), masks, full, result.winners - 1});
  }
  return result;
}

Attention Attend(const LandmarkContext& context, std::span<const cv::Rect2f> known) {
  AttentionOptions attention = context.options.attention;
  attention.stop_ratio = context.camera().stop.Ratio(attention.stop_ratio);
  return Attend(context.frame, attention, context.options.segmentation, known);
}

}  // namespace wayfix
