#include "kernels/map.h"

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

  const void* sources[] = {a, b, c};
  uint64_t padded[kMaxMapInputs + 1][kMapGroup] = {};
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
