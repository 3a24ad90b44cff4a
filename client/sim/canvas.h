#pragma once

#include <string>
#include <vector>

#include <opencv2/core/mat.hpp>

#include "client/sim/random.h"

namespace wayfix::client::sim {

using Color = cv::Scalar;

// An opaque colour; every argument is in [0, 1], and hue wraps around.
Color Hsv(float hue, float saturation, float value);
Color Grey(float value);
Color Shade(const Color& color, float gain);

// A BGRA picture that is drawn on in metres from its top left corner, with a
// seeded source of choices.
class Canvas : public Random {
 public:
  Canvas(cv::Size2f size_m, float pixels_per_m, uint64_t seed);

  const cv::Mat& image() const { return image_; }
  float width() const { return size_m_.width; }
  float height() const { return size_m_.height; }
  cv::Rect2f Inset(float margin) const;

  cv::Point2f PointIn(const cv::Rect2f& area);
  Color Vivid();
  Color Pale();
  // One of a few colours that go together, which differ between canvases.
  Color FromPalette();
  std::string Word();

  void Fill(const Color& color);
  void Box(const cv::Rect2f& box, const Color& color);
  void Frame(float thickness, const Color& color);
  void Line(cv::Point2f from, cv::Point2f to, float thickness, const Color& color);
  void Ellipse(cv::Point2f centre, cv::Size2f radii, float degrees, const Color& color);
  void Disc(cv::Point2f centre, float radius, const Color& color);
  void Polygon(const std::vector<cv::Point2f>& corners, const Color& color);
  // As large as fits in `box`, and centred.
  void Text(const std::string& text, const cv::Rect2f& box, const Color& color);
  // Rows of dashes that read as print from a distance.
  void SmallPrint(const cv::Rect2f& area, float row_height, const Color& color);
  // Overlapping discs, rings, triangles and bars from the palette.
  void Shapes(const cv::Rect2f& area, int count);
  // Varies the brightness of each pixel by up to `amount` grey levels.
  void Grain(int amount);

 private:
  cv::Point ToPixels(cv::Point2f point, int fraction_bits) const;

  cv::Size2f size_m_;
  float pixels_per_m_;
  cv::Mat image_;
  float palette_hue_;
  float palette_spread_;
};

}  // namespace wayfix::client::sim
