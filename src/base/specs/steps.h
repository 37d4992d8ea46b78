// The constants of one step of each optimiser.
#pragma once

namespace ft {

struct SgdStep {
  double rate;
  double momentum;
  double weight_decay;
  bool is_nesterov;
};

struct AdamStep {
  double rate;  // Already divided by the first moment's bias correction.
  double beta1;
  double beta2;
  double epsilon;
  double root_correction;  // Multiplies the root of the second moment.
  double weight_decay;     // Adds to the gradient, as Adam has it.
  double shrinkage;        // Multiplies the values, as AdamW has it.
};

}  // namespace ft
