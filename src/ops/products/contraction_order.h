// Which two factors of a sum of products to multiply next.
#pragma once

#include <cstdint>
#include <span>

namespace ft {

// A set of factors, with a bit for each.
using FactorSet = uint64_t;

struct Subscript {
  FactorSet holders;
  double size;
  bool is_in_output;
};

// Two of `count` factors. Up to eight, they start the cheapest of all orders; with more, they are the cheapest pair.
FactorSet next_pair(std::span<const Subscript> subscripts, int count);

}  // namespace ft
