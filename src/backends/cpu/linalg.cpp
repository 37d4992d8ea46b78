#include <algorithm>
#include <cstring>

#include "backends/cpu/backend.h"
#include "backends/cpu/drivers/walk.h"
#include "backends/cpu/support.h"
#include "base/error.h"
#include "base/parallel.h"
#include "kernels/gemm/product.h"
#include "kernels/linalg/methods.h"
#include "kernels/linalg/small.h"

namespace ft::cpu {
namespace {

using namespace kernels::linalg;

struct Kernels {
  Method* general;
  Shortcut* shortcut = nullptr;
};

// In the order of Decomposition.
constexpr Kernels kKernels[] = {{solve, small_solve},
                                {solve_triangular},
                                {solve_triangular},
                                {determinant, tiny_determinant},
                                {cholesky, small_cholesky},
                                {qr},
                                {eigh, tiny_eigh},
                                {svd},
                                {eig}};
static_assert(std::size(kKernels) == static_cast<size_t>(Decomposition::kEig) + 1);

// Where a thread stopped, which it leaves at the start of its workspace.
struct Outcome {
  Fault fault;
  size_t index;
};

}  // namespace

void Cpu::run(const Decompose& primitive, const Decompose::Operands& operands, const Tensor&) {
  const int batch_rank = operands[0].rank() - 2;
  const int64_t count = operands[0].shape().sub(0, batch_rank).product();
  Problem first{.is_upper = primitive.method == Decomposition::kSolveUpper, .is_strict = primitive.is_strict};
  Decompose::Operands held;
  size_t batch_steps[Problem::kViews] = {};
  bool has_results = false;
  for (size_t slot = 0; slot < operands.size(); ++slot) {
    const Tensor& x = operands[slot];
    if (!x) continue;
    has_results |= slot >= 2 && x.size() != 0;
    const int axes = x.rank() - batch_rank;
    const Tensor& flat = held[slot] = reshaped(x, {count, axes == 2 ? x.dim(-2) : 1, axes != 0 ? x.dim(-1) : 1});
    const auto step = [&](int axis) { return static_cast<size_t>(byte_step(flat, axis)); };
    const size_t width = width_of(real_dtype(x.dtype()));
    batch_steps[slot] = step(0);
    first.view(slot) = {reinterpret_cast<size_t>(flat.data()),
                        extent(flat, 1),
                        extent(flat, 2),
                        step(1),
                        step(2),
                        width_of(x.dtype()) - width,
                        static_cast<uint32_t>(width)};
  }
  if (!has_results) return;

  const Kernels& kernels = kKernels[static_cast<size_t>(primitive.method)];
  Workspace measured;
  measured.array<Outcome>(1);
  kernels.general(first, measured);
  const uint64_t bytes = measured.bytes_taken();

  // Threads take whole matrices if those keep them all busy, and else share the products of each.
  const size_t matrices = static_cast<size_t>(count);
  const size_t work = kernels::product_work(first.a.rows + 4, first.a.columns + 4, first.a.columns + first.b.columns);
  size_t parts = threads_for(static_cast<size_t>(std::min<uint64_t>(uint64_t{work} * matrices, INT32_MAX)));
  if (matrices < parts && work > 16 * kWorkPerTask) parts = 1;
  parts = std::min(parts, matrices);
  const Buffer memory(bytes * parts);
  const auto start_of = [&](size_t part) { return memory.data() + part * static_cast<size_t>(bytes); };

  parallel_for(parts, [&](size_t part) {
    const auto edge = [&](size_t index) { return static_cast<size_t>(uint64_t{matrices} * index / parts); };
    Problem problem = first;
    Outcome outcome{nullptr, edge(part)};
    for (size_t end = edge(part + 1), skip = outcome.index; outcome.index < end; ++outcome.index, skip = 1) {
      for (size_t slot = 0; slot < Problem::kViews; ++slot) problem.view(slot).address += skip * batch_steps[slot];
      outcome.fault = kernels.shortcut != nullptr ? kernels.shortcut(problem) : kDeclined;
      if (outcome.fault == kDeclined) {
        Workspace workspace(static_cast<std::byte*>(std::memset(start_of(part), 0, static_cast<size_t>(bytes))));
        outcome.fault = kernels.general(problem, workspace);
      }
      if (outcome.fault != nullptr) break;
    }
    *reinterpret_cast<Outcome*>(start_of(part)) = outcome;
  });

  for (size_t part = 0; part < parts; ++part) {
    const auto [fault, index] = *reinterpret_cast<const Outcome*>(start_of(part));
    if (fault == nullptr) continue;
    if (count == 1) fail(ErrorCode::kLinalg, "the matrix {}", fault);
    fail(ErrorCode::kLinalg, "matrix {} of the batch {}", index, fault);
  }
}

}  // namespace ft::cpu
