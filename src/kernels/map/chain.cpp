#include "kernels/map/chain.h"

#include <algorithm>

#include "kernels/map/formula.h"

namespace ft::kernels {
namespace {

// Each op, and whether the held values are its second operand.
// clang-format off
#define FT_BINARY_OPS(X) \
  X(kAdd, false) X(kMul, false) X(kSub, false) X(kSub, true) X(kDiv, false) X(kDiv, true) X(kMaximum, false) X(kMinimum, false)
#define FT_UNARY_OPS(X) X(kNeg, false) X(kAbs, false) X(kSquare, false) X(kSqrt, false) X(kRelu, false)
// clang-format on

enum Action : uint8_t {
  kLoad,
  kLoadConstant,
  kStore,
  kStoreAndRepeat,
#define X(op, is_reversed) op##_##is_reversed, op##_##is_reversed##_constant,
  FT_BINARY_OPS(X) FT_UNARY_OPS(X)
#undef X
};
static_assert(+kLoad == Link::kLoad && +kStore == Link::kStore);

struct Instruction {
  uint32_t action;
  std::byte* data;
};

constexpr size_t kHeld = kChainBytes / sizeof(f32x4);

template <ElementOp kOp, bool kIsReversed, class V>
FT_INLINE V apply(V held, V other) {
  return Formula<kOp>::template of<V>(kIsReversed ? other : held, kIsReversed ? held : other, nullptr);
}

// The compiler reverses the order again, and the prefetcher wants addresses that rise.
#define FT_EACH(...) FT_UNROLL for (size_t i = kHeld; i-- != 0;) __VA_ARGS__

template <class V>
[[gnu::noinline]] void run(const Instruction* first, size_t bytes) {
  const size_t last = bytes - kChainBytes;
  V held[kHeld] = {};
  size_t at = 0;
  for (const Instruction* next = first;; ++next) {
    const auto array = [&]() __attribute__((always_inline)) { return opaque(next->data + at); };
    const auto constant = [&]() __attribute__((always_inline)) { return splat<V>(load<Lane<V>>(next->data)); };
    switch (next->action) {
      case kLoad: {
        const std::byte* place = array();
        FT_EACH(held[i] = load<V>(place + i * sizeof(V)));
        break;
      }
      case kLoadConstant: FT_EACH(held[i] = constant()); break;
      case kStore:
      case kStoreAndRepeat: {
        std::byte* place = array();
        const bool repeats = next->action == kStoreAndRepeat;
        FT_EACH(store(place + i * sizeof(V), held[i]));
        if (!repeats) break;
        if (at == last) return;
        at = std::min(at + kChainBytes, last);
        next = first - 1;
        break;
      }
#define X(op, is_reversed)                                                                         \
  case op##_##is_reversed: {                                                                       \
    const std::byte* place = array();                                                              \
    FT_EACH(held[i] = apply<ElementOp::op, is_reversed>(held[i], load<V>(place + i * sizeof(V)))); \
    break;                                                                                         \
  }                                                                                                \
  case op##_##is_reversed##_constant: FT_EACH(held[i] = apply<ElementOp::op, is_reversed>(held[i], constant())); break;
        FT_BINARY_OPS(X)
#undef X
#define X(op, is_reversed) \
  case op##_##is_reversed: \
  case op##_##is_reversed##_constant: FT_EACH(held[i] = apply<ElementOp::op, false>(held[i], V{})); break;
        FT_UNARY_OPS(X)
#undef X
      default: __builtin_unreachable();
    }
  }
}

}  // namespace

std::optional<Link::Action> chain_action(ElementOp op, bool is_reversed) {
  using enum ElementOp;
  if (op == kClipBelow) op = kMaximum;
  if (op == kClipAbove) op = kMinimum;
  if (op == kAdd || op == kMul) is_reversed = false;
  static constexpr std::pair<ElementOp, bool> kRows[] = {
#define X(op, is_reversed) {op, is_reversed},
      FT_BINARY_OPS(X) FT_UNARY_OPS(X)
#undef X
  };
  const auto* row = std::ranges::find(kRows, std::pair{op, is_reversed});
  if (row == std::end(kRows)) return std::nullopt;
  return static_cast<Link::Action>(kStoreAndRepeat + 1 + 2 * (row - kRows));
}

void run_chain(DType dtype, std::span<const Link> links, const Place* places, size_t bytes) {
  // The first is never run: a repeat goes on from it.
  Instruction instructions[1 + kMaxLinks];
  Instruction* last = instructions;
  for (const Link link : links) {
    const Place& place = places[link.place];
    *++last = {link.action + (place.is_constant ? 1U : 0U), place.data};
  }
  last->action = kStoreAndRepeat;
  (dtype == DType::kFloat64 ? run<f64x2> : run<f32x4>)(instructions + 1, bytes);
}

}  // namespace ft::kernels
