#include "backends/cpu/drivers/passes.h"

#include <algorithm>

#include "kernels/map/cast.h"
#include "kernels/map/elementwise.h"

namespace ft::cpu {
namespace {

using kernels::Link;
using primitives::Fused;
using primitives::Step;
using Pass = Passes::Pass;

constexpr uint8_t kNone = 0xFF;
static_assert(Fused::kMaxOperands + Fused::kMaxSteps < kNone);
// A step takes at most a load, an op and a store.
static_assert(3 * Fused::kMaxSteps <= kernels::kMaxLinks);

class Lowering {
 public:
  Lowering(Passes& passes, std::span<const Step> steps) : passes_(passes), steps_(steps) {
    for (size_t number = 0; number < steps.size(); ++number) {
      const Step& step = steps[number];
      if (step.kind == Step::Kind::kRead) {
        values_[number] = {.place = step.sources[0], .is_in_place = true};
        passes.operands[step.sources[0]] = {step.dtype};
      } else if (step.kind == Step::Kind::kWrite) {
        passes.operands[step.sources[1]] = {step.dtype, true};
        uint8_t& place = values_[step.sources[0]].place;
        if (place == kNone) place = step.sources[1];
      }
    }
    for (size_t number = steps.size(); number-- != 0;) {
      const Step& step = steps[number];
      if (step.kind != Step::Kind::kWrite && values_[number].uses == 0) continue;
      for (int source = 0; source < step.arity(); ++source) ++values_[step.sources[source]].uses;
    }
    for (size_t number = 0; number < steps.size(); ++number) add(static_cast<uint8_t>(number));
    end_pass();
  }

 private:
  struct Value {
    uint8_t place = kNone;
    // If not, only the registers hold it so far.
    bool is_in_place = false;
    int uses = 0;
  };

  void add(uint8_t number) {
    const Step& step = steps_[number];
    if (step.kind == Step::Kind::kRead) return;
    if (step.kind == Step::Kind::kWrite ? values_[step.sources[0]].place == step.sources[1] : values_[number].uses == 0)
      return;
    const bool is_costly = step.kind == Step::Kind::kMap && info(step.op).has(traits::kCostly);
    passes_.work += is_costly ? kCostlyWork : 1;
    if (step.kind == Step::Kind::kMap && is_float(step.dtype) && kernels::chain_action(step.op, false)) {
      add_link(number);
    } else {
      add_pass(number);
    }
  }

  void add_link(uint8_t number) {
    const Step& step = steps_[number];
    if (held_ != kNone && steps_[held_].dtype != step.dtype) end_pass();
    if (held_ == kNone) {
      passes_.passes.push_back({.kind = Pass::Kind::kChain, .dtype = step.dtype, .first_link = passes_.links.size()});
    }
    const bool is_binary = step.arity() == 2;
    const bool is_reversed = is_binary && step.sources[1] == held_ && kernels::chain_action(step.op, true);
    const uint8_t first = step.sources[is_reversed ? 1 : 0];
    if (first != held_) {
      store_held();
      link(Link::kLoad, values_[first].place);
      held_ = first;
    }
    --values_[first].uses;
    store_held();
    const uint8_t other = step.sources[is_reversed || !is_binary ? 0 : 1];
    if (is_binary) --values_[other].uses;
    link(kernels::chain_action(step.op, is_reversed).value_or(Link::kLoad), is_binary ? values_[other].place : 0);
    held_ = number;
  }

  void add_pass(uint8_t number) {
    end_pass();
    const Step& step = steps_[number];
    Pass pass{Pass::Kind::kCast, step.dtype, steps_[step.sources[0]].value_dtype()};
    if (step.kind != Step::Kind::kCast && step.kind != Step::Kind::kWrite) {
      pass.kind = Pass::Kind::kKernel;
      pass.kernel = step.kind == Step::Kind::kMap      ? kernels::element_kernel(step.op, step.dtype)
                    : step.kind == Step::Kind::kSelect ? kernels::select_kernel(step.dtype)
                                                       : kernels::rounding_kernel(step.dtype);
      pass.kernel.parameters = step.parameters.data();
    }
    pass.places[0] = step.kind == Step::Kind::kWrite ? step.sources[1] : give_place(number);
    for (int source = 0; source < static_cast<int>(step.sources.size()); ++source) {
      Value& value = values_[step.sources[source < step.arity() ? source : 0]];
      pass.places[source + 1] = value.place;
      if (source < step.arity()) --value.uses;
      if (value.place < operand_count_) passes_.operands[value.place].meets_kernel = true;
    }
    passes_.passes.push_back(pass);
  }

  // Only now are places free again, since a chain must not overwrite what it started from.
  void end_pass() {
    if (held_ != kNone) {
      store_held();
      passes_.passes.back().link_count = passes_.links.size() - passes_.passes.back().first_link;
      held_ = kNone;
    }
    std::ranges::fill(is_taken_, false);
    for (const Value& value : std::span(values_, steps_.size())) {
      if (value.is_in_place && value.uses > 0) is_taken_[value.place] = true;
    }
  }

  void store_held() {
    if (held_ != kNone && values_[held_].uses > 0 && !values_[held_].is_in_place) link(Link::kStore, give_place(held_));
  }

  uint8_t give_place(uint8_t number) {
    Value& value = values_[number];
    value.is_in_place = true;
    if (value.place != kNone) return value.place;
    size_t place = operand_count_;
    while (is_taken_[place]) ++place;
    is_taken_[place] = true;
    passes_.place_count = std::max(passes_.place_count, place + 1);
    return value.place = static_cast<uint8_t>(place);
  }

  void link(Link::Action action, uint8_t place) { passes_.links.push_back({action, place}); }

  Passes& passes_;
  std::span<const Step> steps_;
  const size_t operand_count_ = passes_.place_count;
  Value values_[Fused::kMaxSteps];
  bool is_taken_[kNone] = {};
  // The step whose value the open chain has in its registers.
  uint8_t held_ = kNone;
};

}  // namespace

Passes::Passes(std::span<const Step> steps, size_t operand_count) : place_count(operand_count) {
  const Lowering lowering(*this, steps);
}

}  // namespace ft::cpu
