#pragma once

#include <array>

#include "base/checked.h"
#include "base/dtype.h"

namespace ft {

enum class Encoding : uint8_t {
#define ENCODING(id, ...) id,
#include "base/specs/encodings.def"
#undef ENCODING
};

enum class Family : uint8_t {
  kFloats,
  kIntegers,  // Only `pack_integers` makes these, and only the layers on integers take them.
  kOwn,       // Blocks that can be made from floats.
  kImported,  // Blocks that another program has made.
};

struct EncodingInfo {
  const char* name;
  DType values;
  Family family;
  uint8_t bits;
  uint16_t block_size;
  uint8_t group_size;
  uint8_t header_bytes;

  constexpr bool has_blocks() const { return family == Family::kOwn || family == Family::kImported; }
};

inline constexpr std::array kEncodings{
#define ENCODING(id, name, values, family, ...) EncodingInfo{name, DType::values, Family::family, __VA_ARGS__},
#include "base/specs/encodings.def"
#undef ENCODING
};

constexpr const EncodingInfo& info(Encoding encoding) { return kEncodings[static_cast<size_t>(encoding)]; }

// Every block size is a multiple of this.
inline constexpr size_t kLeastBlock = 16;

// One output's weights in the portable layout, which docs/ften.md describes: whole blocks, the last one padded.
struct BlockRow {
  Encoding encoding;
  size_t length;
  size_t block_size;

  size_t blocks() const { return ceil_div(length, block_size); }
  size_t code_bytes() const { return block_size / 8 * info(encoding).bits; }
  size_t block_bytes() const { return info(encoding).header_bytes + code_bytes(); }
  size_t bytes() const { return blocks() * block_bytes(); }
};

}  // namespace ft
