#pragma once

#include <cstddef>

#include "base/function_ref.h"

namespace ft {

// Stack for each thread. Tasks keep their scratch there, since workers cannot allocate.
inline constexpr size_t kThreadStackBytes = 1 << 20;

// Work is counted in the time of one simple operation on one element. Sharing less than this
// between threads costs more than it saves.
inline constexpr size_t kWorkPerTask = 1 << 16;

// Runs task(0) ... task(count - 1) on the calling thread and any free workers, and returns when
// all are done. A task never allocates, throws or copies a Tensor. Called from inside a task, it
// runs on that thread alone. What a task computes must depend on its index only, so that results
// do not change with the number of threads.
//
// If a task traps while threads share the loop, the tasks that have not begun are dropped, and this
// throws once the others have ended.
void parallel_for(size_t count, FunctionRef<void(size_t)> task);

// The same, but on the calling thread alone if `threads` is 1.
void parallel_for(size_t count, size_t threads, FunctionRef<void(size_t)> task);

// Covers 0 ... count - 1 with calls of range(first, last), sized by the work that one item takes.
void parallel_ranges(size_t count, size_t work_per_item, FunctionRef<void(size_t, size_t)> range);

// The life of a worker thread: takes tasks, sleeps when there are none, returns after stop_workers.
void run_worker();
void stop_workers();

// Runs `body`, and is false if a trap cut it short. bindings/workers.cpp defines it for wasm.
// Natively, where nothing survives a trap, an exception stands for one.
bool runs_to_end(void (*body)());

// The running workers, plus the caller.
size_t thread_count();
// How many threads a parallel_for would use if called now: inside a task, one.
size_t free_threads();
// How many of those that much work can keep busy.
size_t threads_for(size_t work);

}  // namespace ft
