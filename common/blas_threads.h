#pragma once

namespace wayfix {

// Keeps linear algebra on the calling thread. Where OpenCV is linked to OpenBLAS, that starts a
// thread for each core as it loads, and each spins for a tenth of a second before it sleeps. Call
// this first thing in a program.
void EndBlasThreads();

}  // namespace wayfix
