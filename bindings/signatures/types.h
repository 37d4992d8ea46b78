// The TypeScript type of each C++ type that ops take or return. An op with any other does not compile.
// `values` is web/runtime/op-values.ts.
#pragma once

#include <string>

#include "arguments.h"
#include "results.h"

namespace ft::bindings {

inline std::string argument_type(As<Tensor>) { return "values.Operand"; }
inline std::string argument_type(As<Weight>) { return "values.Weight"; }
inline std::string argument_type(As<LayerWeight>) { return "values.Operand | values.Weight"; }
inline std::string argument_type(As<Indices>) { return "values.Indices"; }
inline std::string argument_type(As<Operand>) { return "values.Operand"; }
inline std::string argument_type(As<Scalar>) { return "values.Element"; }
inline std::string argument_type(As<bool>) { return "boolean"; }
inline std::string argument_type(As<int64_t>) { return "values.Numeric"; }
inline std::string argument_type(As<double>) { return "values.Numeric"; }
inline std::string argument_type(As<DType>) { return "values.DTypeCode"; }
inline std::string argument_type(As<Dims>) { return "values.Dims"; }
inline std::string argument_type(As<std::string_view>) { return "values.Text"; }
inline std::string argument_type(As<std::nullopt_t>) { return "null | undefined"; }

template <class First, class... Others>
std::string argument_type(As<OneOf<First, Others...>>) {
  return (argument_type(As<First>{}) + ... + (" | " + argument_type(As<Others>{})));
}

template <class T>
std::string argument_type(As<std::optional<T>>) {
  return argument_type(As<OneOf<T, std::nullopt_t>>{});
}

template <class T>
std::string argument_type(As<std::span<const T>>) {
  return "values.List<" + argument_type(As<T>{}) + ">";
}

template <class T>
std::string argument_type(As<Reads<T>>) {
  return argument_type(As<T>{});
}

// For a parameter whose name ends in '?'. In a list, it is the tensors that may be left out.
template <class T>
std::string omissible_argument_type(As<T>) {
  return argument_type(As<std::optional<T>>{});
}

inline std::string omissible_argument_type(As<std::span<const Tensor>>) {
  return argument_type(As<std::span<const std::optional<Tensor>>>{});
}

inline std::string returned_type(As<void>) { return "undefined"; }
inline std::string returned_type(As<Tensor>) { return "values.Tensor"; }
inline std::string returned_type(As<std::vector<Tensor>>) { return "(values.Tensor | undefined)[]"; }
inline std::string returned_type(As<Weight>) { return "values.Weight"; }
inline std::string returned_type(As<Scalar>) { return "values.Scalar"; }
inline std::string returned_type(As<Dims>) { return "number[]"; }
inline std::string returned_type(As<double>) { return "number"; }
inline std::string returned_type(As<bool>) { return "boolean"; }
inline std::string returned_type(As<DType>) { return "values.DTypeCode"; }

}  // namespace ft::bindings
