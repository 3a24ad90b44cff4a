#include "client/recording/media.h"

#include <dlfcn.h>

#include "common/status.h"

namespace wayfix::client {

absl::StatusOr<const Media*> LoadMedia() {
  static const absl::StatusOr<const Media*> media = []() -> absl::StatusOr<const Media*> {
    const std::filesystem::path bin = std::filesystem::read_symlink("/proc/self/exe").parent_path();
    void* module = dlopen((bin / "../lib/wayfix/media.so").c_str(), RTLD_LAZY);
    const void* exports = module != nullptr ? dlsym(module, "kWayfixMedia") : nullptr;
    if (exports == nullptr) return FailedPrecondition("cannot load the codecs ({})", dlerror());
    return static_cast<const Media*>(exports);
  }();
  return media;
}

}  // namespace wayfix::client
