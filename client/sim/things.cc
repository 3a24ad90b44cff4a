#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "client/sim/motifs.h"

namespace wayfix::client::sim {
namespace {

// Divides the canvas, inside a margin, into cells of about `size`.
std::vector<cv::Rect2f> Compartments(const Canvas& canvas, cv::Size2f size) {
  constexpr float kGapM = 0.03;
  const cv::Rect2f area = canvas.Inset(kGapM);
  const int columns = std::max(1, cvRound(area.width / size.width));
  const int rows = std::max(1, cvRound(area.height / size.height));
  const float across = (area.width + kGapM) / columns;
  const float down = (area.height + kGapM) / rows;
  std::vector<cv::Rect2f> cells;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      cells.emplace_back(area.x + column * across, area.y + row * down, across - kGapM,
                         down - kGapM);
    }
  }
  return cells;
}

cv::Rect2f Shrunk(const cv::Rect2f& box, float margin) {
  return {box.x + margin, box.y + margin, box.width - 2 * margin, box.height - 2 * margin};
}

// Stands things of the given widths side by side, with a gap now and then.
std::vector<cv::Rect2f> Stock(Canvas& canvas, const cv::Rect2f& shelf, float narrowest,
                              float widest) {
  std::vector<cv::Rect2f> things;
  float x = shelf.x;
  while (x + widest < shelf.br().x) {
    const float width = canvas.Uniform(narrowest, widest);
    const float height = shelf.height * canvas.Uniform(0.5, 0.95);
    things.emplace_back(x, shelf.br().y - height, width, height);
    x += width + (canvas.Chance(0.15) ? canvas.Uniform(0.05, 0.2) : 0.008F);
  }
  return things;
}

void DrawInstrument(Canvas& canvas, const cv::Rect2f& panel) {
  const cv::Rect2f face = Shrunk(panel, 0.04);
  const cv::Point2f centre = (face.tl() + face.br()) / 2;
  switch (canvas.Between(0, 3)) {
    case 0:  // A dial.
      canvas.Disc(centre, face.height / 2, Grey(0.95));
      canvas.Line(centre, canvas.PointIn(face), 0.015, Hsv(0, 0.9, 0.8));
      break;
    case 1:  // A read-out.
      canvas.Box(face, Grey(0.05));
      canvas.Text(std::to_string(canvas.Between(10, 999)), Shrunk(face, 0.02),
                  Shade(canvas.Vivid(), 1.5));
      break;
    case 2:  // Lamps and buttons.
      for (int i = 0; i < 9; ++i) {
        const cv::Point2f at = canvas.PointIn(face);
        canvas.Disc(at, 0.022, Shade(canvas.Vivid(), 1.3));
      }
      break;
    default:
      canvas.SmallPrint(face, 0.04, Grey(0.8));
  }
}

}  // namespace

void PaintBookshelf(Canvas& canvas) {
  const Color wood = Hsv(0.08, 0.5, canvas.Uniform(0.35, 0.8));
  canvas.Fill(wood);
  for (const cv::Rect2f& shelf : Compartments(canvas, {0.8, 0.36})) {
    canvas.Box(shelf, Shade(wood, 0.25));
    for (const cv::Rect2f& book : Stock(canvas, shelf, 0.03, 0.08)) {
      canvas.Box(book, Shade(canvas.FromPalette(), 0.9));
      const float label_y = book.y + book.height * canvas.Uniform(0.1, 0.7);
      canvas.Box({book.x, label_y, book.width, 0.03}, canvas.FromPalette());
    }
  }
}

void PaintGoods(Canvas& canvas) {
  canvas.Fill(canvas.Vivid());
  for (const cv::Rect2f& shelf : Compartments(canvas, {2, 0.42})) {
    canvas.Box(shelf, Grey(0.14));
    for (const cv::Rect2f& packet : Stock(canvas, shelf, 0.12, 0.26)) {
      canvas.Box(packet, canvas.Chance(0.5) ? canvas.Pale() : canvas.Vivid());
      canvas.Shapes(Shrunk(packet, 0.01), 4);
    }
  }
}

void PaintLockers(Canvas& canvas) {
  const Color steel = canvas.Vivid();
  canvas.Fill(Shade(steel, 0.3));
  const cv::Size2f size(0.42, canvas.Uniform(0.35, 0.9));
  for (const cv::Rect2f& door : Compartments(canvas, size)) {
    canvas.Box(door, canvas.Chance(0.3) ? canvas.Pale() : steel);
    const cv::Point2f sticker = canvas.PointIn(Shrunk(door, 0.12));
    const cv::Point2f half(0.11, 0.11);
    canvas.Shapes({sticker - half, sticker + half}, canvas.Between(0, 6));
    canvas.Text(std::to_string(canvas.Between(1, 99)), {door.x + 0.03F, door.y + 0.03F, 0.14, 0.08},
                Grey(0.08));
    canvas.Box({door.br().x - 0.05F, door.y + door.height / 2, 0.025, 0.1}, Grey(0.1));
  }
}

void PaintMachine(Canvas& canvas) {
  canvas.Fill(canvas.Vivid());
  for (const cv::Rect2f& panel : Compartments(canvas, {0.4, 0.28})) {
    canvas.Box(panel, Grey(canvas.Uniform(0.12, 0.45)));
    DrawInstrument(canvas, panel);
  }
}

void PaintCrate(Canvas& canvas) {
  const Color board = canvas.Chance(0.5) ? Hsv(0.09, 0.5, 0.78) : canvas.Vivid();
  canvas.Fill(board);
  canvas.Frame(0.03, Shade(board, 0.6));
  const cv::Rect2f face = canvas.Inset(0.06);
  const float split = face.height * 0.3F;
  canvas.Text(canvas.Word(), {face.x, face.y, face.width, split * 0.8F}, Grey(0.08));
  canvas.Shapes({face.x, face.y + split, face.width, face.height - split}, 14);
}

void PaintDoor(Canvas& canvas) {
  canvas.Fill(Hsv(0.58, 0.25, 0.6));
  canvas.Frame(0.04, Grey(0.25));
  canvas.Box({0.25, 0.3, canvas.width() - 0.5F, 0.7}, Hsv(0.55, 0.1, 0.9));
  canvas.Box({0.15, 1.2, canvas.width() - 0.3F, 0.05}, Grey(0.15));
}

void PaintPlant(Canvas& canvas) {
  const float middle = canvas.width() / 2;
  const float rim = canvas.height() - 0.35F;
  const float hue = canvas.Uniform(0.22, 0.4);
  // Transparent, but green, so that filtering leaves no dark fringe.
  canvas.Fill(Hsv(hue, 0.7, 0.35).mul({1, 1, 1, 0}));
  for (int leaf = 0; leaf < 45; ++leaf) {
    const cv::Point2f tip = canvas.PointIn({0.13, 0.13, canvas.width() - 0.26F, rim - 0.25F});
    const Color green = Hsv(hue, 0.7, canvas.Uniform(0.25, 0.75));
    if (leaf < 10) canvas.Line({middle, rim}, tip, 0.012, Shade(green, 0.6));
    canvas.Ellipse(tip, {0.12, 0.04}, canvas.Uniform(-70, 70), green);
  }
  canvas.Polygon({{middle - 0.18F, rim},
                  {middle + 0.18F, rim},
                  {middle + 0.13F, canvas.height()},
                  {middle - 0.13F, canvas.height()}},
                 canvas.Vivid());
}

void PaintPerson(Canvas& canvas) {
  // Across from the spine and down from the crown, in body heights.
  const float unit = canvas.height();
  const auto at = [&](float across, float down) {
    return cv::Point2f(canvas.width() / 2 + across * unit, down * unit);
  };
  const float tone = canvas.Uniform(0, 1);
  const Color skin = Hsv(0.06, 0.55F - 0.25F * tone, 0.4F + 0.55F * tone);
  const Color shirt = canvas.Vivid();
  const Color trousers = Hsv(0.6, 0.4, canvas.Uniform(0.15, 0.45));
  canvas.Fill(trousers.mul({1, 1, 1, 0}));
  for (const float side : {-1.F, 1.F}) {
    const cv::Point2f foot = at(side * canvas.Uniform(0.04, 0.08), 0.98);
    const cv::Point2f hand = at(side * canvas.Uniform(0.13, 0.15), 0.5);
    canvas.Line(at(side * 0.048F, 0.5), foot, 0.08F * unit, trousers);
    canvas.Ellipse(foot, {0.09, 0.04}, 0, Grey(0.1));
    canvas.Disc(hand, 0.045, skin);
    canvas.Disc(at(side * 0.1F, 0.2), 0.03F * unit, shirt);
    canvas.Line(at(side * 0.105F, 0.2), hand, 0.05F * unit, Shade(shirt, 0.85));
  }
  canvas.Line(at(0, 0.1), at(0, 0.2), 0.05F * unit, Shade(skin, 0.85));
  canvas.Polygon({at(-0.105, 0.17), at(0.105, 0.17), at(0.09, 0.53), at(-0.09, 0.53)}, shirt);
  canvas.Shapes({at(-0.085, 0.2), at(0.085, 0.48)}, 16);
  const Color hair = Hsv(0.08, 0.6, canvas.Uniform(0.08, 0.5));
  canvas.Ellipse(at(0, 0.065), {0.1, 0.105}, 0, hair);
  canvas.Ellipse(at(0, 0.09), {0.08, 0.095}, 0, skin);
  for (const float side : {-0.02F, 0.02F}) {
    canvas.Disc(at(side, 0.08), 0.01, Grey(0.1));
  }
}

}  // namespace wayfix::client::sim
