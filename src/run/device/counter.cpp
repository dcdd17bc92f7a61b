#include "device/counter.h"

#include "device/group.h"
#include "support/lanes.h"

namespace kloupe::engine {
namespace {

Counting *currentCounting = nullptr;
thread_local Counter *running = nullptr;

struct Attached {
  Counter *counter = nullptr;
};

Counter &counterOf(Group &group) {
  Counter *&counter = group.state<Attached>().counter;
  if (!counter) {
    counter = &currentCounting->counterFor(group);
    counter->start();
    group.atFinish([attached = counter] { attached->finish(); });
  }
  return *counter;
}

[[gnu::always_inline]] inline void countStretch(uint32_t stretch, uint64_t active,
                                                uint64_t second) {
  Runs &runs = running->runs[stretch];
  runs.enter(active);
  runs.leave(active & ~second, second);
}

class CountedCode final : public Code {
public:
  CountedCode(std::unique_ptr<Code> code, CountingPlan described)
      : plan(std::move(described)), inner(std::move(code)) {
    spillSize = inner->spillSize;
  }

  void prepare(Binding &binding) const override { inner->prepare(binding); }

  void step(abi::Context &context, uint32_t begin, uint32_t end) const override {
    Counter &counter = *(running = &counterOf(*context.group));
    if (plan.inRows)
      return inner->step(context, begin, end);
    while (begin < end && !context.group->isStopped()) {
      const uint32_t warp = begin / counter.lanes;
      const uint32_t next = std::min(end, (warp + 1) * counter.lanes);
      inner->step(context, begin, next);
      counter.advance(warp);
      begin = next;
    }
  }

  const CountingPlan plan;

private:
  std::unique_ptr<Code> inner;
};

} // namespace

Counting::Counting() { currentCounting = this; }
Counting::~Counting() { currentCounting = nullptr; }
Counting *Counting::current() { return currentCounting; }

std::unique_ptr<Code> withCounting(std::unique_ptr<Code> code, CountingPlan plan) {
  return std::make_unique<CountedCode>(std::move(code), std::move(plan));
}

const CountingPlan *planOf(const Kernel &kernel) {
  const auto *counted = dynamic_cast<const CountedCode *>(kernel.code.get());
  return counted ? &counted->plan : nullptr;
}

Counter &runningCounter() { return *running; }

void leaveWord(abi::Context *context, uint64_t word) noexcept {
  running->words[context->item].push_back(word);
}

CountStretch *chooseCountStretch() { return Widest<countStretch>::choose(); }

void countAccess(uint32_t probe, uint32_t warp, uint64_t active,
                 const uint64_t *addresses) noexcept {
  running->access(probe, warp, active, addresses);
}

} // namespace kloupe::engine
