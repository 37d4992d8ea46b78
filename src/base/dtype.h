#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace ft {

enum class DType : uint8_t {
#define DTYPE(id, ...) id,
#include "base/dtypes.def"
#undef DTYPE
};

enum class Kind : uint8_t { kBool, kInt, kUint, kFloat, kString };

struct DTypeInfo {
  const char* name;
  Kind kind;
  uint8_t width;  // Bytes that one element takes in a storage.
  int8_t graphpipe_code;
};

// A string element is a SharedBytes, whatever the length of its text.
inline constexpr uint8_t kStringWidth = 8;

inline constexpr std::array kDTypes{
#define DTYPE(id, name, kind, bytes, torch, graphpipe) \
  DTypeInfo{name, Kind::kind, (bytes) == 0 ? kStringWidth : uint8_t{bytes}, graphpipe},
#include "base/dtypes.def"
#undef DTYPE
};

constexpr const DTypeInfo& info(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }
constexpr Kind kind_of(DType dtype) { return info(dtype).kind; }
constexpr size_t width_of(DType dtype) { return info(dtype).width; }
constexpr bool is_float(DType dtype) { return kind_of(dtype) == Kind::kFloat; }
constexpr bool is_half(DType dtype) { return dtype == DType::kFloat16 || dtype == DType::kBfloat16; }
constexpr bool is_integer(DType dtype) { return kind_of(dtype) == Kind::kInt || kind_of(dtype) == Kind::kUint; }

}  // namespace ft
