// What sets the encodings apart: where a portable block has its codes, and how its header gives scales.
// Every weight is scale * (code - offset) + min, with a code that has no sign.
#pragma once

#include "kernels/blocks/matrix.h"

namespace ft::kernels {

// Some bits of each code. `run` neighbours take the same bits of neighbouring bytes, and the next run takes the bits
// above those, until the bytes are full.
struct BitPlane {
  uint8_t at;  // From the first byte of the codes.
  uint8_t bits;
  uint8_t run;
};

enum class Codes : uint8_t {
  kUnsigned,
  kSigned,  // In the portable layout only.
  kTable,   // Indices into IQ4's levels.
};

enum class Shift : uint8_t {
  kNone,
  kMin,
  kZero,  // In place of the min, an integer to take from the code.
};

// A run of blocks of one panel. Each array has the panel's outputs for one group after another.
struct Headers {
  const uint8_t* bytes;
  size_t blocks;
  float* scales;
  float* shifts;
};

struct BlockFormat {
  uint8_t codes_at;  // The bytes before and after the codes are the header.
  BitPlane low;
  BitPlane high;
  uint8_t offset;
  Codes codes;
  Shift shift;
  // Where the weight chooses its block size, a block counts as one group here.
  void (*decode)(Headers headers);
};

const BlockFormat& format_of(Encoding encoding);

}  // namespace ft::kernels
