#include "kernels/fft/stockham.h"

#include <algorithm>

#include "kernels/common/lanes.h"

namespace ft::kernels {
namespace {

using namespace simd;

// A butterfly's cost for each point grows with its radix. Past this, a convolution of twice the length is cheaper.
constexpr size_t kLargestRadix = 61;

// Odd factors go first. The middle frequency then meets no twiddle, and stays exactly real for a real signal.
size_t next_radix(size_t length) {
  for (size_t radix = 3; radix <= kLargestRadix; radix += 2) {
    if (length % radix == 0) return radix;
  }
  return length % 4 == 0 ? 4 : 2;
}

template <class V>
struct Complex {
  V real;
  V imaginary;

  FT_INLINE Complex operator+(Complex other) const { return {real + other.real, imaginary + other.imaginary}; }
  FT_INLINE Complex operator-(Complex other) const { return {real - other.real, imaginary - other.imaginary}; }
  FT_INLINE Complex plus_i_times(Complex other) const { return {real - other.imaginary, imaginary + other.real}; }
  FT_INLINE Complex minus_i_times(Complex other) const { return {real + other.imaginary, imaginary - other.real}; }
  FT_INLINE Complex plus_scaled(Complex other, V factor) const {
    return {madd(other.real, factor, real), madd(other.imaginary, factor, imaginary)};
  }
};

// From [radix, parts, run] to [parts, radix, run].
struct Pass {
  SplitComplex roots;
  SplitComplex source;
  SplitComplex target;
  size_t radix;
  size_t parts;
  size_t run;
  size_t done;  // The product of the earlier passes' radices.
};

template <class V>
FT_INLINE Complex<V> root_at(const SplitComplex& roots, size_t index) {
  using T = Lane<V>;
  return {splat<V>(load<T>(roots.real + index * sizeof(T))), splat<V>(load<T>(roots.imaginary + index * sizeof(T)))};
}

// Opposite inputs share their cosines and sines, and so do opposite outputs.
template <class V>
FT_INLINE void odd_butterfly(Complex<V>* y, Complex<V>* x, size_t radix, const SplitComplex& roots, size_t root_step) {
  y[0] = x[0];
  for (size_t k = 1; 2 * k < radix; ++k) {
    const Complex<V> sum = x[k] + x[radix - k];
    x[radix - k] = x[k] - x[radix - k];
    x[k] = sum;
    y[0] = y[0] + sum;
  }
  for (size_t j = 1; 2 * j < radix; ++j) {
    Complex<V> even = x[0];
    Complex<V> odd{};
    for (size_t k = 1, turn = j; 2 * k < radix; ++k, turn += turn + j < radix ? j : j - radix) {
      const Complex<V> root = root_at<V>(roots, turn * root_step);
      even = even.plus_scaled(x[k], root.real);
      odd = odd.plus_scaled(x[radix - k], root.imaginary);
    }
    y[j] = even.plus_i_times(odd);
    y[radix - j] = even.minus_i_times(odd);
  }
}

// Vectors lie along the run. One that is longer than the run spills into what the next store overwrites.
template <class T, bool kIsRadix4>
[[gnu::noinline]] void run_pass(const Pass pass) {
  using V = Vector<T>;
  const size_t radix = kIsRadix4 ? 4 : pass.radix;
  const size_t run = pass.run * sizeof(T);
  const size_t last = std::max(run, sizeof(V)) - sizeof(V);
  for (size_t part = 0; part < pass.parts; ++part) {
    for (size_t next = 0; next < run; next += sizeof(V)) {
      const size_t within = std::min(next, last);
      const auto input = [&](size_t k) __attribute__((always_inline)) {
        const size_t at = (k * pass.parts + part) * run + within;
        return Complex<V>{load<V>(pass.source.real + at), load<V>(pass.source.imaginary + at)};
      };
      const auto output = [&](size_t j, Complex<V> y) __attribute__((always_inline)) {
        if (j != 0 && part != 0) {
          const Complex<V> w = root_at<V>(pass.roots, j * part * pass.done);
          y = {y.real * w.real - y.imaginary * w.imaginary, madd(y.real, w.imaginary, y.imaginary * w.real)};
        }
        const size_t at = (part * radix + j) * run + within;
        store(pass.target.real + at, y.real);
        store(pass.target.imaginary + at, y.imaginary);
      };
      if constexpr (kIsRadix4) {
        const Complex<V> x[] = {input(0), input(1), input(2), input(3)};
        output(0, (x[0] + x[2]) + (x[1] + x[3]));
        output(1, (x[0] - x[2]).minus_i_times(x[1] - x[3]));
        output(2, (x[0] + x[2]) - (x[1] + x[3]));
        output(3, (x[0] - x[2]).plus_i_times(x[1] - x[3]));
      } else {
        Complex<V> x[kLargestRadix];
        Complex<V> y[kLargestRadix];
        for (size_t k = 0; k < radix; ++k) x[k] = input(k);
        if (radix == 2) {
          y[0] = x[0] + x[1];
          y[1] = x[0] - x[1];
        } else {
          odd_butterfly(y, x, radix, pass.roots, pass.parts * pass.done);
        }
        for (size_t j = 0; j < radix; ++j) output(j, y[j]);
      }
    }
  }
}

}  // namespace

bool suits_stockham(size_t length) {
  while (length > 1 && length % next_radix(length) == 0) length /= next_radix(length);
  return length == 1;
}

SplitComplex stockham(DType dtype, size_t length, size_t columns, const SplitComplex& roots, SplitComplex values,
                      SplitComplex& spare) {
  for (size_t done = 1; done < length;) {
    const size_t radix = next_radix(length / done);
    const Pass pass{roots, values, spare, radix, length / done / radix, done * columns, done};
    with_float_type(dtype, [&]<class T>(T) { radix == 4 ? run_pass<T, true>(pass) : run_pass<T, false>(pass); });
    std::swap(values, spare);
    done *= radix;
  }
  return values;
}

}  // namespace ft::kernels
