// The one hook through which ops reach the gradient tape. An op that is built from other ops needs
// no call of it. One that runs a kernel, or writes into its result, ends with a call of `record`.
#pragma once

#include <initializer_list>
#include <span>

#include "core/tensor.h"

namespace ft {

struct Recording {
  const char* rule;                    // The name of a row in the table of gradient rules.
  std::span<const Tensor> inputs;      // Some may be none.
  std::span<const double> attributes;  // Whatever else the rule needs: axes, flags, constants.
};

// Null while no tape is linked in, and while a NoGrad lives.
using Recorder = void (*)(const Recording& recording, const Tensor& result);
extern Recorder active_recorder;

// Whether `record` would act on these inputs.
bool wants_gradient(std::span<const Tensor> inputs);

// Notes how `result`, a new tensor or view, came about, and returns it.
Tensor record(const Recording& recording, Tensor result);

inline Tensor record(const char* rule, Tensor result, std::initializer_list<Tensor> inputs,
                     std::initializer_list<double> attributes = {}) {
  return record({rule, inputs, attributes}, std::move(result));
}

// For ops that write in place, which the tape cannot follow: a GRAD error if `value` would be recorded.
void refuse_recorded_value(const Tensor& value);
[[noreturn]] void fail_recorded_value();

// While one lives, nothing is recorded: for an op that has its own rule but calls other ops.
class NoGrad {
 public:
  NoGrad() : paused_(std::exchange(active_recorder, nullptr)) {}
  NoGrad(const NoGrad&) = delete;
  NoGrad& operator=(const NoGrad&) = delete;
  ~NoGrad() { active_recorder = paused_; }

 private:
  Recorder paused_;
};

}  // namespace ft
