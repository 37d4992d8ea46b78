#include <bitset>
#include <cctype>
#include <cstdlib>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "ops/create/creation.h"
#include "ops/math/reductions.h"
#include "ops/products/einsum.h"

// Gives each term an operand of ones that fits it, with 2 along each letter. Whatever the output is, it then sums
// to 2 to the number of different letters.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ft;
  constexpr size_t kLongestSpec = 48;
  const std::string_view spec(reinterpret_cast<const char*>(data), std::min(size, kLongestSpec));
  std::bitset<256> letters;
  std::vector<Dims> shapes(1);
  try {
    for (const unsigned char character : spec.substr(0, spec.find("->"))) {
      if (character == ',') shapes.emplace_back();
      if (std::isalpha(character) == 0) continue;
      letters.set(character);
      shapes.back().push_back(2);
    }
    std::vector<Tensor> operands;
    operands.reserve(shapes.size());
    for (const Dims& shape : shapes) operands.push_back(full(shape, 1, DType::kFloat64));
    if (*sum(einsum(spec, operands)).data<double>() != static_cast<double>(1ULL << letters.count())) std::abort();
  } catch (const Error& error) {
    if (error.code != ErrorCode::kArgument && error.code != ErrorCode::kLimit) std::abort();
  }
  return 0;
}
