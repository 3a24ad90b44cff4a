#include "client/sim/pattern.h"

#include <array>

#include "client/sim/canvas.h"
#include "client/sim/motifs.h"

namespace wayfix::client::sim {
namespace {

// A 640-pixel camera resolves about this much at 3 m.
constexpr float kDetailPixelsPerM = 150;
constexpr float kMaterialPixelsPerM = 80;

// In the order of Motif.
constexpr std::array kPainters = {PaintPlain,      PaintBricks,      PaintTiles,    PaintPlanks,
                                  PaintTerrazzo,   PaintCeiling,     PaintPainting, PaintPoster,
                                  PaintWhiteboard, PaintNoticeBoard, PaintWindow,   PaintSign,
                                  PaintBookshelf,  PaintGoods,       PaintLockers,  PaintMachine,
                                  PaintCrate,      PaintDoor,        PaintPlant,    PaintPerson};
static_assert(kPainters.size() == static_cast<size_t>(Motif::kPerson) + 1);

}  // namespace

cv::Mat Paint(const Pattern& pattern) {
  Canvas canvas({pattern.width_m, pattern.height_m},
                pattern.IsMaterial() ? kMaterialPixelsPerM : kDetailPixelsPerM, pattern.seed);
  kPainters[static_cast<size_t>(pattern.motif)](canvas);
  return canvas.image();
}

}  // namespace wayfix::client::sim
