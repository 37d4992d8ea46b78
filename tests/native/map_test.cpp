#include <gtest/gtest.h>

#include "base/shared_bytes.h"
#include "ops/create/creation.h"
#include "ops/math/elementwise.h"
#include "ops/shape/views.h"
#include "support.h"
#include "workers.h"

namespace ft::testing {
namespace {

// Around the vector, the short row, the transposing tile and the stage.
const std::vector<int64_t> kSizes{1, 3, 4, 5, 31, 33, 47, 48, 65, 256};

void expect_sum_with_transpose(int64_t rows, int64_t columns, DType dtype) {
  const Tensor a = small_integers({rows, columns}, 1, dtype);
  const Tensor b = small_integers({columns, rows}, 2, dtype);
  std::vector<double> expected = values_of(a);
  const std::vector<double> other = values_of(b);
  for (int64_t index = 0; index < rows * columns; ++index)
    expected[index] += other[index % columns * rows + index / columns];
  ASSERT_EQ(values_of(add(a, transpose(b))), expected) << rows << " x " << columns << " " << info(dtype).name;
}

TEST(Map, AddsATransposedOperandAtEveryEdge) {
  const Workers workers(2);
  for (const DType dtype : {DType::kInt8, DType::kFloat16, DType::kFloat32, DType::kInt64}) {
    for (const int64_t rows : kSizes) {
      for (const int64_t columns : kSizes) expect_sum_with_transpose(rows, columns, dtype);
    }
  }
  expect_sum_with_transpose(67, 2049, DType::kFloat32);
}

TEST(Map, TransposesIntoRowsThatCollideInCache) {
  const Tensor source = small_integers({256, 70}, 1);
  const Tensor copied = copy_of(transpose(source), DType::kFloat32);
  for (size_t index = 0; index < copied.size(); ++index) {
    ASSERT_EQ(copied.data<float>()[index], source.data<float>()[index % 256 * 70 + index / 256]);
  }
}

TEST(Map, TransposesLargePlanesUpToTheirEdges) {
  const Workers workers(2);
  for (const auto [rows, columns] : {std::pair{257, 259}, {64, 1027}, {258, 320}, {515, 130}})
    expect_sum_with_transpose(rows, columns, DType::kFloat32);
}

TEST(Map, GathersAChannelOfBytesUpToTheLast) {
  for (const int64_t channels : {2, 3, 4}) {
    for (const int64_t pixels : {23, 24, 39, 40, 41, 1000}) {
      const Tensor image = small_integers({pixels, channels}, 1, DType::kInt8);
      const Tensor last = copy_of(select(image, 1, channels - 1), DType::kInt8);
      for (int64_t pixel = 0; pixel < pixels; ++pixel)
        ASSERT_EQ(last.data<int8_t>()[pixel], image.data<int8_t>()[(pixel + 1) * channels - 1]);
    }
  }
}

TEST(Map, AddsARowOfAnyLengthToEachRow) {
  for (const int64_t columns : {49, 255, 257, 258, 259, 1027}) {
    const Tensor x = small_integers({9, columns}, 1);
    const Tensor bias = small_integers({columns}, 2);
    std::vector<double> expected = values_of(x);
    for (size_t index = 0; index < x.size(); ++index) expected[index] += bias.data<float>()[index % bias.size()];
    ASSERT_EQ(values_of(add(x, bias)), expected);
    ASSERT_EQ(values_of(binary(ElementOp::kAdd, x, bias, Out(x))), expected);
  }
}

TEST(Map, CopiesOntoItsOwnReverse) {
  const Tensor x = small_integers({5001}, 1);
  const std::vector<double> before = values_of(x);
  copy(x, flip(x, {}));
  EXPECT_EQ(values_of(x), std::vector<double>(before.rbegin(), before.rend()));
}

TEST(Map, KeepsTheCountsOfStringsRight) {
  const size_t before = bytes_in_use();
  {
    const Tensor words = full({70, 3}, Scalar(std::string_view("word")), {});
    const Tensor chosen = where(small_integers({70}, 1, DType::kBool), transpose(words), transpose(words));
    EXPECT_EQ(chosen.data<SharedBytes>()[209].view(), "word");
  }
  EXPECT_EQ(bytes_in_use(), before);
}

}  // namespace
}  // namespace ft::testing
