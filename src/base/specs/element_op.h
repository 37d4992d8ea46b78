#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace ft {

enum class ElementOp : uint8_t {
#define UNARY(id, ...) id,
#define BINARY UNARY
#include "base/specs/elementwise.def"
#undef BINARY
#undef UNARY
};

// The traits of a row in elementwise.def.
namespace traits {
inline constexpr uint32_t kFloats = 0;              // Bool and integers are lifted to float32.
inline constexpr uint32_t kIntegers = 1 << 0;       // Integers are computed as integers.
inline constexpr uint32_t kKeepsIntegers = 1 << 1;  // Bool and integers come out as they went in.
inline constexpr uint32_t kBools = 1 << 2;          // With kIntegers: bool is allowed too.
inline constexpr uint32_t kStrings = 1 << 3;
inline constexpr uint32_t kNoFloats = 1 << 4;
inline constexpr uint32_t kNoFloat64 = 1 << 5;
inline constexpr uint32_t kSignMatters = 1 << 6;  // uint64 cannot share the loop of int64.
inline constexpr uint32_t kPredicate = 1 << 7;    // The formula gives a mask, and the op gives bool.
inline constexpr uint32_t kParameters = 1 << 8;
inline constexpr uint32_t kCostly = 1 << 9;     // Worth threads at a smaller size.
inline constexpr uint32_t kHot = 1 << 10;       // The float32 loop is worth the bytes of unrolling.
inline constexpr uint32_t kOfTruths = 1 << 11;  // Only whether an operand is zero matters.
inline constexpr uint32_t kComplex = 1 << 12;   // It has a row in kernels/map/complex.cpp too.
inline constexpr uint32_t kComparison = kIntegers | kBools | kStrings | kPredicate;
inline constexpr uint32_t kLogical = kIntegers | kBools | kPredicate | kOfTruths | kNoFloat64;
}  // namespace traits

// The time of a costly op, in additions.
inline constexpr size_t kCostlyWork = 4;

// An op with kParameters reads this many, used or not.
inline constexpr int kParameterCount = 3;
using ElementParameters = std::array<double, kParameterCount>;

struct ElementOpInfo {
  const char* name;
  uint8_t arity;
  uint32_t traits;

  constexpr bool has(uint32_t trait) const { return (traits & trait) != 0; }
};

inline constexpr auto kElementOps = [] {
  using namespace traits;
  return std::array{
#define UNARY(id, name, traits, ...) ElementOpInfo{name, 1, traits},
#define BINARY(id, name, traits, ...) ElementOpInfo{name, 2, traits},
#include "base/specs/elementwise.def"
#undef BINARY
#undef UNARY
  };
}();

constexpr const ElementOpInfo& info(ElementOp op) { return kElementOps[static_cast<size_t>(op)]; }

}  // namespace ft
