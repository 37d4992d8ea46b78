#include "backends/cpu/backend.h"
#include "backends/cpu/support.h"
#include "base/parallel.h"
#include "kernels/nn/gates.h"

namespace ft::cpu {

void Cpu::run(const Gate&, const Gate::Operands& operands, const Tensor& result) {
  const auto& [from_input, from_hidden, state, cell] = operands;
  const size_t units = extent(result, 1);
  const size_t sums = extent(from_input, 1);
  parallel_ranges(extent(result, 0), 4 * sums, [&](size_t first, size_t last) {
    for (size_t row = first; row < last; ++row) {
      const kernels::Gates gates{units, from_input.data<float>() + row * sums, from_hidden.data<float>() + row * sums,
                                 state.data<float>() + row * units};
      float* hidden = result.data<float>() + row * units;
      cell ? kernels::lstm_step(gates, hidden, cell.data<float>() + row * units) : kernels::gru_step(gates, hidden);
    }
  });
}

}  // namespace ft::cpu
