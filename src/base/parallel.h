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

// Plans loops for this many threads, the caller included, or for as many as memory has stacks for, and returns
// which. Workers join as they arrive, and until then the caller does their share. Any beyond the count sleep.
// A page's main thread may not sleep, and spins for as long as it waits.
size_t set_thread_count(size_t threads, bool caller_may_sleep = true);

// The life of a worker thread: takes tasks, sleeps when there are none, and returns once the count of threads is 0.
void run_worker();

// How many threads a parallel_for would use if called now: inside a task, one.
size_t free_threads();
// How many of those that much work can keep busy. Workers are first asked for here or in parallel_ranges.
size_t threads_for(size_t work);

// What threads need of their host. bindings/workers.cpp defines these for wasm.

// Called once, when one thread has met enough work that others could have shared. It may set the count of threads.
void ask_for_workers();

// Workers have stacks only during a loop, when nothing else allocates, so they take no memory that a program needs.
// This is false if there is no room.
bool borrow_stacks(size_t workers);
void return_stacks();
void move_to_stack(size_t worker);

// Runs `body`, and is false if a trap cut it short. Natively, where nothing survives a trap, an exception stands for
// one.
bool runs_to_end(void (*body)());

}  // namespace ft
