#pragma once

#include "client/recording/recording.h"

namespace wayfix::client {

// Adds a note for each kind of file in the recording's folder that is neither a frame, nor range,
// nor one of its side files. Hidden files, documents and what desktops leave behind are no data.
void NoteUnusedFiles(Recording& recording);

}  // namespace wayfix::client
