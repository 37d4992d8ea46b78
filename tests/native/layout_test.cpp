#include <gtest/gtest.h>

#include "base/checked.h"
#include "ops/shape/views.h"
#include "support.h"

namespace ft::testing {
namespace {

constexpr int kShape = static_cast<int>(ErrorCode::kShape);

TEST(Layout, RefusesSizesThatWouldWrap) {
  EXPECT_EQ(element_count({65535, 65537}), 4294967295);
  EXPECT_EQ(error_of([] { element_count({65536, 65536}); }), kShape);
  EXPECT_EQ(error_of([] { element_count({0, int64_t{1} << 40, int64_t{1} << 40}); }), kShape);
  EXPECT_EQ(error_of([] { element_count({2, -1}); }), kShape);
}

TEST(Layout, ReshapesWithoutCopyingOnlyWhereStridesAllow) {
  const Layout every_other_row{{4, 6}, {12, 1}, 5};
  const std::optional<Layout> split = every_other_row.reshaped({2, 2, 3, 2});
  ASSERT_TRUE(split.has_value());
  EXPECT_EQ(split.value_or(Layout{}).strides, (Dims{24, 12, 2, 1}));
  EXPECT_FALSE(every_other_row.reshaped({24}).has_value());
}

TEST(Layout, KnowsWhenElementsMayRepeat) {
  EXPECT_FALSE((Layout{{3, 4}, {-4, 1}, 8}).may_repeat_elements());
  EXPECT_TRUE((Layout{{3, 4}, {1, 1}, 0}).may_repeat_elements());
  EXPECT_TRUE((Layout{{3, 4}, {0, 1}, 0}).may_repeat_elements());
}

TEST(Storage, LivesUntilItsLastViewIsGone) {
  const size_t before = bytes_in_use();
  Tensor whole = small_integers({4, 4}, 1);
  const std::vector<double> expected = values_of(whole);
  Tensor row = select(whole, 0, 3);
  whole = {};
  EXPECT_EQ(values_of(row), std::vector<double>(expected.begin() + 12, expected.end()));
  row = {};
  EXPECT_EQ(bytes_in_use(), before);
}

TEST(Views, StayWithinTheStorage) {
  const Tensor x = small_integers({6}, 1);
  constexpr int kIndex = static_cast<int>(ErrorCode::kIndex);
  EXPECT_EQ(error_of([&] { as_strided(x, {2, 3}, {3, 1}, 0); }), -1);
  EXPECT_EQ(error_of([&] { as_strided(x, {2, 3}, {3, 1}, 1); }), kIndex);
  EXPECT_EQ(error_of([&] { as_strided(x, {2}, {-1}, 0); }), kIndex);
  EXPECT_EQ(error_of([&] { as_strided(x, {3}, {int64_t{1} << 61}, 0); }), kIndex);
}

}  // namespace
}  // namespace ft::testing
