#include "kernels/fft/passes.h"

#include "kernels/fft/rotation.h"

namespace ft::kernels {
namespace {

using namespace simd;

// An odd radix that is known only when the pass runs.
constexpr size_t kAnyRadix = 0;

// Calls body(k) for k from `first` to before `last`, unrolled if the radix is a constant.
template <size_t kRadix, class Body>
FT_INLINE void for_each_leg(size_t first, size_t last, Body body) {
  if constexpr (kRadix == kAnyRadix) {
    for (size_t k = first; k < last; ++k) body(k);
  } else {
    FT_UNROLL
    for (size_t k = first; k < last; ++k) body(k);
  }
}

// Opposite inputs share their cosines and sines, and so do opposite outputs.
template <size_t kRadix, class Output>
FT_INLINE void odd_butterfly(f64x2* x, size_t radix, const f64x2* cosines, const f64x2* sines, Output output) {
  const size_t end = radix / 2 + 1;
  f64x2 total = x[0];
  for_each_leg<kRadix>(1, end, [&](size_t k) __attribute__((always_inline)) {
    const f64x2 sum = x[k] + x[radix - k];
    x[radix - k] = swap_parts(x[k] - x[radix - k]);
    x[k] = sum;
    total += sum;
  });
  output(0, total);
  for_each_leg<kRadix>(1, end, [&](size_t j) __attribute__((always_inline)) {
    f64x2 even = madd(x[1], cosines[j], x[0]);
    f64x2 odd = x[radix - 1] * sines[j];
    size_t turn = j;
    for_each_leg<kRadix>(2, end, [&](size_t k) __attribute__((always_inline)) {
      turn += turn + j < radix ? j : j - radix;
      even = madd(x[k], cosines[turn], even);
      odd = madd(x[radix - k], sines[turn], odd);
    });
    output(j, even + odd);
    output(radix - j, even - odd);
  });
}

template <size_t kRadix>
[[gnu::noinline]] void run_pass(const FourierPass& pass) {
  constexpr size_t kMost = kRadix == kAnyRadix ? kLargestRadix : kRadix;
  auto [source, target, roots, root_step, radix, parts, run, direction] = pass;
  if constexpr (kRadix != kAnyRadix) radix = kRadix;
  const size_t legs = radix;
  const f64x2 signs = signs_of(direction);
  const size_t leg_step = parts * run;
  f64x2 cosines[kMost];
  f64x2 sines[kMost];
  for_each_leg<kRadix>(1, legs, [&](size_t k) __attribute__((always_inline)) {
    const Point& root = roots[k * parts * root_step];
    cosines[k] = splat<f64x2>(root.real);
    sines[k] = splat<f64x2>(root.imaginary) * signs;
  });
  for (size_t step = 0; step != parts * root_step; step += root_step, target += (legs - 1) * run) {
    Rotation twiddles[kMost];
    for_each_leg<kRadix>(1, legs,
                         [&](size_t j) __attribute__((always_inline)) { twiddles[j] = {roots[j * step], signs}; });
    const Point* const end = source + run;
    do {
      f64x2 x[kMost];
      for_each_leg<kRadix>(0, legs,
                           [&](size_t k) __attribute__((always_inline)) { x[k] = load_point(source + k * leg_step); });
      f64x2 y[kMost];
      if constexpr (kRadix == 2) {
        y[0] = x[0] + x[1];
        y[1] = x[0] - x[1];
      } else if constexpr (kRadix == 4) {
        const f64x2 turned = swap_parts(x[1] - x[3]) * signs;
        y[0] = (x[0] + x[2]) + (x[1] + x[3]);
        y[1] = (x[0] - x[2]) + turned;
        y[2] = (x[0] + x[2]) - (x[1] + x[3]);
        y[3] = (x[0] - x[2]) - turned;
      } else {
        odd_butterfly<kRadix>(x, legs, cosines, sines,
                              [&](size_t j, f64x2 value) __attribute__((always_inline)) { y[j] = value; });
      }
      // The first part's twiddles are 1, and the last pass has no other.
      if (step != 0) {
        for_each_leg<kRadix>(1, legs, [&](size_t j) __attribute__((always_inline)) { y[j] = twiddles[j](y[j]); });
      }
      for_each_leg<kRadix>(0, legs, [&](size_t j) __attribute__((always_inline)) { store(target + j * run, y[j]); });
      target = opaque(target + 1);
      source = opaque(source + 1);
    } while (source != end);
  }
}

}  // namespace

void fourier_pass(const FourierPass& pass) {
  switch (pass.radix) {
    case 2: return run_pass<2>(pass);
    case 3: return run_pass<3>(pass);
    case 4: return run_pass<4>(pass);
    case 5: return run_pass<5>(pass);
    case 7: return run_pass<7>(pass);
    default: return run_pass<kAnyRadix>(pass);
  }
}

}  // namespace ft::kernels
