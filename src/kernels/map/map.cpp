#include "kernels/map/map.h"

namespace ft::kernels {
namespace {

constexpr size_t kLongRow = 256;

// Cheaper than memcpy, which wasm engines run as a call out of the module.
void copy_few_bytes(void* target, const void* source, size_t count) {
  auto* to = static_cast<volatile std::byte*>(target);
  const auto* from = static_cast<const std::byte*>(source);
  for (size_t index = 0; index < count; ++index) to[index] = from[index];
}

}  // namespace

void MapKernel::operator()(size_t count, void* out, const void* a, const void* b, const void* c) const {
  const bool takes_parameters = arity < kMaxMapInputs;
  const auto run = [&](size_t first, size_t length) {
    const auto from = [&](const void* array, int input) -> const void* {
      return input < arity ? static_cast<const std::byte*>(array) + first * width_of(inputs[input]) : nullptr;
    };
    loop(static_cast<std::byte*>(out) + first * width_of(output), from(a, 0), from(b, 1),
         takes_parameters ? parameters : from(c, 2), length);
  };
  const size_t rest = count % kMapGroup;
  const size_t whole = count - rest;
  if (rest == 0) return loop(out, a, b, takes_parameters ? parameters : c, whole);

  if (whole != 0 && out != a && out != b && out != c) {
    // Groups that overlap spare the copies, which short rows would feel. A long row is also shifted to where its stores
    // straddle no cache lines.
    const size_t head = count < kLongRow ? 0 : (0 - reinterpret_cast<uintptr_t>(out)) / sizeof(float) % kMapGroup;
    if (head != 0) run(0, kMapGroup);
    run(head, (count - head) / kMapGroup * kMapGroup);
    return run(count - kMapGroup, kMapGroup);
  }

  if (whole != 0) run(0, whole);
  const void* sources[] = {a, b, c};
  alignas(kMaxWidth) std::byte padded[kMaxMapInputs + 1][kMapGroup * kMaxWidth] = {};
  for (int input = 0; input < arity; ++input) {
    const size_t width = width_of(inputs[input]);
    copy_few_bytes(padded[input], static_cast<const std::byte*>(sources[input]) + whole * width, rest * width);
  }
  loop(padded[kMaxMapInputs], padded[0], padded[1], takes_parameters ? parameters : static_cast<const void*>(padded[2]),
       kMapGroup);
  const size_t width = width_of(output);
  copy_few_bytes(static_cast<std::byte*>(out) + whole * width, padded[kMaxMapInputs], rest * width);
}

}  // namespace ft::kernels
