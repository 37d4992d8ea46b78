// Quantised weights, under the sanitizers. The tests in JavaScript compare their values with other programs'.
#include <gtest/gtest.h>

#include <cmath>

#include "backends/cpu/support.h"
#include "ops/nn/linear.h"
#include "support.h"

namespace ft::testing {
namespace {

// No float in them is too large, whichever bytes it is made of.
Tensor random_rows(int64_t count, size_t bytes) {
  Tensor rows = Tensor::empty({count, static_cast<int64_t>(bytes)}, DType::kUint8);
  std::mt19937 engine(static_cast<uint32_t>(bytes));
  for (size_t index = 0; index < rows.size(); ++index)
    rows.data<uint8_t>()[index] = static_cast<uint8_t>(engine() & (index % 2 == 1 ? 0xBF : 0xFF));
  return rows;
}

Tensor rows_between(const Tensor& rows, int64_t first, int64_t end) {
  return cpu::narrowed(rows, 0, first, end - first);
}

void check_product(const Weight& weight, int64_t rows) {
  const auto depth = static_cast<size_t>(weight.shape()[1]);
  const Tensor x = small_integers({rows, weight.shape()[1]}, 1);
  // These fix each scale at 1, but for the last of a row, whose group gets a second term.
  for (size_t index = 0; index < x.size(); ++index) {
    if (index % depth % 16 < 2) x.data<float>()[index] = index % depth % 16 == 0 ? 126 : 0;
    if (index % depth == (depth - 1) / 16 * 16) x.data<float>()[index] = 126 * 126;
  }
  const std::vector<double> inputs = values_of(x);
  const std::vector<double> weights = values_of(unpack(weight));
  const std::vector<double> sums = values_of(linear(x, weight, {}));
  const size_t outputs = weights.size() / depth;
  for (size_t index = 0; index < sums.size(); ++index) {
    double sum = 0;
    double largest = 0;
    for (size_t k = 0; k < depth; ++k) {
      sum += inputs[index / outputs * depth + k] * weights[index % outputs * depth + k];
      largest = std::max(largest, std::abs(weights[index % outputs * depth + k]));
    }
    ASSERT_NEAR(sums[index], sum, 0.02 * largest) << index;
  }
}

TEST(Blocks, KeepTheirBytesAndMultiplyAsTheirValuesDo) {
  for (size_t index = 0; index < kEncodings.size(); ++index) {
    if (!kEncodings[index].has_blocks()) continue;
    for (const int64_t depth : {1, 250, 1100}) {
      SCOPED_TRACE(::testing::Message() << kEncodings[index].name << " x " << depth);
      const Weight weight = empty_weight(static_cast<Encoding>(index), {19, depth}, {});
      const Tensor rows = random_rows(19, weight.body().row().bytes());
      for (const auto& [first, end] : {std::pair{0, 3}, {3, 4}, {4, 19}})
        append_rows(weight, rows_between(rows, first, end));
      ASSERT_EQ(values_of(portable_rows(weight, 2, 17)), values_of(rows_between(rows, 2, 19)));
      for (const int64_t count : {1, 2, 5}) check_product(weight, count);
    }
  }
}

TEST(Blocks, RefuseRowsThatDoNotFit) {
  const Weight weight = empty_weight(Encoding::kQ40, {2, 32}, {});
  EXPECT_EQ(error_of([&] { append_rows(weight, random_rows(3, 18)); }), static_cast<int>(ErrorCode::kShape));
  EXPECT_EQ(error_of([&] { append_rows(weight, random_rows(1, 17)); }), static_cast<int>(ErrorCode::kShape));
  EXPECT_EQ(error_of([&] { append_rows(weight, small_integers({1, 32}, 1)); }), static_cast<int>(ErrorCode::kDtype));
  EXPECT_EQ(error_of([&] { portable_rows(weight, 1, 2); }), static_cast<int>(ErrorCode::kIndex));
}

}  // namespace
}  // namespace ft::testing
