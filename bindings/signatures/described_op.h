// Stands in for op.h: a row of a table describes its op, and cannot run it.
#pragma once

#include <string>
#include <vector>

#include "signatures/types.h"

namespace ft::bindings {

struct Signature {
  struct Argument {
    std::string type;
    std::string omissible_type;
  };

  std::string op;
  std::string parameter_names;
  std::string result;
  // Without the `out`, which is always last.
  std::vector<Argument> arguments;
  bool has_out = false;
};

// Adds an op to those that the program prints.
Signature& add_signature(const char* op, const char* parameter_names, std::string result);

class Op {
 public:
  template <class Result, class... Parameters, class Variant = uint8_t>
  Op(const char* name, const char* parameters, Result (*)(Parameters...), Variant = {}) {
    [[maybe_unused]] Signature& signature = add_signature(name, parameters, returned_type(As<Result>{}));
    (add_parameter<std::remove_cvref_t<Parameters>, Variant>(signature), ...);
  }

 private:
  template <class T, class Variant>
  static void add_parameter([[maybe_unused]] Signature& signature) {
    if constexpr (std::is_same_v<T, Out>) {
      signature.has_out = true;
    } else if constexpr (!kIsVariant<T>) {
      using Read = std::conditional_t<std::is_same_v<T, Arguments*>, Variant, T>;
      signature.arguments.push_back({argument_type(As<Read>{}), omissible_argument_type(As<Read>{})});
    }
  }
};

}  // namespace ft::bindings
