// What src/base/parallel.h needs of its host.
#include <emscripten/em_js.h>
#include <emscripten/em_macros.h>
#include <emscripten/heap.h>
#include <emscripten/stack.h>
#include <unistd.h>

#include <cstdlib>
#include <utility>

#include "base/memory.h"
#include "base/parallel.h"

// EM_JS cannot read the declarator of a function pointer.
using Body = void (*)();

extern "C" EMSCRIPTEN_KEEPALIVE void run_body(Body body) { body(); }

extern "C" EMSCRIPTEN_KEEPALIVE size_t set_threads(size_t count, bool may_sleep) {
  return ft::set_thread_count(count, may_sleep);
}

// Only JavaScript can catch a trap, so each thread's share of a job runs by way of it.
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

// web/runtime/threads.ts sets it.
EM_JS(void, start_workers, (), { Module['startWorkers'](); })
// clang-format on

// The compiler's runtime has this function.
extern "C" void _emscripten_stack_restore(uintptr_t top);

namespace {

uintptr_t stacks = 0;
void* allocated_stacks = nullptr;
// The heap never shrinks, and each attempt to pass its limit is slow.
bool is_heap_at_limit = false;

}  // namespace

void ft::ask_for_workers() { start_workers(); }

// Above the heap's end, they stay in one place, and so in their cores' caches.
bool ft::borrow_stacks(size_t workers) {
  const size_t bytes = workers * kThreadStackBytes;
  if (!is_heap_at_limit) {
    stacks = reinterpret_cast<uintptr_t>(sbrk(static_cast<intptr_t>(bytes)));
    is_heap_at_limit = stacks == UINTPTR_MAX;
  }
  if (is_heap_at_limit) {
    allocated_stacks = std::malloc(bytes);
    stacks = reinterpret_cast<uintptr_t>(allocated_stacks);
  } else {
    *emscripten_get_sbrk_ptr() = stacks;
  }
  return stacks != 0;
}

void ft::return_stacks() { std::free(std::exchange(allocated_stacks, nullptr)); }

void ft::move_to_stack(size_t worker) {
  _emscripten_stack_restore((stacks + (worker + 1) * kThreadStackBytes) / kAlignment * kAlignment);
}

bool ft::runs_to_end(Body body) {
  // A trap leaves the stack pointer where it happened.
  const uintptr_t top = emscripten_stack_get_current();
  const bool has_ended = try_body(body);
  _emscripten_stack_restore(top);
  return has_ended;
}
