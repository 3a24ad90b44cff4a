#include "client/sim/motifs.h"

namespace wayfix::client::sim {
namespace {

struct Bond {
  int columns;
  int rows;
  // How far every other row is shifted, as a share of a block's width.
  float stagger;
  // How much the blocks differ in brightness.
  float variation;
};

// Lays blocks over the whole canvas, leaving what is there as the joints.
void LayBlocks(Canvas& canvas, const Bond& bond, const Color& color) {
  constexpr float kJointM = 0.0125;
  const float width = canvas.width() / bond.columns;
  const float height = canvas.height() / bond.rows;
  for (int row = 0; row < bond.rows; ++row) {
    const float shift = row % 2 == 0 ? 0 : bond.stagger;
    for (int column = 0; column < bond.columns; ++column) {
      const Color block = Shade(color, 1 - canvas.Uniform(0, bond.variation));
      const cv::Rect2f box((column + shift) * width, row * height, width - kJointM,
                           height - kJointM);
      canvas.Box(box, block);
      // What runs off the right edge comes back on the left.
      canvas.Box(box - cv::Point2f(canvas.width(), 0), block);
    }
  }
}

}  // namespace

void PaintPlain(Canvas& canvas) {
  canvas.Fill(Grey(0.98));
  canvas.Grain(4);
}

void PaintBricks(Canvas& canvas) {
  const float hue = canvas.Uniform(0.02, 0.11);
  const Color brick = Hsv(hue, canvas.Uniform(0.08, 0.5), 0.8);
  canvas.Fill(Shade(brick, 0.76));
  const int columns = canvas.Between(4, 7);
  LayBlocks(canvas, {columns, 2 * columns + 2, 0.5, 0.12}, brick);
  canvas.Grain(5);
}

void PaintTiles(Canvas& canvas) {
  const float hue = canvas.Chance(0.5) ? 0.1 : 0.58;
  const float saturation = canvas.Uniform(0.02, 0.2);
  const Color tile = Hsv(hue, saturation, canvas.Uniform(0.6, 0.88));
  canvas.Fill(Shade(tile, 0.72));
  const int count = canvas.Between(3, 6);
  LayBlocks(canvas, {count, count, 0, 0.14}, tile);
  canvas.Grain(3);
}

void PaintPlanks(Canvas& canvas) {
  const float saturation = canvas.Uniform(0.3, 0.6);
  const Color wood = Hsv(0.08, saturation, canvas.Uniform(0.5, 0.85));
  canvas.Fill(Shade(wood, 0.68));
  LayBlocks(canvas, {2, 2 * canvas.Between(4, 8), 0.37, 0.2}, wood);
  canvas.Grain(5);
}

void PaintTerrazzo(Canvas& canvas) {
  const float hue = canvas.Uniform(0, 1);
  const Color ground = Hsv(hue, 0.12, canvas.Uniform(0.4, 0.7));
  canvas.Fill(ground);
  for (int chip = 0; chip < 500; ++chip) {
    const cv::Point2f centre = canvas.PointIn(canvas.Inset(0));
    const float radius = canvas.Uniform(0.005, 0.025);
    canvas.Disc(centre, radius, Shade(ground, canvas.Uniform(0.8, 1.2)));
  }
}

void PaintCeiling(Canvas& canvas) {
  canvas.Fill(Grey(0.68));
  const int count = canvas.Between(2, 4);
  LayBlocks(canvas, {count, count, 0, 0.02}, Grey(0.8));
}

}  // namespace wayfix::client::sim
