#include "kernels/conv/window.h"

#include <algorithm>

#include "base/checked.h"
#include "kernels/common/compact.h"

namespace ft::kernels {
namespace {

// The entries of a phase that come from the input, not from padding.
struct Inside {
  size_t first;
  size_t count;
  ptrdiff_t first_input;
};

FT_COMPACT Inside inside(const Window& window, size_t phase) {
  const auto stride = static_cast<int64_t>(window.stride);
  const int64_t start = static_cast<int64_t>(phase) - window.padding;
  const auto entries_before = [&](int64_t input) {
    const int64_t distance = std::max<int64_t>(input - start, 0);
    return std::min(stride == 1 ? distance : ceil_div(distance, stride), static_cast<int64_t>(phase_length(window)));
  };
  const int64_t first = entries_before(0);
  return {static_cast<size_t>(first), static_cast<size_t>(entries_before(static_cast<int64_t>(window.input)) - first),
          static_cast<ptrdiff_t>(start + first * stride)};
}

}  // namespace

FT_COMPACT void PaddedPlane::fill(void* target, const Plane& source, size_t planes, ptrdiff_t step, size_t width,
                                  uint32_t filler) const {
  const size_t phase_bytes = phase_size() * width;
  const auto plane_bytes = static_cast<ptrdiff_t>(size() * width);
  const auto row_bytes = static_cast<ptrdiff_t>(row_length() * width);
  auto* phase = static_cast<std::byte*>(target);
  for (size_t down = 0; down < phases(y); ++down) {
    const Inside rows = inside(y, down);
    for (size_t across = 0; across < phases(x); ++across, phase += phase_bytes) {
      const Inside columns = inside(x, across);
      if (rows.count * columns.count * width != phase_bytes) {
        copy_bits(4, {phase, plane_bytes, 4}, {reinterpret_cast<std::byte*>(&filler), 0, 0}, planes, phase_bytes / 4);
      }
      if (rows.count == 0 || columns.count == 0) continue;
      Plane to{phase + (rows.first * row_length() + columns.first) * width, row_bytes, static_cast<ptrdiff_t>(width)};
      Plane from{source.data + rows.first_input * source.row_step + columns.first_input * source.column_step,
                 source.row_step * static_cast<ptrdiff_t>(y.stride),
                 source.column_step * static_cast<ptrdiff_t>(x.stride)};
      if (rows.count == 1) {
        copy_bits(width, {to.data, plane_bytes, to.column_step}, {from.data, step, from.column_step}, planes,
                  columns.count);
        continue;
      }
      for (size_t plane = 0; plane < planes; ++plane, to.data += plane_bytes, from.data += step) {
        copy_bits(width, to, from, rows.count, columns.count);
      }
    }
  }
}

FT_COMPACT void PaddedPlane::list_inputs(int32_t* places) const {
  std::fill_n(places, y.input * x.input, static_cast<int32_t>(size()));
  for (size_t phase = 0; phase < phases(y) * phases(x); ++phase) {
    const Inside rows = inside(y, phase / phases(x));
    const Inside columns = inside(x, phase % phases(x));
    for (size_t row = 0; row < rows.count; ++row) {
      int32_t* input = places + (rows.first_input + row * y.stride) * x.input + columns.first_input;
      const size_t first = phase * phase_size() + (rows.first + row) * row_length() + columns.first;
      for (size_t column = 0; column < columns.count; ++column) {
        input[column * x.stride] = static_cast<int32_t>(first + column);
      }
    }
  }
}

FT_COMPACT void PaddedPlane::list_taps(int32_t* offsets, size_t channels) const {
  if (channels == 0) return;
  int32_t* next = offsets;
  for (size_t row = 0; row < y.taps; ++row) {
    for (size_t column = 0; column < x.taps; ++column) {
      const uint64_t down = uint64_t{row} * y.dilation;
      const uint64_t across = uint64_t{column} * x.dilation;
      const uint64_t phase = down % y.stride * phases(x) + across % x.stride;
      *next++ = static_cast<int32_t>(phase * phase_size() + down / y.stride * row_length() + across / x.stride);
    }
  }
  const auto plane = static_cast<int32_t>(size());
  const size_t count = taps();
  for (size_t index = count; index < channels * count; ++index) offsets[index] = offsets[index - count] + plane;
}

void PaddedPlane::list_pixels(int32_t* offsets, size_t images, size_t image_size) const {
  const size_t length = row_length();
  for (size_t image = 0; image < images; ++image) {
    for (size_t row = 0; row < y.output; ++row) {
      const size_t first = image * image_size + row * length;
      for (size_t column = 0; column < x.output; ++column) *offsets++ = static_cast<int32_t>(first + column);
    }
  }
}

}  // namespace ft::kernels
