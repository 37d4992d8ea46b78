#include "base/parallel.h"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>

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

}  // namespace
}  // namespace ft::testing
