// The interpolation points are 0, ±1/√2, ±√2 and infinity, whose rounding error is a fraction of that
// of the usual 0, ±1, ±2. Vectors run across channels, so that each of a tile's 36 positions is a
// matrix product: tiles x channels times channels x outputs.
#include "kernels/conv/winograd.h"

#include <algorithm>
#include <array>
#include <numbers>

#include "base/checked.h"
#include "base/simd.h"
#include "kernels/gemm/tile.h"

namespace ft::kernels {
namespace {

using namespace simd;

constexpr size_t kPositions = 36;
// A band of tile rows holds about this many tiles: enough to repay transforming the weights, and few
// enough that the transformed input stays in the second-level cache.
constexpr size_t kBandTiles = 56;
constexpr size_t kBlockChannels = 64;
constexpr size_t kBlockOutputs = 16;
// Added to the distance between positions, so that they fall in different cache sets.
constexpr size_t kSkew = 16;
constexpr size_t kWeightStride = kBlockChannels * kBlockOutputs + kSkew;

constexpr float kNear = std::numbers::sqrt2_v<float> / 2;
constexpr float kFar = std::numbers::sqrt2_v<float>;

using Six = std::array<f32x4, 6>;

// This also divides by each point's Lagrange denominator, which keeps the weights' transform cheap.
FT_INLINE Six transform_input(const Six& d) {
  const f32x4 near_even = madd(d[2], constant<-2.0F>(), d[4]) * constant<-2.0F / 3>();
  const f32x4 near_odd = madd(d[1], constant<-2.0F>(), d[3]) * constant<-2.0F / 3 * kNear>();
  const f32x4 far_even = madd(d[2], constant<-0.5F>(), d[4]) * constant<1.0F / 6>();
  const f32x4 far_odd = madd(d[1], constant<-0.5F>(), d[3]) * constant<kFar / 6>();
  return {madd(d[2], constant<-2.5F>(), d[0] + d[4]),
          near_even + near_odd,
          near_even - near_odd,
          far_even + far_odd,
          far_even - far_odd,
          madd(d[3], constant<-2.5F>(), d[1] + d[5])};
}

struct WeightTransform {
  f32x4 half = constant<0.5F>();
  f32x4 near = constant<kNear>();

  FT_INLINE Six operator()(f32x4 first, f32x4 middle, f32x4 last) const {
    const f32x4 near_even = madd(last, half, first);
    const f32x4 near_odd = middle * near;
    const f32x4 far_even = first + (last + last);
    const f32x4 far_odd = near_odd + near_odd;
    return {first, near_even + near_odd, near_even - near_odd, far_even + far_odd, far_even - far_odd, last};
  }
};

FT_INLINE std::array<f32x4, 4> transform_output(const float* sums, size_t stride) {
  const auto m = [&](size_t index) { return load<f32x4>(sums + index * stride); };
  const f32x4 near_even = m(1) + m(2);
  const f32x4 near_odd = (m(1) - m(2)) * constant<kNear>();
  const f32x4 far_even = m(3) + m(4);
  const f32x4 far_odd = (m(3) - m(4)) * constant<kFar>();
  const f32x4 half = constant<0.5F>();
  return {m(0) + near_even + far_even, near_odd + far_odd, madd(near_even, half, far_even + far_even),
          madd(near_odd, half, far_odd + far_odd + m(5))};
}

// Four pixels of a row from `column` on, with zeros outside the row.
FT_INLINE f32x4 load_pixels(const float* row, ptrdiff_t column, size_t width) {
  const auto pixel = [&](ptrdiff_t at) { return static_cast<size_t>(at) < width ? row[at] : 0; };
  return f32x4{pixel(column), pixel(column + 1), pixel(column + 2), pixel(column + 3)};
}

class Band {
 public:
  explicit Band(const Winograd& job)
      : job_(job),
        across_(ceil_div<size_t>(job.x.output, 4)),
        down_(ceil_div<size_t>(job.y.output, 4)),
        count_(ceil_div(down_, std::max<size_t>(kBandTiles / across_, 1))),
        depth_(round_up<size_t>(job.channels, 4)),
        most_tiles_(ceil_div(down_, count_) * across_) {}

  Winograd::Sizes sizes() const {
    const uint64_t tiles = most_tiles_;
    return {job_.images * count_, depth_ / 4, ceil_div(job_.outputs, kBlockOutputs),
            kPositions * (tiles * depth_ + kSkew),
            kPositions * (tiles * kBlockOutputs + kSkew + kWeightStride) + 4 * (16 * tiles + 4) +
                24 * (4 * uint64_t{across_} + 4)};
  }

  // The taller bands of an image come first, so that threads which take them in turn end together.
  void select(size_t index, float* loaded, float* scratch) {
    const size_t band = index % count_;
    const size_t taller = down_ % count_;
    image_ = index / count_;
    first_row_ = down_ / count_ * band + std::min(band, taller);
    rows_ = down_ / count_ + (band < taller ? 1 : 0);
    inputs_ = loaded;
    sums_ = scratch;
    weights_ = sums_ + kPositions * sum_stride();
    pixels_ = weights_ + kPositions * kWeightStride;
    lines_ = pixels_ + 4 * pixel_stride();
  }

  void load(size_t first_channel, size_t last_channel) const {
    for (size_t channel = first_channel; channel < last_channel; channel += 4) {
      // Where the next tile goes among the strips.
      size_t strip = 0;
      size_t strip_rows = next_strip_rows(tiles());
      for (size_t tile = 0; tile < tiles(); ++tile) {
        if (tile % across_ == 0) interleave(channel, first_row_ + tile / across_);
        if (tile == strip + strip_rows) {
          strip = tile;
          strip_rows = next_strip_rows(tiles() - tile);
        }
        transform_tile(inputs_ + strip * depth_ + channel * strip_rows + (tile - strip) * 4,
                       lines_ + tile % across_ * 4 * 24);
      }
    }
  }

  void convolve(size_t first_output) const {
    const size_t outputs = std::min(kBlockOutputs, job_.outputs - first_output);
    for (size_t channel = 0; channel < job_.channels; channel += kBlockChannels) {
      const size_t depth = std::min(kBlockChannels, job_.channels - channel);
      for (size_t done = 0; done < outputs; done += 8) {
        transform_weights(weights_ + done * depth,
                          job_.panels + ((first_output + done) * job_.channels + channel * 8) * 9, depth);
      }
      StripProduct<float> product{
          0, round_up<size_t>(outputs, 8), depth, nullptr, nullptr, 8 * depth, nullptr, kBlockOutputs, channel > 0};
      for (size_t position = 0; position < kPositions; ++position) {
        product.panels = weights_ + position * kWeightStride;
        for (size_t tile = 0; tile < tiles(); tile += product.rows) {
          product.rows = next_strip_rows(tiles() - tile);
          product.strip = inputs_ + position * input_stride() + tile * depth_ + channel * product.rows;
          product.c = sums_ + position * sum_stride() + tile * kBlockOutputs;
          multiply_strip(product);
        }
      }
    }
    for (size_t done = 0; done < outputs; done += 4)
      write_outputs(sums_ + done, first_output + done, std::min<size_t>(4, outputs - done));
  }

 private:
  size_t tiles() const { return rows_ * across_; }
  size_t input_stride() const { return most_tiles_ * depth_ + kSkew; }
  size_t sum_stride() const { return most_tiles_ * kBlockOutputs + kSkew; }
  size_t pixel_stride() const { return 16 * most_tiles_ + 4; }

  // Transforms the six input rows of a row of tiles downward, into lines_ as [column][position][4 channels].
  void interleave(size_t first_channel, size_t tile_row) const {
    const size_t width = job_.x.input;
    const size_t plane = job_.y.input * width;
    const size_t columns = 4 * across_ + 4;
    const auto top = static_cast<ptrdiff_t>(static_cast<int64_t>(4 * tile_row) - job_.y.padding);
    const float* image = job_.input + image_ * job_.channels * plane;
    const float* const end = job_.input + job_.images * job_.channels * plane;
    for (size_t column = 0; column < columns; column += 4) {
      const auto left = static_cast<ptrdiff_t>(static_cast<int64_t>(column) - job_.x.padding);
      const i32x4 lanes = static_cast<int32_t>(left) + i32x4{0, 1, 2, 3};
      const i32x4 is_inside = (lanes >= 0) & (lanes < static_cast<int32_t>(width));
      f32x4 block[6][4];
      for (size_t lane = 0; lane < 4; ++lane) {
        const float* source = image + std::min(first_channel + lane, job_.channels - 1) * plane;
        Six rows;
        FT_UNROLL for (ptrdiff_t i = 0; i < 6; ++i) {
          const float* row = source + (top + i) * static_cast<ptrdiff_t>(width);
          if (static_cast<size_t>(top + i) >= job_.y.input) {
            rows[i] = f32x4{};
          } else if (row + left >= job_.input && row + left + 4 <= end) [[likely]] {
            rows[i] = std::bit_cast<f32x4>(simd::load<i32x4>(row + left) & is_inside);
          } else {
            rows[i] = load_pixels(row, left, width);
          }
        }
        const Six transformed = transform_input(rows);
        FT_UNROLL for (size_t i = 0; i < 6; ++i) block[i][lane] = transformed[i];
      }
      for (size_t i = 0; i < 6; ++i) {
        f32x4 square[4] = {block[i][0], block[i][1], block[i][2], block[i][3]};
        transpose(square[0], square[1], square[2], square[3]);
        FT_UNROLL for (size_t j = 0; j < 4; ++j) store(lines_ + (column + j) * 24 + i * 4, square[j]);
      }
    }
  }

  FT_INLINE void transform_tile(float* target, const float* lines) const {
    const size_t stride = input_stride();
    for (size_t i = 0; i < 6; ++i, lines += 4) {
      Six row;
      FT_UNROLL for (size_t j = 0; j < 6; ++j) row[j] = simd::load<f32x4>(lines + j * 24);
      row = transform_input(row);
      FT_UNROLL for (size_t j = 0; j < 6; ++j, target += stride) store(target, row[j]);
    }
  }

  static void transform_weights(float* target, const float* panel, size_t channels) {
    const WeightTransform transform;
    for (size_t vector = 0; vector < 2 * channels; ++vector, target += 4) {
      const float* taps = panel + vector / 2 * 72 + vector % 2 * 4;
      const auto tap = [&](size_t index) { return simd::load<f32x4>(taps + 8 * index); };
      const Six columns[3] = {transform(tap(0), tap(3), tap(6)), transform(tap(1), tap(4), tap(7)),
                              transform(tap(2), tap(5), tap(8))};
      FT_UNROLL for (size_t i = 0; i < 6; ++i) {
        const Six row = transform(columns[0][i], columns[1][i], columns[2][i]);
        FT_UNROLL for (size_t j = 0; j < 6; ++j) store(target + (6 * i + j) * kWeightStride, row[j]);
      }
    }
  }

  // Tiles go right to left, so one that runs past the end of a row lands where a later one overwrites it.
  void write_outputs(const float* sums, size_t first_output, size_t count) const {
    const size_t width = job_.x.output;
    const size_t stride = sum_stride();
    const size_t plane_stride = pixel_stride();
    for (size_t row = 0; row < rows_; ++row) {
      for (size_t column = across_; column-- != 0;) {
        const float* tile = sums + (row * across_ + column) * kBlockOutputs;
        float halfway[4][6][4];
        for (size_t j = 0; j < 6; ++j, tile += stride) {
          const auto down = transform_output(tile, 6 * stride);
          FT_UNROLL for (size_t i = 0; i < 4; ++i) store(halfway[i][j], down[i]);
        }
        float* target = pixels_ + 4 * (row * width + column);
        for (size_t i = 0; i < 4; ++i, target += width) {
          auto square = transform_output(halfway[i][0], 4);
          transpose(square[0], square[1], square[2], square[3]);
          FT_UNROLL for (size_t lane = 0; lane < 4; ++lane) store(target + lane * plane_stride, square[lane]);
        }
      }
    }
    const size_t top = 4 * first_row_;
    const size_t height = std::min(4 * rows_, job_.y.output - top);
    for (size_t lane = 0; lane < count; ++lane) {
      const size_t output = first_output + lane;
      const size_t offset = ((image_ * job_.outputs + output) * job_.y.output + top) * width;
      job_.epilogue.apply(job_.result, pixels_ + lane * plane_stride, output, 0, offset, height * width);
    }
  }

  const Winograd& job_;
  size_t across_;  // Tiles in a row.
  size_t down_;
  size_t count_;
  size_t depth_;
  size_t most_tiles_;

  size_t image_ = 0;
  size_t first_row_ = 0;
  size_t rows_ = 0;

  float* inputs_ = nullptr;   // [position][strips of tiles].
  float* sums_ = nullptr;     // [position][tile][output].
  float* weights_ = nullptr;  // [position][panels].
  float* pixels_ = nullptr;   // [4 outputs][the band's pixels].
  float* lines_ = nullptr;
};

bool fits(const Window& window) {
  return window.taps == 3 && window.stride == 1 && window.dilation == 1 && window.padding <= 2;
}

}  // namespace

bool Winograd::is_worthwhile() const {
  if (!fits(y) || !fits(x) || channels < 8 || outputs < 8) return false;
  // In multiply-adds for each pair of a channel and an output, with the transforms counted in.
  const auto tiles = static_cast<double>(ceil_div<size_t>(y.output, 4) * ceil_div<size_t>(x.output, 4));
  const double per_tile = 40 + 300 / static_cast<double>(channels) + 400 / static_cast<double>(outputs);
  return tiles * per_tile + 80 < 9 * static_cast<double>(y.output * x.output);
}

Winograd::Sizes Winograd::sizes() const { return Band(*this).sizes(); }

void Winograd::run(size_t band, size_t first_step, size_t last_step, float* loaded, float* scratch) const {
  Band rows(*this);
  rows.select(band, loaded, scratch);
  const size_t quads = ceil_div<size_t>(channels, 4);
  rows.load(4 * first_step, 4 * std::min(last_step, quads));
  for (size_t step = std::max(first_step, quads); step < last_step; ++step)
    rows.convolve((step - quads) * kBlockOutputs);
}

}  // namespace ft::kernels
