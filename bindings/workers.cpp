// Only JavaScript can catch a trap, so each thread's share of a job runs by way of it.
#include <emscripten/em_js.h>
#include <emscripten/em_macros.h>
#include <emscripten/stack.h>

#include "base/parallel.h"

// EM_JS cannot read the declarator of a function pointer.
using Body = void (*)();

extern "C" EMSCRIPTEN_KEEPALIVE void run_body(Body body) { body(); }

// A worker has no glue, and gets this import from web/platform/worker.ts.
// clang-format off
EM_JS(bool, try_body, (Body body), {
  try {
    _run_body(body);
    return true;
  } catch {
    return false;
  }
})
// clang-format on

// The compiler's runtime has this function.
extern "C" void _emscripten_stack_restore(uintptr_t top);

bool ft::runs_to_end(Body body) {
  // A trap leaves the stack pointer where it happened.
  const uintptr_t top = emscripten_stack_get_current();
  const bool has_ended = try_body(body);
  _emscripten_stack_restore(top);
  return has_ended;
}
