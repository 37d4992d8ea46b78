#pragma once

#include <gtest/gtest.h>

#include <set>
#include <string>

#include "primitives/backend.h"

namespace ft::testing {

// A device with no memory and no kernels, which is the current one for as long as it lives. Its tensors' data is null,
// so an op that reads or writes an element crashes here.
class ShapesOnly final : public Backend {
 public:
  ShapesOnly() : replaced_(std::exchange(current_device, this)) {}
  ShapesOnly(const ShapesOnly&) = delete;
  ShapesOnly& operator=(const ShapesOnly&) = delete;
  ~ShapesOnly() { current_device = replaced_; }

#define WITH_RULE(P)                                                                                \
  void run(const primitives::P&, const primitives::P::Operands& operands, const Tensor&) override { \
    note(#P, operands);                                                                             \
  }
#define WITHOUT_RULE WITH_RULE
#define RULE_ONLY(P)
#include "primitives/primitives.def"
#undef RULE_ONLY
#undef WITHOUT_RULE
#undef WITH_RULE

  void copy(const Tensor&, const Tensor&) override {}
  void require(const Tensor& truths, const primitives::Requirement&) override {
    EXPECT_EQ(truths.dtype(), DType::kBool);
  }

  // As if each count were one.
  Tensor positions(const Tensor& counts, DType dtype) override {
    return Tensor::empty({static_cast<int64_t>(counts.size())}, dtype);
  }

  Weight pack(const Tensor& values, Encoding encoding) override {
    return Weight(new NoValues(values.shape(), encoding));
  }

  Weight empty_weight(const Dims& shape, Encoding encoding, size_t block_size) override {
    Weight weight(new NoValues(shape, encoding));
    weight.body().block_size = block_size;
    return weight;
  }

  void append_rows(const Weight&, const Tensor&) override {}

  Weight pack_integers(const Tensor& values, const Tensor&) override { return pack(values, Encoding::kIntegers); }

  // The names of the primitives that it has been given.
  const std::set<std::string>& seen() const { return seen_; }

 private:
  struct NoValues final : Weight::Body {
    using Body::Body;
    size_t byte_length() const override { return 0; }
  };

  void note(const char* name, primitives::TensorList operands) {
    seen_.insert(name);
    for (const Tensor& each : operands) EXPECT_TRUE(!each || &each.storage().device() == this) << name;
  }

  Device* replaced_;
  std::set<std::string> seen_;
};

}  // namespace ft::testing
