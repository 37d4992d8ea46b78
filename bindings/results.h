// Each `write_result` overload is a type that ops may return. What a slot points to stays valid
// until the next op.
#pragma once

#include <vector>

#include "base/error.h"
#include "core/scalar.h"
#include "frame.h"

namespace ft::bindings {

// JavaScript owns the tensor from here on. None becomes undefined.
void write_result(Slot& slot, Tensor tensor);
void write_result(Slot& slot, std::vector<Tensor> tensors);
void write_result(Slot& slot, Weight weight);
void write_result(Slot& slot, const Scalar& scalar);
void write_result(Slot& slot, const Dims& sizes);
void write_result(Slot& slot, const Error& error);

inline void write_result(Slot& slot, double number) { write_result(slot, Scalar(number)); }
inline void write_result(Slot& slot, bool truth) { write_result(slot, Scalar(truth)); }
inline void write_result(Slot& slot, DType dtype) { write_result(slot, Scalar(static_cast<int>(dtype))); }

}  // namespace ft::bindings
