#include "common/blas_threads.h"

#include <dlfcn.h>

namespace wayfix {

// The system chooses the BLAS, so these may not exist.
void EndBlasThreads() {
  if (void* set_threads = dlsym(RTLD_DEFAULT, "openblas_set_num_threads")) {
    reinterpret_cast<void (*)(int)>(set_threads)(1);
  }
  if (void* shut_down = dlsym(RTLD_DEFAULT, "blas_thread_shutdown_")) {
    reinterpret_cast<int (*)()>(shut_down)();
  }
}

}  // namespace wayfix
