// The elements of a tensor on the host, for the caller's own use. Ops never read one, since another device could not
// answer them in time.
#pragma once

#include <vector>

#include "core/scalar.h"

namespace ft {

Scalar get_element(const Tensor& x, const Dims& index);
void set_element(const Tensor& x, const Dims& index, const Scalar& value);
// The only element of a tensor of any rank.
Scalar item(const Tensor& x);

// The total length of a string tensor's elements.
int64_t string_bytes(const Tensor& x);
// The bytes of a string tensor's elements end to end (uint8), and where each element ends (uint32).
std::vector<Tensor> join_strings(const Tensor& x);

}  // namespace ft
