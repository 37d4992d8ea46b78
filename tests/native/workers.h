#pragma once

#include <thread>
#include <vector>

#include "base/parallel.h"

namespace ft::testing {

// Keeps the pool at this many threads, the caller included, for as long as it lives.
class Workers {
 public:
  explicit Workers(size_t threads) {
    set_thread_count(threads);
    while (running_.size() + 1 < threads) running_.emplace_back(run_worker);
  }
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers() {
    set_thread_count(0);
    for (std::thread& worker : running_) worker.join();
    set_thread_count(1);
  }

 private:
  std::vector<std::thread> running_;
};

}  // namespace ft::testing
