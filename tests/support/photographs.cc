#include "tests/support/photographs.h"

#include "common/files.h"
#include "common/frame_decoder.h"

namespace wayfix::testing {

std::string PhotographBytes(std::string_view name) {
  return ReadFile(std::filesystem::path(WAYFIX_PHOTOGRAPHS) / name).value();
}

Frame PhotographFrame(std::string_view name) { return DecodeFrame(PhotographBytes(name)).value(); }

}  // namespace wayfix::testing
