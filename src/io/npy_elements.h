// The ways in which .npy files store elements, where they differ from a tensor's.
#pragma once

#include "core/tensor.h"

namespace ft::io {

// Reverses the bytes of each element of a contiguous numeric tensor, in place.
void swap_bytes(const Tensor& x);

// One string for each row of a contiguous matrix, less its trailing zeros. A uint8 row is the
// string's bytes, and a uint32 row its code points.
Tensor strings_from_rows(const Tensor& rows);

// The reverse: uint32 rows if every string is UTF-8, or else uint8 rows. A row has at least one entry.
Tensor rows_from_strings(const Tensor& x);

}  // namespace ft::io
