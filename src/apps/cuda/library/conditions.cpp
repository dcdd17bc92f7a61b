// Conditional nodes of graphs. A condition is a word of device memory, and its handle is the word's
// address, which cudaGraphSetConditional in a kernel stores to.
#include "cuda/library/graphs.h"
#include "cuda/library/link.h"
#include "cuda/library/memory.h"

namespace kloupe::cuda {
namespace {

enum ConditionalType : uint8_t { If, While, Switch };

uint32_t &valueOf(Address condition) {
  const Allocation *word = allocationAt(condition);
  require(word && word->block.address == condition && word->block.size == sizeof(uint32_t),
          "there is no such conditional handle");
  return *reinterpret_cast<uint32_t *>(arenaAt(word->block.offset));
}

void createCondition(Address *made, Handle graph, unsigned initial, unsigned flags) {
  require(flags <= 1, "the flags are not known");
  auto &conditions = graphOf(graph).conditions;
  given(made) = allocate(MemoryKind::Device, {.size = sizeof(uint32_t)}).block.address;
  conditions.push_back(
      std::make_shared<Condition>(*made, flags != 0 ? std::optional(initial) : std::nullopt));
}

} // namespace

Condition::~Condition() {
  try {
    if (allocationAt(address))
      release(address, MemoryKind::Device);
  } catch (...) { // NOLINT(bugprone-empty-catch): kloupe has gone, and the memory with it.
  }
}

void Condition::reset() const {
  if (initial)
    valueOf(address) = *initial;
}

Work ConditionalDescription::work() {
  valueOf(condition);
  require(type >= If && type <= Switch && size >= 1 &&
              (type == Switch || size <= (type == If ? 2U : 1U)),
          "that type of condition cannot have so many bodies");
  ConditionalWork made{condition, type, {}, std::make_shared<std::vector<Handle>>()};
  for (unsigned index = 0; index < size; ++index)
    made.handles->push_back(made.bodies.emplace_back(handles<Graph>().add({}))->handle);
  bodies = made.handles->data();
  return made;
}

void perform(const ConditionalWork &work, Timeline &timeline) {
  const auto runBody = [&](uint32_t index) {
    if (index < work.bodies.size())
      perform(GraphWork{work.bodies[index]}, timeline);
  };
  const uint32_t &value = valueOf(work.condition);
  if (work.type == While)
    while (value != 0 && currentContext().fault == Status::Success)
      runBody(0);
  else
    runBody(work.type == Switch ? value : (value != 0 ? 0 : 1));
}

KLOUPE_ENTRY(cudaGraphConditionalHandleCreate, Context, createCondition);
KLOUPE_ENTRY(cuGraphConditionalHandleCreate, Context,
             [](Address *made, Handle graph, Handle, unsigned initial, unsigned flags) {
               createCondition(made, graph, initial, flags);
             });

} // namespace kloupe::cuda
