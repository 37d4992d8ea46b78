// Arrays here have their exact size, so the sanitizers see a vector that strays past an edge.
#include "kernels/nn/max_pool.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

namespace ft::kernels {
namespace {

struct Pooled {
  std::vector<float> out;
  std::vector<float> of_x;
  std::vector<uint32_t> places;
};

// Where a tap falls on the input, or -1.
int64_t place_of(const PoolAxis& axis, int64_t output, int64_t tap) {
  const int64_t place = output * axis.stride - axis.padding + tap * axis.dilation;
  return place >= 0 && place < axis.inputs ? place : -1;
}

// The output itself serves as its gradient.
Pooled naive_pool(const std::vector<float>& x, const PoolAxis& rows, const PoolAxis& columns) {
  Pooled pooled{{}, std::vector<float>(x.size()), {}};
  for (int64_t output = 0; output < rows.outputs * columns.outputs; ++output) {
    float best = -INFINITY;
    size_t winner = x.size();
    for (int64_t tap = 0; tap < rows.kernel * columns.kernel; ++tap) {
      const int64_t row = place_of(rows, output / columns.outputs, tap / columns.kernel);
      const int64_t column = place_of(columns, output % columns.outputs, tap % columns.kernel);
      const auto place = static_cast<size_t>(row * columns.inputs + column);
      if (row < 0 || column < 0 || x[place] <= best) continue;
      best = x[place];
      winner = place;
    }
    pooled.out.push_back(best);
    pooled.places.push_back(winner == x.size() ? 0 : static_cast<uint32_t>(winner));
    if (winner != x.size()) pooled.of_x[winner] += best;
  }
  return pooled;
}

TEST(MaxPool, MatchesANaiveLoopOnRandomWindows) {
  std::mt19937 random(1);
  const auto from_one_to = [&](int64_t most) { return 1 + static_cast<int64_t>(random() % 1000) % most; };
  const auto random_axis = [&](int64_t spare_inputs) {
    PoolAxis axis{.kernel = from_one_to(4), .stride = from_one_to(3), .dilation = from_one_to(2)};
    const int64_t span = (axis.kernel - 1) * axis.dilation + 1;
    const int64_t most_padding = from_one_to(2) == 1 ? span / 2 : 2 * span;
    axis.padding = from_one_to(most_padding + 1) - 1;
    const int64_t paddings = axis.padding + from_one_to(most_padding + 1) - 1;
    axis.inputs = std::max<int64_t>(span - paddings, 1) + from_one_to(spare_inputs) - 1;
    // Rounded down or up.
    axis.outputs = (axis.inputs + paddings - span + from_one_to(axis.stride) - 1) / axis.stride + 1;
    return axis;
  };
  for (int round = 0; round < 20000; ++round) {
    const PoolAxis rows = random_axis(4);
    const PoolAxis columns = random_axis(24);
    std::vector<float> x(static_cast<size_t>(rows.inputs * columns.inputs));
    for (float& value : x) value = static_cast<float>(from_one_to(9));
    const Pooled expected = naive_pool(x, rows, columns);

    const MaxPool job{DType::kFloat32, 1, rows, columns, x.data()};
    Pooled actual{std::vector<float>(expected.out.size()), std::vector<float>(x.size()),
                  std::vector<uint32_t>(expected.out.size())};
    max_pool(job, actual.out.data(), actual.places.data());
    ASSERT_EQ(actual.places, expected.places) << "in round " << round;
    max_pool(job, actual.out.data());
    max_pool_backward(job, expected.out.data(), actual.of_x.data());
    ASSERT_EQ(actual.out, expected.out) << "in round " << round;
    ASSERT_EQ(actual.of_x, expected.of_x) << "in round " << round;
  }
}

}  // namespace
}  // namespace ft::kernels
