// An op's C++ signature says how its arguments are read and its result written, and ops with one signature share one
// piece of code for that.
#pragma once

#include <tuple>

#include "arguments.h"
#include "results.h"

namespace ft::bindings {

class Op {
 public:
  // `parameters` has a word for each of the function's parameters, for messages. An enum
  // parameter has no word and no argument: it is given `variant`.
  template <class Result, class... Parameters, class Variant = uint8_t>
  constexpr Op(const char* op_name, const char* parameters, Result (*function)(Parameters...), Variant variant = {})
      : name(op_name),
        parameters_(parameters),
        // This form lets Clang fold the cast, so that the tables are data, and not code that fills them at start-up.
        function_(__builtin_constant_p(0) ? reinterpret_cast<Erased>(function) : nullptr),
        invoke_(invoke<Result, Parameters...>),
        variant_(static_cast<uint8_t>(variant)) {}

  // Reads `count` slots, and writes the result over the first.
  void operator()(Slot* slots, size_t count) const {
    Arguments arguments(slots, count, parameters_, variant_);
    invoke_(function_, arguments, *slots);
  }

  const char* name;

 private:
  using Erased = void (*)();

  template <class Result, class... Parameters>
  static void invoke(Erased erased, [[maybe_unused]] Arguments& arguments, Slot& slot) {
    // Braces, unlike a call, fix the order in which the arguments are read.
    const std::tuple<decltype(arguments.parameter<std::remove_cvref_t<Parameters>>())...> values{
        arguments.parameter<std::remove_cvref_t<Parameters>>()...};
    const auto function = reinterpret_cast<Result (*)(Parameters...)>(erased);
    if constexpr (std::is_void_v<Result>) {
      std::apply(function, values);
    } else {
      Result result = std::apply(function, values);
      if (!arguments.has_out()) return write_result(slot, std::move(result));
    }
    slot.tag = Tag::kNone;
  }

  const char* parameters_;
  Erased function_;
  void (*invoke_)(Erased, Arguments&, Slot&);
  uint8_t variant_;
};

}  // namespace ft::bindings
