#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "base/checked.h"
#include "base/error.h"
#include "base/memory.h"

namespace ft {
namespace {

// A spin takes about a nanosecond. A long wait outlasts the small ops between a model's layers, and spares the cost of
// waking. But where cores are short it takes the caller's time, so a worker whose wait was in vain makes brief ones.
constexpr int kLongSpin = 1 << 19;
constexpr int kBriefSpin = 1 << 14;
// A task that takes longer may belong to a worker that needs the caller's core.
constexpr int kCallerSpin = 1 << 17;
// Of two or three tasks, one thread would be left with most of the work.
constexpr size_t kLeastRanges = 8;

// About 20 milliseconds, which is what starting a worker takes.
constexpr uint64_t kWorkBeforeWorkers = 1 << 26;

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
  std::atomic<int32_t> threads = 1;
  std::atomic<bool> is_busy;

  // It never falls, since a worker may claim a task before it sees that the count of threads has.
  size_t stacks;
  uint64_t work_done_alone;
  bool caller_may_sleep;
};

constinit Pool pool{};

// Both stay out of line: in Node 20's unoptimised code, a function that sleeps and wakes can have a local overwritten.
[[gnu::noinline]] void sleep_while(std::atomic<int32_t>& word, int32_t value) {
#ifdef __wasm__
  __builtin_wasm_memory_atomic_wait32(reinterpret_cast<int*>(&word), value, -1);
#else
  word.wait(value);
#endif
}

[[gnu::noinline]] void wake_all(std::atomic<int32_t>& word) {
#ifdef __wasm__
  __builtin_wasm_memory_atomic_notify(reinterpret_cast<int*>(&word), UINT32_MAX);
#else
  word.notify_all();
#endif
}

// Returns how many of the spins were left when the word changed. It is apart from run_worker, which an engine may never
// optimise, since it never returns.
[[gnu::noinline]] int spin_while(const std::atomic<int32_t>& word, int32_t value, int spins) {
  while (spins > 0 && word == value) --spins;
  return spins;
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
  for (bool has_task = true; has_task; --pool.unfinished) {
    (*pool.task)(static_cast<size_t>(next.fetch_add(step)));
    // Before this task counts as done. After that, the claim could be on the next job, whose stacks are elsewhere.
    has_task = claim();
  }
}

// A thread holds one claim wherever its share can trap, so the job cannot end before this has dropped the rest.
[[gnu::noinline]] void run_share(const char* failure, void (*share)()) {
  if (runs_to_end(share)) return;
  pool.failure = failure;
  pool.unfinished -= 1 + pool.unclaimed.exchange(0);
}

[[gnu::noinline]] void count_shareable(uint64_t work) {
  if (pool.threads > 1 || pool.work_done_alone >= kWorkBeforeWorkers) return;
  pool.work_done_alone += work;
  if (pool.work_done_alone >= kWorkBeforeWorkers) ask_for_workers();
}

}  // namespace

#ifndef __wasm__
void ask_for_workers() {}
bool borrow_stacks(size_t /*workers*/) { return true; }
void return_stacks() {}
void move_to_stack(size_t /*worker*/) {}

bool runs_to_end(void (*body)()) {
  try {
    body();
    return true;
  } catch (...) {
    return false;
  }
}
#endif

void parallel_for(size_t count, size_t threads, FunctionRef<void(size_t)> task) {
  if (threads < 2 || count < 2 || count > INT32_MAX || free_threads() == 1 || !borrow_stacks(pool.stacks)) {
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
  // This waits only for tasks that are already running.
  while (const int32_t left = pool.unfinished) {
    if (spin_while(pool.unfinished, left, kCallerSpin) == 0 && pool.caller_may_sleep)
      sleep_while(pool.unfinished, left);
  }
  pool.is_busy = false;
  return_stacks();
  if (const char* failure = pool.failure.exchange(nullptr)) fail(ErrorCode::kInternal, failure);
}

void parallel_for(size_t count, FunctionRef<void(size_t)> task) { parallel_for(count, count, task); }

void parallel_ranges(size_t count, size_t work_per_item, FunctionRef<void(size_t, size_t)> range) {
  size_t grain = ceil_div(kWorkPerTask, std::clamp<size_t>(work_per_item, 1, kWorkPerTask));
  if (count == 0) return;
  if (count / 2 < grain) return range(0, count);
  count_shareable(uint64_t{count} * work_per_item);
  grain = std::min(grain, (count - 1) / kLeastRanges + 1);
  parallel_for((count - 1) / grain + 1, [&](size_t task) {
    const size_t first = task * grain;
    range(first, first + std::min(grain, count - first));
  });
}

size_t set_thread_count(size_t threads, bool caller_may_sleep) {
  pool.caller_may_sleep = caller_may_sleep;
  while (threads > pool.stacks + 1 && !borrow_stacks(threads - 1)) --threads;
  return_stacks();
  if (threads > pool.stacks) pool.stacks = threads - 1;
  pool.threads = static_cast<int32_t>(threads);
  wake_all(pool.threads);
  ++pool.jobs_posted;
  wake_all(pool.jobs_posted);
  return threads;
}

// Between its shares a worker has no stack, so nothing here may take the address of a local.
void run_worker() {
  const int32_t worker = pool.workers++;
  for (int spins = kBriefSpin;;) {
    const int32_t seen = pool.jobs_posted;
    const int32_t threads = pool.threads;
    if (threads == 0) break;
    if (worker + 1 >= threads) {
      sleep_while(pool.threads, threads);
      continue;
    }
    if (claim()) {
      move_to_stack(static_cast<size_t>(worker));
      run_share("a worker thread failed", [] { run_tasks(pool.next_from_back, -1); });
      wake_all(pool.unfinished);
    }
    const int left = spin_while(pool.jobs_posted, seen, spins);
    if (left < spins) spins = left > 0 ? kLongSpin : kBriefSpin;
    if (left > 0) continue;
    ++pool.sleepers;
    sleep_while(pool.jobs_posted, seen);
    --pool.sleepers;
  }
  --pool.workers;
}

size_t free_threads() { return pool.is_busy ? 1 : static_cast<size_t>(pool.threads); }

size_t threads_for(size_t work) {
  if (work < 2 * kWorkPerTask) return 1;
  count_shareable(work);
  return std::min(work / kWorkPerTask, free_threads());
}

}  // namespace ft
