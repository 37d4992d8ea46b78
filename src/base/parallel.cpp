#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "base/checked.h"
#include "base/error.h"
#include "base/memory.h"

namespace ft {
namespace {

// About 100 microseconds: long enough to stay awake from one layer of a model to the next.
constexpr int kSpinsBeforeSleep = 200000;

struct Pool {
  // A task is claimed by lowering this, so a worker that arrives late can never take one twice.
  alignas(kAlignment) std::atomic<int32_t> unclaimed;
  std::atomic<int32_t> unfinished;
  const FunctionRef<void(size_t)>* task;
  std::atomic<int32_t> next_from_front;
  std::atomic<int32_t> next_from_back;
  // The error's message, if a thread has trapped in this job.
  std::atomic<const char*> failure;

  alignas(kAlignment) std::atomic<int32_t> jobs_posted;
  std::atomic<int32_t> sleepers;
  std::atomic<int32_t> workers;
  std::atomic<bool> is_stopping;
  std::atomic<bool> is_busy;
};

Pool pool;

void sleep_while(std::atomic<int32_t>& word, int32_t value) {
#ifdef __wasm__
  __builtin_wasm_memory_atomic_wait32(reinterpret_cast<int*>(&word), value, -1);
#else
  word.wait(value);
#endif
}

void wake_all(std::atomic<int32_t>& word) {
#ifdef __wasm__
  __builtin_wasm_memory_atomic_notify(reinterpret_cast<int*>(&word), UINT32_MAX);
#else
  word.notify_all();
#endif
}

[[gnu::noinline]] bool claim() {
  int32_t left = pool.unclaimed.load();
  while (left > 0 && !pool.unclaimed.compare_exchange_weak(left, left - 1)) {
  }
  return left > 0;
}

// Runs the task that this thread has claimed, and any more that it can claim. The caller starts at
// the front and the workers at the back, so that from one op to the next each core tends to get the
// part of a tensor that is already in its cache.
void run_tasks(std::atomic<int32_t>& next, int32_t step) {
  do {
    (*pool.task)(static_cast<size_t>(next.fetch_add(step)));
    --pool.unfinished;
  } while (claim());
}

// A thread holds one claim wherever its share can trap, so the job cannot end before this has dropped the rest.
[[gnu::noinline]] void run_share(const char* failure, void (*share)()) {
  if (runs_to_end(share)) return;
  pool.failure = failure;
  pool.unfinished -= 1 + pool.unclaimed.exchange(0);
}

}  // namespace

#ifndef __wasm__
bool runs_to_end(void (*body)()) {
  try {
    body();
    return true;
  } catch (...) {
    return false;
  }
}
#endif

void parallel_for(size_t count, FunctionRef<void(size_t)> task) {
  if (count < 2 || count > INT32_MAX || pool.workers == 0 || pool.is_busy) {
    for (size_t index = 0; index < count; ++index) task(index);
    return;
  }
  pool.task = &task;
  pool.next_from_front = 0;
  pool.next_from_back = static_cast<int32_t>(count) - 1;
  // The first task is the caller's. The others are posted from inside its share, since the engine's stack
  // can overflow on the way in, and then nothing would wait for them.
  pool.unfinished = 1;
  run_share("the calling thread failed", [] {
    const int32_t others = pool.next_from_back;
    pool.is_busy = true;
    pool.unfinished += others;
    pool.unclaimed = others;
    ++pool.jobs_posted;
    if (pool.sleepers > 0) wake_all(pool.jobs_posted);
    run_tasks(pool.next_from_front, 1);
  });
  // A browser's main thread may not sleep. This waits only for tasks that are already running.
  while (pool.unfinished > 0) {
  }
  pool.is_busy = false;
  if (const char* failure = pool.failure.exchange(nullptr)) fail(ErrorCode::kInternal, failure);
}

void parallel_for(size_t count, size_t threads, FunctionRef<void(size_t)> task) {
  if (threads > 1) return parallel_for(count, task);
  for (size_t index = 0; index < count; ++index) task(index);
}

void parallel_ranges(size_t count, size_t work_per_item, FunctionRef<void(size_t, size_t)> range) {
  const size_t grain = ceil_div(kWorkPerTask, std::clamp<size_t>(work_per_item, 1, kWorkPerTask));
  if (count == 0) return;
  if (count / 2 < grain) return range(0, count);
  parallel_for((count - 1) / grain + 1, [&](size_t task) {
    const size_t first = task * grain;
    range(first, first + std::min(grain, count - first));
  });
}

void run_worker() {
  ++pool.workers;
  for (int32_t seen = pool.jobs_posted; !pool.is_stopping; seen = pool.jobs_posted) {
    if (claim()) run_share("a worker thread failed", [] { run_tasks(pool.next_from_back, -1); });
    int spins = 0;
    while (pool.jobs_posted == seen && spins < kSpinsBeforeSleep) ++spins;
    if (spins < kSpinsBeforeSleep) continue;
    ++pool.sleepers;
    sleep_while(pool.jobs_posted, seen);
    --pool.sleepers;
  }
  --pool.workers;
}

void stop_workers() {
  pool.is_stopping = true;
  ++pool.jobs_posted;
  wake_all(pool.jobs_posted);
  while (pool.workers > 0) {
  }
  pool.is_stopping = false;
}

size_t thread_count() { return static_cast<size_t>(pool.workers) + 1; }

size_t free_threads() { return pool.is_busy ? 1 : thread_count(); }

size_t threads_for(size_t work) { return std::clamp<size_t>(work / kWorkPerTask, 1, free_threads()); }

}  // namespace ft
