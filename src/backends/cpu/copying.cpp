#include "backends/cpu/backend.h"
#include "backends/cpu/drivers/map.h"
#include "backends/cpu/support.h"
#include "core/copy.h"

namespace ft::cpu {

void Cpu::copy(const Tensor& target, const Tensor& source) { copy_tiled(target, source); }

void Cpu::run(const Clear&, const Clear::Operands&, const Tensor& result) { clear(result); }

void Cpu::run(const Concat& primitive, const TensorList& operands, const Tensor& result) {
  Layout place = result.layout();
  for (const Tensor& part : operands) {
    place.shape = part.shape();
    const int64_t span = part.dim(primitive.axis) * place.strides[primitive.axis];
    // Strides on both sides of one copy are slower than two copies with one dense side each.
    copy(result.view(place), span == 1 ? dense(part) : part);
    place.offset += span;
  }
}

}  // namespace ft::cpu
