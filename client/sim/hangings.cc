#include <algorithm>
#include <string>

#include "client/sim/motifs.h"

namespace wayfix::client::sim {
namespace {

// The part of the canvas given in shares of its width and height.
cv::Rect2f Part(const Canvas& canvas, float x, float y, float width, float height) {
  return {x * canvas.width(), y * canvas.height(), width * canvas.width(),
          height * canvas.height()};
}

void DrawBarChart(Canvas& canvas, const cv::Rect2f& area) {
  const int bars = canvas.Between(4, 8);
  const float pitch = area.width / bars;
  for (int bar = 0; bar < bars; ++bar) {
    const float height = area.height * canvas.Uniform(0.15, 1);
    canvas.Box({area.x + bar * pitch, area.br().y - height, pitch * 0.75F, height},
               Shade(canvas.FromPalette(), 0.85));
  }
}

// Boxes and discs joined by lines, as left behind by a meeting.
void DrawDiagram(Canvas& canvas, const cv::Rect2f& area) {
  cv::Point2f previous = canvas.PointIn(area);
  for (int node = 0; node < 9; ++node) {
    const cv::Point2f next = canvas.PointIn(area);
    const Color ink = Shade(canvas.Vivid(), 0.75);
    canvas.Line(previous, next, 0.012, ink);
    if (canvas.Chance(0.5)) {
      canvas.Disc(previous, canvas.Uniform(0.03, 0.07), ink);
    } else {
      const cv::Point2f half(canvas.Uniform(0.05, 0.1), 0.05);
      canvas.Box({previous - half, previous + half}, ink);
      canvas.Box({previous - half * 0.6F, previous + half * 0.6F}, Grey(0.96));
    }
    previous = next;
  }
}

void DrawTower(Canvas& canvas, const cv::Rect2f& tower) {
  constexpr float kStoreyM = 0.06;
  const Color wall = Shade(canvas.Pale(), canvas.Uniform(0.3, 0.75));
  canvas.Box(tower, wall);
  for (int row = 0; row < static_cast<int>(tower.height / kStoreyM); ++row) {
    for (int bay = 0; bay < static_cast<int>(tower.width / kStoreyM); ++bay) {
      if (canvas.Chance(0.4)) continue;
      const cv::Point2f corner = cv::Point2f(cv::Point(bay, row)) * kStoreyM;
      canvas.Box({tower.tl() + corner + cv::Point2f(0.02, 0.02), cv::Size2f(0.03, 0.03)},
                 Shade(wall, 1.6));
    }
  }
}

}  // namespace

void PaintPainting(Canvas& canvas) {
  canvas.Fill(canvas.FromPalette());
  canvas.Shapes(canvas.Inset(0.04), canvas.Between(35, 70));
  canvas.Frame(0.05, Grey(0.95));
  canvas.Frame(0.025, Hsv(0.08, 0.5, canvas.Uniform(0.1, 0.5)));
}

void PaintPoster(Canvas& canvas) {
  const bool dark = canvas.Chance(0.6);
  const Color ink = dark ? Grey(0.97) : Grey(0.1);
  canvas.Fill(dark ? Shade(canvas.Vivid(), 0.8) : canvas.Pale());
  const bool title_on_top = canvas.Chance(0.5);
  const cv::Rect2f picture = Part(canvas, 0.07, title_on_top ? 0.22 : 0.05, 0.86, 0.52);
  if (canvas.Chance(0.25)) {
    DrawBarChart(canvas, picture);
  } else {
    canvas.Shapes(picture, 26);
  }
  canvas.Text(canvas.Word(), Part(canvas, 0.06, title_on_top ? 0.05 : 0.61, 0.88, 0.13), ink);
  canvas.SmallPrint(Part(canvas, 0.08, 0.79, 0.84, 0.18), 0.05, ink);
}

void PaintWhiteboard(Canvas& canvas) {
  canvas.Fill(Grey(0.96));
  const bool diagram_left = canvas.Chance(0.5);
  DrawDiagram(canvas, Part(canvas, diagram_left ? 0.08 : 0.5, 0.12, 0.42, 0.76));
  const float x = diagram_left ? 0.58 : 0.05;
  for (const float y : {0.08F, 0.26F}) {
    const std::string word = canvas.Word();
    canvas.Text(word, Part(canvas, x, y, 0.36, 0.12), Shade(canvas.Vivid(), 0.7));
  }
  DrawBarChart(canvas, Part(canvas, x, 0.5, 0.36, 0.4));
  canvas.Frame(0.025, Grey(0.45));
}

void PaintNoticeBoard(Canvas& canvas) {
  canvas.Fill(canvas.Chance(0.5) ? Hsv(0.08, 0.55, 0.62) : Shade(canvas.Vivid(), 0.6));
  const int notes = static_cast<int>(14 * canvas.width() * canvas.height());
  for (int i = 0; i < notes; ++i) {
    const cv::Point2f half{canvas.Uniform(0.07, 0.13), canvas.Uniform(0.08, 0.15)};
    const cv::Point2f centre = canvas.PointIn(canvas.Inset(0.17));
    const cv::Rect2f print(centre - half * 0.8F, centre + half * 0.8F);
    canvas.Box({centre - half, centre + half * 1.1F}, Grey(0.2));
    canvas.Box({centre - half, centre + half}, canvas.Pale());
    if (canvas.Chance(0.5)) {
      canvas.SmallPrint(print, 0.035, Grey(0.25));
    } else {
      canvas.Shapes(print, 5);
    }
    canvas.Disc({centre.x, centre.y - half.y}, 0.015, canvas.Vivid());
  }
  canvas.Frame(0.03, Grey(0.25));
}

void PaintWindow(Canvas& canvas) {
  constexpr int kSkyBands = 24;
  for (int band = 0; band < kSkyBands; ++band) {
    const float down = static_cast<float>(band) / kSkyBands;
    canvas.Box(Part(canvas, 0, down, 1, 0.06), Hsv(0.58, 0.5F - 0.45F * down, 1));
  }
  for (int cloud = 0; cloud < 4; ++cloud) {
    const cv::Point2f centre = canvas.PointIn(Part(canvas, 0, 0.05, 1, 0.3));
    canvas.Ellipse(centre, {canvas.Uniform(0.08, 0.2), 0.035}, 0, Grey(1));
  }
  for (int tower = 0; tower < 11; ++tower) {
    const cv::Point2f top = canvas.PointIn(Part(canvas, -0.05, 0.25, 1, 0.5));
    DrawTower(canvas, {top.x, top.y, canvas.Uniform(0.12, 0.3), canvas.height() - top.y});
  }
  for (int tree = 0; tree < 14; ++tree) {
    const cv::Point2f crown = canvas.PointIn(Part(canvas, 0, 0.88, 1, 0.1));
    canvas.Disc(crown, 0.07, Hsv(0.3, 0.65, canvas.Uniform(0.3, 0.65)));
  }
  canvas.Box(Part(canvas, canvas.Uniform(0.3, 0.7), 0, 0.025, 1), Grey(0.95));
  canvas.Frame(0.05, Grey(0.95));
}

void PaintSign(Canvas& canvas) {
  canvas.Fill(Shade(canvas.Vivid(), 0.8));
  canvas.Frame(0.015, Grey(0.95));
  const std::string letters = canvas.Word().substr(0, 1);
  canvas.Text(letters + std::to_string(canvas.Between(100, 999)), canvas.Inset(0.05), Grey(0.98));
}

}  // namespace wayfix::client::sim
