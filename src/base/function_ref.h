#pragma once

#include <type_traits>

namespace ft {

template <class Signature>
class FunctionRef;

// A borrowed callable, so that a function which takes a lambda need not be a template.
template <class Result, class... Args>
class FunctionRef<Result(Args...)> {
 public:
  template <class Callable>
    requires(!std::is_same_v<Callable, FunctionRef>)
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* erased, Args... args) -> Result {
          return (*static_cast<const Callable*>(erased))(args...);
        }) {}

  Result operator()(Args... args) const { return call_(callable_, args...); }

 private:
  const void* callable_;
  Result (*call_)(const void*, Args...);
};

}  // namespace ft
