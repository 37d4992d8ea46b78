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

}  // namespace ft
