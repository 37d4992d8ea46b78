#include "kernels/nn/normalization.h"

#include <algorithm>

#include "base/checked.h"
#include "base/parallel.h"
#include "kernels/common/compact.h"
#include "kernels/common/lanes.h"

namespace ft::kernels {
namespace {

using namespace simd;

// Sums move to float64 after this many elements, so that long ones do not drift.
constexpr size_t kSumBlock = 512;

// A value for each element of a run, or one for all of them, so that one loop serves both.
template <class T>
class Coefficients {
 public:
  FT_INLINE Coefficients(const Normalization& job, const void* values, size_t run, T missing) {
    const auto* given = static_cast<const T*>(values);
    const bool is_per_element = given != nullptr && job.channels == 0;
    uniform_ = splat<Vector<T>>(given == nullptr || is_per_element ? missing : given[run % job.channels]);
    values_ = is_per_element ? given : reinterpret_cast<const T*>(&uniform_);
    index_mask_ = is_per_element ? ~size_t{0} : 0;
  }
  Coefficients(const Coefficients&) = delete;
  Coefficients& operator=(const Coefficients&) = delete;

  template <class V>
  FT_INLINE V at(size_t index) const {
    return load<V>(values_ + (index & index_mask_));
  }

 private:
  Vector<T> uniform_;
  const T* values_;
  size_t index_mask_;
};

struct Sums {
  double plain = 0;
  double weighted = 0;
};

template <class V>
struct Terms {
  V value;
  V weight;
};

// Adds up value and value * weight, for the Terms that terms(V{}, index) gives.
template <class T, size_t kUnroll, class Function>
FT_INLINE void add_sums(Sums& sums, size_t count, Function terms) {
  using V = Vector<T>;
  constexpr size_t kStep = kUnroll * kLanes<V>;
  size_t at = 0;
  while (at + kStep <= count) {
    V plain{};
    V weighted{};
    for (const size_t end = std::min(count, at + kSumBlock); at + kStep <= end; at += kStep) {
      // Summing a step apart keeps the chain of dependent additions short.
      const Terms<V> first = terms(V{}, at);
      V step_plain = first.value;
      V step_weighted = first.value * first.weight;
      FT_UNROLL for (size_t part = 1; part < kUnroll; ++part) {
        const Terms<V> next = terms(V{}, at + part * kLanes<V>);
        step_plain += next.value;
        step_weighted = madd(next.value, next.weight, step_weighted);
      }
      plain += step_plain;
      weighted += step_weighted;
    }
    sums.plain += sum_lanes(plain);
    sums.weighted += sum_lanes(weighted);
  }
  for (; at < count; ++at) {
    const Terms<T> last = terms(T{}, at);
    sums.plain += last.value;
    sums.weighted += last.value * last.weight;
  }
}

size_t run_at(const Normalization& job, size_t group, size_t run) {
  return group * job.group_step + run * job.run_step;
}

// The sums of x - shift and of its square.
template <class T>
[[gnu::noinline]] Sums power_sums(const Normalization& job, size_t group, T shift) {
  Sums sums;
  for (size_t run = 0; run < job.runs; ++run) {
    const T* x = static_cast<const T*>(job.x) + run_at(job, group, run) * job.length;
    add_sums<T, sizeof(T) == 4 ? 4 : 1>(sums, job.length, [&]<class V>(V, size_t at) {
      const V value = load<V>(x + at) - shift;
      return Terms<V>{value, value};
    });
  }
  return sums;
}

// For a run whose squares overflow or underflow, which a power of two brings back in range.
FT_COMPACT double rescaled_length(const Normalization& job, size_t run, bool is_huge) {
  const bool is_wide = job.dtype == DType::kFloat64;
  const double scale = !is_wide ? 1 : is_huge ? 0x1p-600 : 0x1p600;
  double squares = 0;
  for (size_t at = run * job.length; at < (run + 1) * job.length; ++at) {
    const double value =
        scale * (is_wide ? static_cast<const double*>(job.x)[at] : static_cast<const float*>(job.x)[at]);
    squares += value * value;
  }
  return std::sqrt(squares) / scale;
}

struct Statistics {
  double mean = 0;
  double variance = 0;
  double factor = 0;
  // How much one element moves the mean and the variance.
  double share_of_mean = 0;
  double share_of_variance = 0;
};

template <class T>
FT_COMPACT Statistics statistics_of(const Normalization& job, size_t group) {
  Statistics found;
  if (job.mean != nullptr) {
    found.mean = static_cast<const T*>(job.mean)[group];
    found.variance = static_cast<const T*>(job.variance)[group];
  } else {
    Sums sums = power_sums<T>(job, group, 0);
    if (job.divisor == NormDivisor::kLength) {
      double length = std::sqrt(sums.weighted);
      constexpr double kLeast = sizeof(T) == sizeof(float) ? 0x1p-45 : 0x1p-450;
      if (std::isinf(length) || greater(length, job.eps) < kLeast) length = rescaled_length(job, group, length > 1);
      found.factor = 1 / greater(length, job.eps);
      found.share_of_variance = length < job.eps ? 0 : 1;
      return found;
    }
    const double share = 1 / static_cast<double>(job.runs * job.length);
    found.share_of_variance = share;
    found.variance = sums.weighted * share;
    if (job.divisor == NormDivisor::kDeviation) {
      found.share_of_mean = share;
      double excess = sums.plain * share;
      // The variance is a difference, which loses bits if the mean is large: then count from the mean.
      if (2 * excess * excess >= found.variance || std::isinf(found.variance)) {
        found.mean = static_cast<T>(excess);
        sums = power_sums<T>(job, group, static_cast<T>(excess));
        excess = sums.plain * share;
      }
      found.mean += excess;
      found.variance = greater(sums.weighted * share - excess * excess, 0.0);
    }
  }
  found.factor = 1 / std::sqrt(found.variance + job.eps);
  return found;
}

template <class T>
void normalize_group(const Normalization& job, size_t group, const void* biases, T* result, T* moments) {
  const Statistics statistics = statistics_of<T>(job, group);
  const auto mean = static_cast<T>(statistics.mean);
  const auto factor = static_cast<T>(statistics.factor);
  if (moments != nullptr) {
    moments[group] = mean;
    moments[job.groups + group] = static_cast<T>(statistics.variance);
  }
  for (size_t index = 0; index < job.runs; ++index) {
    const size_t run = run_at(job, group, index);
    const T* x = static_cast<const T*>(job.x) + run * job.length;
    T* out = result + run * job.length;
    const Coefficients<T> weight(job, job.weight, run, 1);
    const Coefficients<T> bias(job, biases, run, -0.0);
    for_lanes<T>(job.length, [&]<class V>(V, size_t at) {
      store(out + at, madd((load<V>(x + at) - mean) * factor, weight.template at<V>(at), bias.template at<V>(at)));
    });
  }
}

// The sums of g * weight and of g * weight * normalised x over a group. On the way it adds to the
// gradients of the weight and the bias.
template <class T>
Sums gradient_sums(const Normalization& job, const NormalizationGradients& gradients, size_t group, T mean, T factor) {
  Sums total;
  for (size_t index = 0; index < job.runs; ++index) {
    const size_t run = run_at(job, group, index);
    const T* x = static_cast<const T*>(job.x) + run * job.length;
    const T* g = static_cast<const T*>(gradients.of_out) + run * job.length;
    const size_t slot = job.channels == 0 ? group / gradients.groups_per_task * job.length : run;
    T* of_weight = static_cast<T*>(gradients.of_weight) + slot;
    T* of_bias = static_cast<T*>(gradients.of_bias) + slot;
    const Coefficients<T> weight(job, job.weight, run, 1);
    const bool is_per_element = job.channels == 0;
    Sums sums;
    add_sums<T, 1>(sums, job.length, [&]<class V>(V, size_t at) {
      const Terms<V> terms{load<V>(g + at), (load<V>(x + at) - mean) * factor};
      if (!is_per_element) return terms;
      store(of_bias + at, load<V>(of_bias + at) + terms.value);
      store(of_weight + at, madd(terms.value, terms.weight, load<V>(of_weight + at)));
      return Terms<V>{terms.value * weight.template at<V>(at), terms.weight};
    });
    if (is_per_element) return sums;
    *of_bias = static_cast<T>(sums.plain);
    *of_weight = static_cast<T>(sums.weighted);
    total.plain += sums.plain * weight.template at<T>(0);
    total.weighted += sums.weighted * weight.template at<T>(0);
  }
  return total;
}

template <class T>
void differentiate_group(const Normalization& job, const NormalizationGradients& gradients, size_t group) {
  const Statistics statistics = statistics_of<T>(job, group);
  const auto mean = static_cast<T>(statistics.mean);
  const auto factor = static_cast<T>(statistics.factor);
  const Sums sums = gradient_sums(job, gradients, group, mean, factor);
  // A sum that is not finite must not reach x through statistics that do not depend on x.
  const auto part = [](double sum, double share) { return static_cast<T>(share == 0 ? 0 : sum * share); };
  const T through_mean = part(sums.plain, statistics.share_of_mean);
  const T through_variance = part(sums.weighted * statistics.factor, statistics.share_of_variance);
  for (size_t index = 0; index < job.runs; ++index) {
    const size_t run = run_at(job, group, index);
    const T* x = static_cast<const T*>(job.x) + run * job.length;
    const T* g = static_cast<const T*>(gradients.of_out) + run * job.length;
    T* of_x = static_cast<T*>(gradients.of_x) + run * job.length;
    const Coefficients<T> weight(job, job.weight, run, 1);
    for_lanes<T>(job.length, [&]<class V>(V, size_t at) {
      const V direct = load<V>(g + at) * weight.template at<V>(at) - through_mean;
      store(of_x + at, (direct - (load<V>(x + at) - mean) * through_variance) * factor);
    });
  }
}

}  // namespace

void normalize(const Normalization& job, const void* bias, void* out, void* moments) {
  parallel_ranges(job.groups, 4 * std::min(job.runs * job.length, kWorkPerTask), [&](size_t first, size_t last) {
    with_float_type(job.dtype, [&]<class T>(T) {
      for (size_t group = first; group < last; ++group)
        normalize_group(job, group, bias, static_cast<T*>(out), static_cast<T*>(moments));
    });
  });
}

void normalize_backward(const Normalization& job, const NormalizationGradients& gradients) {
  parallel_for(ceil_div(job.groups, gradients.groups_per_task), [&](size_t task) {
    const size_t first = task * gradients.groups_per_task;
    const size_t last = std::min(job.groups, first + gradients.groups_per_task);
    with_float_type(job.dtype, [&]<class T>(T) {
      for (size_t group = first; group < last; ++group) differentiate_group<T>(job, gradients, group);
    });
  });
}

}  // namespace ft::kernels
