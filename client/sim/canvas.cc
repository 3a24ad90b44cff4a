#include "client/sim/canvas.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <opencv2/imgproc.hpp>

namespace wayfix::client::sim {
namespace {

// OpenCV draws to a fraction of a pixel when given fixed-point coordinates.
constexpr int kFractionBits = 4;

}  // namespace

Color Hsv(float hue, float saturation, float value) {
  const auto channel = [&](float offset) {
    const float sector = std::fmod(offset + 6 * (hue - std::floor(hue)), 6.F);
    const float ramp = std::clamp(std::min(sector, 4 - sector), 0.F, 1.F);
    return 255 * value * (1 - saturation * ramp);
  };
  return {channel(1), channel(3), channel(5), 255};
}

Color Grey(float value) { return Hsv(0, 0, value); }

Color Shade(const Color& color, float gain) {
  return {color[0] * gain, color[1] * gain, color[2] * gain, 255};
}

Canvas::Canvas(cv::Size2f size_m, float pixels_per_m, uint64_t seed)
    : Random(seed),
      size_m_(size_m),
      pixels_per_m_(pixels_per_m),
      image_(std::max(2, cvRound(size_m.height * pixels_per_m)),
             std::max(2, cvRound(size_m.width * pixels_per_m)), CV_8UC4, Color::all(0)),
      palette_hue_(Uniform(0, 1)),
      palette_spread_(Uniform(0.06, 0.3)) {}

cv::Rect2f Canvas::Inset(float margin) const {
  return {margin, margin, width() - 2 * margin, height() - 2 * margin};
}

cv::Point2f Canvas::PointIn(const cv::Rect2f& area) {
  return {area.x + Uniform(0, area.width), area.y + Uniform(0, area.height)};
}

Color Canvas::Vivid() {
  const float hue = Uniform(0, 1);
  const float saturation = Uniform(0.45, 0.8);
  return Hsv(hue, saturation, Uniform(0.55, 0.9));
}

Color Canvas::Pale() {
  const float hue = Uniform(0, 1);
  return Hsv(hue, Uniform(0.04, 0.25), 0.95);
}

Color Canvas::FromPalette() {
  const int index = Between(0, 5);
  if (index == 4) return Hsv(palette_hue_, 0.5, 0.16);
  if (index == 5) return Hsv(palette_hue_, 0.06, 0.97);
  const float hue = palette_hue_ + palette_spread_ * index;
  return Hsv(hue, 0.68, Uniform(0.5, 1));
}

std::string Canvas::Word() {
  static constexpr std::array kWords = {
      "ACORN", "AMBER", "ATLAS", "BIRCH",  "BRAVO", "CEDAR", "COMET", "CORAL", "DELTA", "DUNE",
      "ECHO",  "EMBER", "FJORD", "FLUX",   "GECKO", "GLOBE", "HAZEL", "HELIX", "IVORY", "JAZZ",
      "JUNO",  "KAYAK", "KIWI",  "LOTUS",  "LUNAR", "MAPLE", "MOSS",  "NOVA",  "NORTH", "OASIS",
      "ORBIT", "PIXEL", "PRISM", "QUARTZ", "RADAR", "RIVER", "SOLAR", "SPARK", "TANGO", "TULIP",
      "UNITY", "VEGA",  "VIOLA", "WALNUT", "WAVE",  "XENON", "YUKON", "ZEBRA"};
  return Pick(kWords);
}

void Canvas::Fill(const Color& color) { image_ = color; }

void Canvas::Box(const cv::Rect2f& box, const Color& color) {
  cv::rectangle(image_, cv::Rect(ToPixels(box.tl(), 0), ToPixels(box.br(), 0)), color, cv::FILLED);
}

void Canvas::Frame(float thickness, const Color& color) {
  Box({0, 0, width(), thickness}, color);
  Box({0, height() - thickness, width(), thickness}, color);
  Box({0, 0, thickness, height()}, color);
  Box({width() - thickness, 0, thickness, height()}, color);
}

void Canvas::Line(cv::Point2f from, cv::Point2f to, float thickness, const Color& color) {
  const cv::Point2f along = to - from;
  const float length = std::max(std::hypot(along.x, along.y), 1e-6F);
  const cv::Point2f side = cv::Point2f(-along.y, along.x) * (thickness / 2 / length);
  Polygon({from + side, to + side, to - side, from - side}, color);
}

void Canvas::Ellipse(cv::Point2f centre, cv::Size2f radii, float degrees, const Color& color) {
  cv::ellipse(image_, ToPixels(centre, kFractionBits), cv::Size(ToPixels(radii, kFractionBits)),
              degrees, 0, 360, color, cv::FILLED, cv::LINE_8, kFractionBits);
}

void Canvas::Disc(cv::Point2f centre, float radius, const Color& color) {
  cv::circle(image_, ToPixels(centre, 0), cvRound(radius * pixels_per_m_), color, cv::FILLED);
}

void Canvas::Polygon(const std::vector<cv::Point2f>& corners, const Color& color) {
  std::vector<cv::Point> pixels;
  pixels.reserve(corners.size());
  for (const cv::Point2f& corner : corners) {
    pixels.push_back(ToPixels(corner, kFractionBits));
  }
  cv::fillConvexPoly(image_, pixels, color, cv::LINE_8, kFractionBits);
}

void Canvas::Text(const std::string& text, const cv::Rect2f& box, const Color& color) {
  constexpr std::array kFonts = {cv::FONT_HERSHEY_SIMPLEX, cv::FONT_HERSHEY_DUPLEX,
                                 cv::FONT_HERSHEY_COMPLEX};
  const int font = Pick(kFonts);
  const cv::Size2f unit = cv::getTextSize(text, font, 1, 1, nullptr);
  const float metres_per_unit = std::min(box.width / unit.width, box.height / unit.height);
  const cv::Size2f size = unit * metres_per_unit;
  const cv::Point2f baseline(box.x + (box.width - size.width) / 2,
                             box.y + (box.height + size.height) / 2);
  const float scale = metres_per_unit * pixels_per_m_;
  cv::putText(image_, text, ToPixels(baseline, 0), font, scale, color,
              std::max(1, cvRound(2.5F * scale)));
}

void Canvas::SmallPrint(const cv::Rect2f& area, float row_height, const Color& color) {
  const int rows = static_cast<int>(area.height / row_height);
  for (int row = 0; row < rows; ++row) {
    const float y = area.y + row * row_height;
    const float end = area.x + area.width * Uniform(0.5, 1);
    float x = area.x;
    while (x < end) {
      const float length = std::min(row_height * Uniform(0.8, 3), end - x);
      Box({x, y, length, row_height / 2}, color);
      x += length + row_height / 2;
    }
  }
}

void Canvas::Shapes(const cv::Rect2f& area, int count) {
  for (int i = 0; i < count; ++i) {
    // Large ones first, so that detail of every scale stays visible.
    const float radius = std::min(area.width, area.height) * 0.42F / std::sqrt(1 + 0.7F * i);
    const cv::Point2f centre = PointIn(
        {area.x + radius, area.y + radius, area.width - 2 * radius, area.height - 2 * radius});
    const float angle = Uniform(0, 6.283);
    const auto rim = [&](float turn) {
      return centre + radius * cv::Point2f(std::cos(angle + turn), std::sin(angle + turn));
    };
    const Color color = FromPalette();
    switch (Between(0, 4)) {
      case 0:
        Disc(centre, radius * 0.8F, color);
        break;
      case 1:
        Disc(centre, radius * 0.8F, color);
        Disc((centre * 3 + rim(0)) / 4, radius * 0.4F, FromPalette());
        break;
      case 2:
        Polygon({rim(0), rim(Uniform(1.5, 2.6)), rim(4.2)}, color);
        break;
      case 3:
        Line(rim(0), rim(3.14), radius * 0.3F, color);
        break;
      default:
        Polygon({rim(0), rim(1.2), rim(3.14), rim(4.34)}, color);
    }
  }
}

void Canvas::Grain(int amount) {
  for (cv::Vec4b& pixel : cv::Mat_<cv::Vec4b>(image_)) {
    const int change = (static_cast<int>(Next() & 255) - 128) * amount / 128;
    for (int channel = 0; channel < 3; ++channel) {
      pixel[channel] = cv::saturate_cast<uint8_t>(pixel[channel] + change);
    }
  }
}

cv::Point Canvas::ToPixels(cv::Point2f point, int fraction_bits) const {
  return point * (pixels_per_m_ * static_cast<float>(1 << fraction_bits));
}

}  // namespace wayfix::client::sim
