// Joins each primitive that ops record to its rule.
#include <memory>
#include <type_traits>

#include "autograd/rules.h"
#include "autograd/tape.h"
#include "primitives/tape.h"

namespace ft::autograd {
namespace {

template <class Primitive>
class RuleWith final : public RecordedRule {
 public:
  RuleWith(const Primitive& primitive, const Rule<Primitive>& rule) : primitive_(primitive), backward_(rule.backward) {
    if constexpr (std::is_same_v<Primitive, View>) view = &primitive_;
    only_moves =
        std::is_same_v<Primitive, View> || std::is_same_v<Primitive, Reshape> || std::is_same_v<Primitive, Copy>;
  }
  void backward(Backward& step) const override { backward_(primitive_, step); }

 private:
  Primitive primitive_;
  decltype(Rule<Primitive>::backward) backward_;
};

template <class Primitive>
void record_primitive(const Primitive& primitive, TensorList operands, const Tensor& result) {
  const Rule<Primitive> rule = rule_of(primitive);
  record_rule(rule.name, std::make_unique<RuleWith<Primitive>>(primitive, rule), rule.reads, operands, result);
}

class Recorder final : public Tape {
#define WITH_RULE(P)                                                                    \
  void record(const P& primitive, TensorList operands, const Tensor& result) override { \
    record_primitive(primitive, operands, result);                                      \
  }
#define RULE_ONLY WITH_RULE
#define WITHOUT_RULE(P)
#include "primitives/primitives.def"
#undef WITHOUT_RULE
#undef RULE_ONLY
#undef WITH_RULE
};

Recorder recorder;
[[maybe_unused]] const Tape* const kInstalled = tape = &recorder;

}  // namespace

}  // namespace ft::autograd
