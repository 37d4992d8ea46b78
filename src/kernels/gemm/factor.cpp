#include "kernels/gemm/factor.h"

#include <algorithm>

#include "base/simd.h"

namespace ft::kernels {
namespace {

using namespace simd;

// Only bits move here, so T is an unsigned integer of the element's width.
template <class T>
using Quad = Vector<T, 4>;

// For four or more rows that lie side by side, as the patches of neighbouring pixels do. Others are left unpacked.
[[gnu::noinline]] bool pack_neighbours(uint32_t* strip, const uint32_t* data, Spacing lines, Spacing depth,
                                       Block block) {
  for (size_t row = block.line + 1; row < block.line + block.lines; ++row) {
    if (lines[row] != lines[row - 1] + 1) return false;
  }
  const size_t end = block.k + block.depth;
  for (size_t next = 0; next < block.lines; next += 4) {
    // The last four may overlap those before them.
    const size_t row = std::min(next, block.lines - 4);
    const uint32_t* line = data + lines[block.line + row];
    uint32_t* target = strip + row * kChunk;
    size_t k = block.k;
    for (; k + kChunk <= end; k += kChunk, target += block.lines * kChunk) {
      u32x4 square[4];
      FT_UNROLL for (size_t i = 0; i < 4; ++i) square[i] = load<u32x4>(line + depth[k + i]);
      transpose(square[0], square[1], square[2], square[3]);
      FT_UNROLL for (size_t i = 0; i < 4; ++i) store(target + i * kChunk, square[i]);
    }
    for (; k < end; ++k, ++target) {
      FT_UNROLL for (size_t i = 0; i < 4; ++i) target[i * kChunk] = (line + depth[k])[i];
    }
  }
  return true;
}

template <class T>
void pack_strip_of(T* strip, const T* data, Spacing lines, Spacing depth, Block block) {
  if constexpr (sizeof(T) == 4) {
    const bool is_strided = depth.table != nullptr || depth.stride != 1;
    if (is_strided && block.lines >= 4 && pack_neighbours(strip, data, lines, depth, block)) return;
  }
  const size_t whole = block.depth - block.depth % kChunk;
  const size_t step = block.lines * kChunk;
  for (size_t row = 0; row < block.lines; ++row) {
    const T* line = data + lines[block.line + row];
    T* target = strip + row * kChunk;
    if (depth.table != nullptr) {
      const int32_t* at = depth.table + block.k;
      for (const int32_t* end = at + whole; at != end; at += kChunk, target += step) {
        store(target, Quad<T>{line[at[0]], line[at[1]], line[at[2]], line[at[3]]});
      }
    } else if (const T* source = line + depth[block.k]; depth.stride == 1) {
      for (const T* end = source + whole; source != end; source += kChunk, target += step)
        store(target, load<Quad<T>>(source));
    } else {
      const ptrdiff_t stride = depth.stride;
      for (size_t k = 0; k < whole; k += kChunk, source += 4 * stride, target += step) {
        store(target, Quad<T>{source[0], source[stride], source[2 * stride], source[3 * stride]});
      }
    }
    for (size_t k = whole; k < block.depth; ++k) target[k - whole] = line[depth[block.k + k]];
  }
}

// Fills four columns of a panel, of which the first `count` exist.
template <class T, size_t kWidth>
void pack_quad(T* target, const T* data, Spacing lines, Spacing depth, Block block, size_t count) {
  const T* line[4];
  FT_UNROLL for (size_t i = 0; i < 4; ++i) line[i] = data + lines[block.line + std::min(i, count - 1)];
  size_t k = block.k;
  const size_t end = k + block.depth;
  if (count == 4 && line[1] == line[0] + 1 && line[2] == line[0] + 2 && line[3] == line[0] + 3) {
    for (; k < end; ++k, target += kWidth) store(target, load<Quad<T>>(line[0] + depth[k]));
    return;
  }
  const auto exists = Quad<T>{0, 1, 2, 3} < static_cast<T>(count);
  if (depth.table == nullptr && depth.stride == 1) {
    for (; k + 4 <= end; k += 4, target += 4 * kWidth) {
      Quad<T> square[4];
      FT_UNROLL for (size_t i = 0; i < 4; ++i) square[i] = load<Quad<T>>(line[i] + k);
      transpose(square[0], square[1], square[2], square[3]);
      FT_UNROLL for (size_t i = 0; i < 4; ++i) store(target + i * kWidth, square[i] & exists);
    }
  }
  for (; k < end; ++k, target += kWidth) {
    const ptrdiff_t at = depth[k];
    store(target, Quad<T>{line[0][at], line[1][at], line[2][at], line[3][at]} & exists);
  }
}

template <class T, size_t kWidth>
void pack_panels_of(T* panels, const T* data, Spacing lines, Spacing depth, Block block) {
  size_t done = 0;
  if (lines.table == nullptr && lines.stride == 1) {
    // Four rows at a time across all panels: whole cache lines are read, and whole ones written.
    done = block.lines - block.lines % kWidth;
    for (size_t k = 0; k < block.depth; k += 4) {
      const size_t first = std::min(k, block.depth - std::min<size_t>(block.depth, 4));
      const size_t last = std::min<size_t>(block.depth, 4) - 1;
      const T* rows[4];
      FT_UNROLL for (size_t i = 0; i < 4; ++i) rows[i] = data + block.line + depth[block.k + first + std::min(i, last)];
      T* target = panels + first * kWidth;
      for (size_t column = 0; column < done; column += kWidth, target += kWidth * block.depth) {
        FT_UNROLL for (size_t i = 0; i < 4; ++i) {
          FT_UNROLL for (size_t quad = 0; quad < kWidth; quad += 4) {
            store(target + std::min(i, last) * kWidth + quad, load<Quad<T>>(rows[i] + column + quad));
          }
        }
      }
    }
  }
  for (; done < block.lines || done % kWidth != 0; done += 4) {
    T* target = panels + done / kWidth * kWidth * block.depth + done % kWidth;
    if (done < block.lines) {
      pack_quad<T, kWidth>(target, data, lines, depth, {block.line + done, 4, block.k, block.depth},
                           std::min<size_t>(4, block.lines - done));
    } else {
      for (size_t k = 0; k < block.depth; ++k) store(target + k * kWidth, Quad<T>{});
    }
  }
}

template <class Pack>
FT_INLINE void by_width(void* target, const Factor& factor, Pack pack) {
  switch (width_of(factor.dtype)) {
    case 2: return pack(static_cast<uint16_t*>(target), static_cast<const uint16_t*>(factor.data));
    case 4: return pack(static_cast<uint32_t*>(target), static_cast<const uint32_t*>(factor.data));
    default: return pack(static_cast<uint64_t*>(target), static_cast<const uint64_t*>(factor.data));
  }
}

}  // namespace

void pack_strip(void* strip, const Factor& factor, const Block& block) {
  by_width(strip, factor,
           [&](auto* target, const auto* data) { pack_strip_of(target, data, factor.lines, factor.depth, block); });
}

void pack_panels(void* panels, const Factor& factor, const Block& block) {
  by_width(panels, factor, [&]<class T>(T* target, const T* data) {
    constexpr size_t kWidth = panel_width(sizeof(T) == 8 ? DType::kFloat64 : DType::kFloat32);
    pack_panels_of<T, kWidth>(target, data, factor.lines, factor.depth, block);
  });
}

}  // namespace ft::kernels
