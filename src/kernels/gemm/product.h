#pragma once

#include "base/function_ref.h"
#include "kernels/gemm/epilogue.h"
#include "kernels/gemm/factor.h"

namespace ft::kernels {

// c = epilogue(a * b), in float32 or float64.
struct Product {
  DType dtype;
  size_t rows;
  size_t columns;
  size_t depth;
  Factor a;
  Factor b;
  void* c;  // Dense along its rows, and apart from a and b.
  ptrdiff_t c_stride;
  bool accumulates = false;
  Epilogue epilogue = {};
  bool negates = false;  // Takes -a for a, which then has the product's dtype.
};

// Uses the free threads, and can itself be called from a task. It takes up to 600 KiB of stack.
void multiply(const Product& product);

// The cost of a product in the units of kWorkPerTask. Large costs are capped.
size_t product_work(size_t rows, size_t columns, size_t depth);

// Runs `count` products of that cost each, sharing them between threads if there are enough of them
// to keep all busy, and else sharing each in turn.
void for_each_product(size_t count, size_t work, FunctionRef<void(size_t)> run);

}  // namespace ft::kernels
