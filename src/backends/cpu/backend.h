#pragma once

#include "primitives/backend.h"

namespace ft::cpu {

using namespace primitives;

// The host: it picks kernels, cuts their work into tasks, and shares those between threads.
class Cpu final : public Backend {
 public:
#define WITH_RULE(P) void run(const P&, const P::Operands&, const Tensor& result) override;
#define WITHOUT_RULE WITH_RULE
#define RULE_ONLY(P)
#include "primitives/primitives.def"
#undef RULE_ONLY
#undef WITHOUT_RULE
#undef WITH_RULE

  void copy(const Tensor& target, const Tensor& source) override;
  void require(const Tensor& truths, const Requirement& requirement) override;
  Tensor positions(const Tensor& counts, DType dtype) override;
  Weight pack(const Tensor& values, Encoding encoding) override;
  Weight empty_weight(const Dims& shape, Encoding encoding, size_t block_size) override;
  void append_rows(const Weight& packed, const Tensor& rows) override;
  Weight pack_integers(const Tensor& values, const Tensor& zeros) override;
};

}  // namespace ft::cpu
