#include "base/parallel.h"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <string>

#include "base/error.h"
#include "workers.h"

namespace ft::testing {
namespace {

TEST(Parallel, RunsEachTaskOnceAndPublishesItsWrites) {
  const Workers workers(3);
  for (size_t round = 0; round < 500; ++round) {
    std::vector<size_t> runs(round % 17);
    parallel_for(runs.size(), [&](size_t index) { ++runs[index]; });
    ASSERT_EQ(runs, std::vector<size_t>(runs.size(), 1));
  }
}

TEST(Parallel, WakesAWorkerThatHasGoneToSleep) {
  const Workers workers(2);
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  // Neither task can finish unless the other is running on another thread.
  std::atomic<int> arrived = 0;
  parallel_for(2, [&](size_t /*index*/) {
    ++arrived;
    while (arrived < 2) std::this_thread::yield();
  });
  EXPECT_EQ(arrived, 2);
}

TEST(Parallel, WakesACallerThatHasGoneToSleep) {
  const Workers workers(2);
  std::atomic<bool> has_begun = false;
  bool has_ended = false;
  parallel_for(2, [&](size_t index) {
    while (index == 0 && !has_begun) std::this_thread::yield();
    if (index == 0) return;
    has_begun = true;
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    has_ended = true;
  });
  EXPECT_TRUE(has_ended);
}

TEST(Parallel, AWorkerJoinsALoopThatBeganWithoutIt) {
  set_thread_count(2);
  std::thread worker;
  std::atomic<int> arrived = 0;
  parallel_for(2, [&](size_t index) {
    if (index == 0) worker = std::thread(run_worker);
    ++arrived;
    while (arrived < 2) std::this_thread::yield();
  });
  set_thread_count(0);
  worker.join();
  set_thread_count(1);
  EXPECT_EQ(arrived, 2);
}

TEST(Parallel, RunsANestedLoopOnOneThread) {
  const Workers workers(2);
  std::vector<size_t> totals(8);
  parallel_for(totals.size(), [&](size_t outer) {
    EXPECT_EQ(free_threads(), 1U);
    parallel_for(5, [&](size_t inner) { totals[outer] += inner; });
  });
  EXPECT_EQ(totals, std::vector<size_t>(8, 10));
}

TEST(Parallel, RangesCoverEveryItemOnce) {
  const Workers workers(2);
  for (const size_t count : {0, 1, 127, 128, 129, 1000}) {
    std::vector<int> visits(count);
    parallel_ranges(count, kWorkPerTask / 64, [&](size_t first, size_t last) {
      for (size_t index = first; index < last; ++index) ++visits[index];
    });
    EXPECT_EQ(visits, std::vector<int>(count, 1));
  }
}

// Natively, an exception stands for a trap.
struct Trap {};

std::string failure_of(size_t count, FunctionRef<void(size_t)> task) {
  try {
    parallel_for(count, task);
    return "";
  } catch (const Error& error) {
    EXPECT_EQ(error.code, ErrorCode::kInternal);
    return error.message;
  }
}

// Returns only once that many threads are here.
void meet(std::atomic<size_t>& arrived, size_t threads) {
  ++arrived;
  while (arrived < threads) std::this_thread::yield();
}

TEST(Parallel, ATrapFailsTheLoopOnceTheRunningTasksHaveEnded) {
  const Workers workers(2);
  // The caller has the first task, and the worker the last.
  for (const size_t trapping : {0, 1}) {
    std::atomic<size_t> arrived = 0;
    bool has_other_ended = false;
    const std::string failure = failure_of(2, [&](size_t index) {
      meet(arrived, 2);
      if (index == trapping) throw Trap();
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
      has_other_ended = true;
    });
    EXPECT_EQ(failure, trapping == 0 ? "the calling thread failed" : "a worker thread failed");
    EXPECT_TRUE(has_other_ended);
  }
}

TEST(Parallel, DropsTheTasksLeftWhenEveryThreadTrapsAndKeepsTheThreads) {
  const Workers workers(3);
  for (int round = 0; round < 20; ++round) {
    std::atomic<size_t> arrived = 0;
    const auto trap_together = [&](size_t /*index*/) {
      meet(arrived, 3);
      throw Trap();
    };
    ASSERT_NE(failure_of(100, trap_together), "");
    ASSERT_EQ(arrived, 3U);
    ASSERT_EQ(free_threads(), 3U);
  }
}

TEST(Parallel, ATrapLeavesNothingToTheNextLoop) {
  const Workers workers(3);
  for (size_t round = 0; round < 500; ++round) {
    std::vector<size_t> runs(2 + round % 17);
    const auto trap_once = [&](size_t index) {
      ++runs[index];
      if (index == round % runs.size()) throw Trap();
    };
    ASSERT_NE(failure_of(runs.size(), trap_once), "");
    runs.assign(runs.size(), 0);
    ASSERT_EQ(failure_of(runs.size(), [&](size_t index) { ++runs[index]; }), "");
    ASSERT_EQ(runs, std::vector<size_t>(runs.size(), 1));
  }
}

}  // namespace
}  // namespace ft::testing
