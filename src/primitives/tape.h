#pragma once

#include "primitives/all.h"

namespace ft {

// What ops see of src/autograd.
class Tape {
 public:
  // Each notes how `result`, a new tensor or view, came about.
#define WITH_RULE(P) \
  virtual void record(const primitives::P&, primitives::TensorList operands, const Tensor& result) = 0;
#define RULE_ONLY WITH_RULE
#define WITHOUT_RULE(P)
#include "primitives/primitives.def"
#undef WITHOUT_RULE
#undef RULE_ONLY
#undef WITH_RULE

 protected:
  ~Tape() = default;
};

// src/autograd sets this.
inline Tape* tape = nullptr;

}  // namespace ft
