#include "kernels/bytes/lookup.h"

#include "base/simd.h"

namespace ft::kernels {

void look_up(const uint8_t* codes, const float* table, float* values, size_t count) {
  for (; count >= 4; count -= 4, codes += 4, values += 4)
    simd::store(values, simd::f32x4{table[codes[0]], table[codes[1]], table[codes[2]], table[codes[3]]});
  for (size_t index = 0; index < count; ++index) values[index] = table[codes[index]];
}

}  // namespace ft::kernels
