#pragma once

#include <array>
#include <optional>

#include "core/tensor.h"

namespace ft {

// On [..., heads, length, depth]. The leading axes broadcast, and k and v may have any number of
// heads that divides q's. The mask may be none. The result has q's float dtype.
// Rule "attention": inputs {q, k, v, mask, softmax terms}, attributes {diagonal, scale}.
Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& mask, bool is_causal,
                 bool aligns_last, std::optional<double> scale);

struct AttentionPass {
  Tensor q;
  Tensor k;
  Tensor v;
  Tensor mask;
  Tensor softmax_terms;
  Tensor out;
  int64_t diagonal;
  double scale;
};

// The gradients of q, k, v and, if wanted, the mask, each in a shape that its input broadcasts to.
std::array<Tensor, 4> attention_backward(const Tensor& gradient, const AttentionPass& pass, bool wants_mask);

// Turns pairs among the first `depth` features of [..., length, features].
Tensor rotary_embedding(const Tensor& x, int64_t offset, double base, bool is_interleaved,
                        std::optional<int64_t> depth);

// The same by given angles, [length, pairs], whose dtype the result has.
// Rule "rotate": inputs {x, cosines, sines}, attributes {is_interleaved}.
Tensor rotate(const Tensor& x, const Tensor& cosines, const Tensor& sines, bool is_interleaved);

}  // namespace ft
