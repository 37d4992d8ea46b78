#include "kernels/map/map.h"

namespace ft::kernels {
namespace {

// Cheaper than memcpy, which wasm engines run as a call out of the module.
void copy_few_bytes(void* target, const void* source, size_t count) {
  auto* to = static_cast<volatile std::byte*>(target);
  const auto* from = static_cast<const std::byte*>(source);
  for (size_t index = 0; index < count; ++index) to[index] = from[index];
}

}  // namespace

void MapKernel::operator()(size_t count, void* out, const void* a, const void* b, const void* c) const {
  const size_t rest = count % kMapGroup;
  const size_t whole = count - rest;
  const bool takes_parameters = arity < kMaxMapInputs;
  if (whole != 0) loop(out, a, b, takes_parameters ? parameters : c, whole);
  if (rest == 0) return;

  if (whole != 0 && out != a && out != b && out != c) {
    // A group that overlaps the one before it spares the copies, which short rows would feel.
    const size_t first = count - kMapGroup;
    const auto last_group = [&](const void* array, int input) -> const void* {
      return input < arity ? static_cast<const std::byte*>(array) + first * width_of(inputs[input]) : nullptr;
    };
    return loop(static_cast<std::byte*>(out) + first * width_of(output), last_group(a, 0), last_group(b, 1),
                takes_parameters ? parameters : last_group(c, 2), kMapGroup);
  }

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
