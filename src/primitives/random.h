// Each element depends on the stream and on its own position alone.
#pragma once

#include "base/specs/random.h"
#include "primitives/operands.h"

namespace ft::primitives {

struct Uniform {
  using Operands = Tensors<0>;
  RandomStream stream;
  UniformRange range;
};

struct Normal {
  using Operands = Tensors<0>;
  RandomStream stream;
  double mean;
  double deviation;
};

// From `first` to `first + span`, in 64 bits that wrap.
struct Integers {
  using Operands = Tensors<0>;
  RandomStream stream;
  uint64_t first;
  uint64_t span;
};

// The indices of an int32 vector, shuffled.
struct Permutation {
  using Operands = Tensors<0>;
  RandomStream stream;
};

// `samples` int32 indices into each row of the logits. A row that gives no distribution is an ARGUMENT error.
struct Categorical {
  using Operands = Tensors<1>;
  RandomStream stream;
  size_t samples;
};

}  // namespace ft::primitives
