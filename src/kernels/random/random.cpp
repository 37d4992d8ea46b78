#include "kernels/random/random.h"

#include <algorithm>
#include <numbers>

#include "base/simd.h"

namespace ft::kernels {
namespace {

using namespace simd;

// Words 0 and 1, and words 2 and 3, with the earlier one in the low half.
struct Block {
  uint64_t front;
  uint64_t back;
};

[[gnu::noinline]] Block philox(const RandomStream& stream, uint32_t block, uint32_t attempt = 0) {
  uint32_t words[] = {block, attempt, static_cast<uint32_t>(stream.call), static_cast<uint32_t>(stream.call >> 32)};
  uint32_t key[] = {static_cast<uint32_t>(stream.seed), static_cast<uint32_t>(stream.seed >> 32)};
  FT_UNROLL for (int round = 0; round < 10; ++round) {
    const uint64_t first = uint64_t{0xD2511F53} * words[0];
    const uint64_t second = uint64_t{0xCD9E8D57} * words[2];
    words[0] = static_cast<uint32_t>(second >> 32) ^ words[1] ^ key[0];
    words[1] = static_cast<uint32_t>(second);
    words[2] = static_cast<uint32_t>(first >> 32) ^ words[3] ^ key[1];
    words[3] = static_cast<uint32_t>(first);
    key[0] += 0x9E3779B9;
    key[1] += 0xBB67AE85;
  }
  return {uint64_t{words[1]} << 32 | words[0], uint64_t{words[3]} << 32 | words[2]};
}

// The top 53 bits as a value from 0 up to 1. They fit a signed integer, which converts faster.
double fraction(uint64_t bits) { return static_cast<double>(static_cast<int64_t>(bits >> 11)) * 0x1p-53; }

// The next two stand in for the C library's, whose last bit varies with its version and its optimisation level.

// For 0 < x <= 1, by the series of 2 atanh((m - 1) / (m + 1)) for a mantissa m near 1.
double logarithm(double x) {
  const auto bits = std::bit_cast<int64_t>(x);
  const int64_t exponent = (bits - std::bit_cast<int64_t>(std::numbers::sqrt2 / 2)) >> 52;
  const auto mantissa = std::bit_cast<double>(bits - exponent * (int64_t{1} << 52));
  const double ratio = (mantissa - 1) / (mantissa + 1);
  double sum = 0;
  FT_UNROLL for (int power = 21; power >= 1; power -= 2) sum = sum * (ratio * ratio) + 2.0 / power;
  return static_cast<double>(exponent) * std::numbers::ln2 + ratio * sum;
}

// For an angle within an eighth of a turn of zero, by Taylor's series.
f64x2 cosine_and_sine(double angle) {
  f64x2 sums{1, 1};
  FT_UNROLL for (int n = 16; n >= 2; n -= 2) {
    sums = 1 - sums * (angle * angle * f64x2{1.0 / ((n - 1) * n), 1.0 / (n * (n + 1))});
  }
  return sums * f64x2{1, angle};
}

}  // namespace

void random_uniform(const RandomStream& stream, const UniformRange& range, double* out, size_t first, size_t count) {
  const UniformRange bounds = range;
  const auto put = [&](size_t index, uint64_t earlier, uint64_t later) {
    const f64x2 values = bounds.low + (bounds.high - bounds.low) * f64x2{fraction(earlier), fraction(later)};
    store(out + index, lesser(greater(values, splat<f64x2>(bounds.least)), splat<f64x2>(bounds.most)));
  };
  const size_t per_block = bounds.has_53_bits ? 2 : 4;
  auto block = static_cast<uint32_t>(first / per_block);
  for (size_t index = 0; index < count; index += per_block) {
    const auto [front, back] = philox(stream, block++);
    if (bounds.has_53_bits) {
      put(index, front, back);
    } else {
      put(index, front << 32, front >> 32 << 32);
      put(index + 2, back << 32, back >> 32 << 32);
    }
  }
}

// Box and Muller's transform. Nothing here fuses, so both binaries give the same bits.
void random_normal(const RandomStream& stream, double mean, double deviation, double* out, size_t first, size_t count) {
  for (size_t index = 0; index < count; index += 2) {
    const auto [front, back] = philox(stream, static_cast<uint32_t>((first + index) / 2));
    const double radius = deviation * std::sqrt(-2 * logarithm(1 - fraction(front)));
    const f64x2 direction = cosine_and_sine((fraction(back) - 0.5) * (std::numbers::pi / 2));
    // Two spare bits pick the quadrant.
    const double signed_radius = (back & 1) != 0 ? -radius : radius;
    const size_t swapped = back >> 1 & 1;
    out[index + swapped] = mean + signed_radius * direction[0];
    out[index + 1 - swapped] = mean + signed_radius * direction[1];
  }
}

uint64_t random_integer(const RandomStream& stream, uint32_t index, uint64_t largest) {
  for (uint32_t attempt = 0;; ++attempt) {
    const uint64_t bits = philox(stream, index, attempt).front;
    if (largest == UINT64_MAX) return bits;
    // Bits from the last, incomplete run of values would favour the small ones.
    const uint64_t value = bits % (largest + 1);
    if (bits - value <= UINT64_MAX - largest) return value;
  }
}

// Fisher and Yates's shuffle, from the inside out.
void random_permutation(const RandomStream& stream, uint32_t* out, size_t count) {
  for (uint32_t next = 0; next < count; ++next) {
    out[next] = next;
    std::swap(out[next], out[random_integer(stream, next, next)]);
  }
}

bool accumulate_weights(double* logits, size_t count) {
  double largest = -INFINITY;
  for (size_t index = 0; index < count; ++index) largest = greater(largest, logits[index]);
  double sum = 0;
  for (size_t index = 0; index < count; ++index) logits[index] = sum += std::exp(logits[index] - largest);
  // A NaN, an infinite largest logit or an empty row all fail this.
  return sum >= 1;
}

uint32_t random_category(const RandomStream& stream, uint32_t index, const double* sums, size_t count) {
  // Always below the total, and so a position of weight zero is never the first sum above it.
  const double point = fraction(philox(stream, index).front) * sums[count - 1];
  return static_cast<uint32_t>(std::upper_bound(sums, sums + count - 1, point) - sums);
}

}  // namespace ft::kernels
