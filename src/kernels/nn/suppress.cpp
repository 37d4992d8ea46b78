#include "kernels/nn/suppress.h"

#include "kernels/common/lanes.h"

namespace ft::kernels {
namespace {

using namespace simd;

// `kept` has an array for each coordinate and one for the areas, so that a box meets several at a time.
template <class T>
void suppress_as(const Suppression& job, T* kept, uint8_t* is_kept) {
  using V = Vector<T>;
  const size_t stride = job.limit + 4;
  const V threshold = splat<V>(static_cast<T>(job.threshold));
  // A ratio that equals a threshold which was rounded up is above the true one.
  const bool includes_equal = threshold[0] > job.threshold;
  size_t count = 0;
  for (size_t index = 0; index < job.count; ++index) {
    if (job.groups != nullptr && index != 0 && job.groups[index] != job.groups[index - 1]) count = 0;
    V box[5];
    FT_UNROLL for (size_t i = 0; i < 4; ++i) box[i] = splat<V>(static_cast<const T*>(job.boxes)[4 * index + i]);
    box[4] = (box[2] - box[0]) * (box[3] - box[1]);
    bool stays = count < job.limit;
    for (size_t at = 0; stays && at < count; at += kLanes<V>) {
      const auto other = [&](size_t i) { return load<V>(kept + i * stride + at); };
      const auto overlap = [&](size_t i) {
        return greater(V{}, lesser(other(i + 2), box[i + 2]) - greater(other(i), box[i]));
      };
      const V shared = overlap(0) * overlap(1);
      const V ratio = shared / (other(4) + box[4] - shared);
      stays = !any(includes_equal ? ratio >= threshold : ratio > threshold);
    }
    is_kept[index] = stays ? 1 : 0;
    if (!stays) continue;
    // The copies past the end fill the last vector, and do no harm.
    FT_UNROLL for (size_t i = 0; i < 5; ++i) store(kept + i * stride + count, box[i]);
    ++count;
  }
}

}  // namespace

void suppress(const Suppression& job, void* workspace, uint8_t* is_kept) {
  with_float_type(job.dtype, [&]<class T>(T) { suppress_as(job, static_cast<T*>(workspace), is_kept); });
}

}  // namespace ft::kernels
