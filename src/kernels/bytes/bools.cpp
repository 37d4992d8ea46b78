#include "kernels/bytes/bools.h"

#include "base/simd.h"

namespace ft::kernels {

void normalize_bools(uint8_t* bytes, size_t count) {
  size_t index = 0;
  for (; count - index >= sizeof(simd::u8x16); index += sizeof(simd::u8x16)) {
    simd::store(bytes + index, -(simd::load<simd::u8x16>(bytes + index) != 0));
  }
  for (; index < count; ++index) bytes[index] = bytes[index] != 0 ? 1 : 0;
}

}  // namespace ft::kernels
