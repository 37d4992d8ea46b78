#include <gtest/gtest.h>

#include "kernels/common/variant.h"
#include "ops/nn/linear.h"
#include "ops/products/matmul.h"
#include "ops/shape/copying.h"
#include "ops/shape/views.h"
#include "support.h"
#include "workers.h"

namespace ft::testing {
namespace {

struct Sizes {
  int64_t rows;
  int64_t depth;
  int64_t columns;
};

// Below, on and above the edges of strips, panels, chunks and blocks.
std::vector<Sizes> edge_sizes() {
  std::vector<Sizes> sizes{{14, 512, 193}, {1, 9, 2049},  {1, 2050, 77}, {1, 33, 121},
                           {2049, 9, 1},   {61, 67, 130}, {130, 67, 61}};
  // One full band of strips, two whose columns are shared, and more than the threads have tasks.
  sizes.insert(sizes.end(), {{156, 512, 9}, {157, 510, 260}, {1250, 511, 3}});
  for (int64_t rows = 1; rows <= 13; ++rows) {
    for (const int64_t columns : {1, 3, 7, 8, 9, 16, 17, 33}) sizes.push_back({rows, rows + columns, columns});
  }
  for (const int64_t depth : {255, 257, 511, 512, 513, 2049}) sizes.insert(sizes.end(), {{1, depth, 5}, {7, depth, 9}});
  return sizes;
}

std::vector<double> naive_product(const Tensor& a, const Tensor& b) {
  const std::vector<double> left = values_of(a);
  const std::vector<double> right = values_of(b);
  const int64_t depth = a.dim(1);
  const int64_t columns = b.dim(1);
  std::vector<double> sums(a.dim(0) * columns);
  for (int64_t index = 0; index < std::ssize(sums); ++index) {
    for (int64_t k = 0; k < depth; ++k)
      sums[index] += left[index / columns * depth + k] * right[k * columns + index % columns];
  }
  return sums;
}

Tensor column_major(const Tensor& x) { return transpose(clone(transpose(x))); }

// The parameter picks Arm's tiles and two threads, or x86's and one.
class Gemm : public ::testing::TestWithParam<bool> {
 protected:
  void SetUp() override { was_wide_ = std::exchange(kernels::has_32_registers, GetParam()); }
  void TearDown() override { kernels::has_32_registers = was_wide_; }

 private:
  Workers workers_{GetParam() ? 2U : 1U};
  bool was_wide_ = false;
};

TEST_P(Gemm, MatchesANaiveLoop) {
  for (const auto [rows, depth, columns] : edge_sizes()) {
    for (const DType dtype : {DType::kFloat32, DType::kFloat64, DType::kInt32}) {
      SCOPED_TRACE(::testing::Message() << rows << " x " << depth << " x " << columns << " " << info(dtype).name);
      const Tensor a = small_integers({rows, depth}, 1, dtype);
      const Tensor b = small_integers({depth, columns}, 2, dtype);
      const std::vector<double> expected = naive_product(a, b);
      ASSERT_EQ(values_of(matmul(a, b)), expected);
      ASSERT_EQ(values_of(matmul(column_major(a), column_major(b))), expected);
    }
  }
}

TEST_P(Gemm, MatchesANaiveLoopOnPackedWeights) {
  for (const auto [rows, depth, columns] : edge_sizes()) {
    SCOPED_TRACE(::testing::Message() << rows << " x " << depth << " x " << columns);
    const Tensor x = small_integers({rows, depth}, 1);
    const Tensor weight = small_integers({columns, depth}, 2);
    const std::vector<double> expected = naive_product(x, transpose(weight));
    for (const Weight& packed : {pack(weight, {}), pack(astype(weight, DType::kFloat16), {})}) {
      ASSERT_EQ(values_of(linear(x, packed, {})), expected);
      ASSERT_EQ(values_of(unpack(packed)), values_of(weight));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Machines, Gemm, ::testing::Bool());

}  // namespace
}  // namespace ft::testing
