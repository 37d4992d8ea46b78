#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

namespace ft {

enum class DType : uint8_t {
#define DTYPE(id, ...) id,
#include "base/dtypes.def"
#undef DTYPE
};

// Code decides by a dtype's kind or by its lanes, in a switch that names them all, and so stops compiling when either
// list grows.
enum class Kind : uint8_t { kBool, kInt, kUint, kFloat, kComplex, kString };

// The dtypes that arithmetic has loops for. Every other borrows one that holds all its values.
enum class Lanes : uint8_t {
  kInt32 = static_cast<uint8_t>(DType::kInt32),
  kInt64 = static_cast<uint8_t>(DType::kInt64),
  kUint64 = static_cast<uint8_t>(DType::kUint64),
  kFloat32 = static_cast<uint8_t>(DType::kFloat32),
  kFloat64 = static_cast<uint8_t>(DType::kFloat64),
  kComplex64 = static_cast<uint8_t>(DType::kComplex64),
  kComplex128 = static_cast<uint8_t>(DType::kComplex128),
  kString = static_cast<uint8_t>(DType::kString),
};

struct DTypeInfo {
  const char* name;
  Kind kind;
  uint8_t width;  // Bytes that one element takes in a storage.
  int8_t graphpipe_code;
  Lanes lanes;
};

// A string element is a SharedBytes, whatever the length of its text.
inline constexpr uint8_t kStringWidth = 8;

inline constexpr std::array kDTypes{
#define DTYPE(id, name, kind, bytes, torch, graphpipe, lanes) \
  DTypeInfo{name, Kind::kind, (bytes) == 0 ? kStringWidth : uint8_t{bytes}, graphpipe, Lanes::lanes},
#include "base/dtypes.def"
#undef DTYPE
};

constexpr const DTypeInfo& info(DType dtype) { return kDTypes[static_cast<size_t>(dtype)]; }
constexpr Kind kind_of(DType dtype) { return info(dtype).kind; }
constexpr size_t width_of(DType dtype) { return info(dtype).width; }
constexpr Lanes lanes_of(DType dtype) { return info(dtype).lanes; }
constexpr DType lane_dtype(DType dtype) { return static_cast<DType>(lanes_of(dtype)); }
constexpr bool is_float(DType dtype) { return kind_of(dtype) == Kind::kFloat; }
constexpr bool is_half(DType dtype) { return dtype == DType::kFloat16 || dtype == DType::kBfloat16; }
constexpr bool is_integer(DType dtype) { return kind_of(dtype) == Kind::kInt || kind_of(dtype) == Kind::kUint; }
constexpr bool is_complex(DType dtype) { return kind_of(dtype) == Kind::kComplex; }
// Float or complex: the dtypes that have gradients.
constexpr bool is_inexact(DType dtype) { return is_float(dtype) || is_complex(dtype); }

// The dtype of each part of a complex number. Any other dtype is its own.
constexpr DType real_dtype(DType dtype) {
  return dtype == DType::kComplex64 ? DType::kFloat32 : dtype == DType::kComplex128 ? DType::kFloat64 : dtype;
}
// complex128 for itself and float64, and else complex64.
constexpr DType complex_dtype(DType dtype) {
  return real_dtype(dtype) == DType::kFloat64 ? DType::kComplex128 : DType::kComplex64;
}

inline constexpr size_t kMaxWidth = std::ranges::max(kDTypes, {}, &DTypeInfo::width).width;

static_assert(std::ranges::all_of(kDTypes, [](const DTypeInfo& each) { return (each.width & (each.width - 1)) == 0; }),
              "code that only moves elements has a loop for each power of two");
static_assert(std::ranges::count(kDTypes, Kind::kFloat, &DTypeInfo::kind) == 4,
              "a float is float32, float64 or is_half(); decide what the callers of that do with another");

}  // namespace ft
