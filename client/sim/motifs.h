#pragma once

#include "client/sim/canvas.h"

// One painter for each Motif. Each fills the canvas, whatever its size.
namespace wayfix::client::sim {

// materials.cc
void PaintPlain(Canvas& canvas);
void PaintBricks(Canvas& canvas);
void PaintTiles(Canvas& canvas);
void PaintPlanks(Canvas& canvas);
void PaintTerrazzo(Canvas& canvas);
void PaintCeiling(Canvas& canvas);

// hangings.cc
void PaintPainting(Canvas& canvas);
void PaintPoster(Canvas& canvas);
void PaintWhiteboard(Canvas& canvas);
void PaintNoticeBoard(Canvas& canvas);
void PaintWindow(Canvas& canvas);
void PaintSign(Canvas& canvas);

// things.cc
void PaintBookshelf(Canvas& canvas);
void PaintGoods(Canvas& canvas);
void PaintLockers(Canvas& canvas);
void PaintMachine(Canvas& canvas);
void PaintCrate(Canvas& canvas);
void PaintDoor(Canvas& canvas);
void PaintPlant(Canvas& canvas);
void PaintPerson(Canvas& canvas);

}  // namespace wayfix::client::sim
