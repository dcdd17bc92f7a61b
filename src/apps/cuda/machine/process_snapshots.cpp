// A launch that stands by itself, for `capture` to save and for the debugger to run. Each
// allocation keeps its address, so pointers in arguments and in memory work as they are.
#include "cuda/machine/process.h"

namespace kloupe::cuda {

launch::Launch Process::snapshot(const Module &module, const launch::Launch &launch) {
  launch::Launch whole = launch;
  std::map<Address, size_t> indices;
  const auto reach = [&](Address address) -> std::optional<size_t> {
    engine::Allocation *found = address == 0 ? nullptr : memory.find(address);
    if (!found || found->freed || address - found->address > found->bytes.size())
      return std::nullopt;
    const auto [entry, isNew] = indices.try_emplace(found->address, whole.memory.size());
    const uint64_t size = found->bytes.size();
    if (isNew)
      whole.memory.push_back({.bytes = {found->bytes.begin(), found->bytes.end()},
                              .written = found->isAlwaysSet ? launch::RangeSet::whole(size)
                                                            : found->setRanges({0, size}),
                              .svmAddress = found->address});
    return entry->second;
  };
  const auto wordAt = [](const std::vector<uint8_t> &bytes, size_t offset) {
    Address word = 0;
    std::memcpy(&word, &bytes[offset], sizeof word);
    return word;
  };

  for (launch::Argument &argument : whole.arguments) {
    const std::vector<uint8_t> bytes = std::get<launch::ValueArgument>(argument).bytes;
    for (size_t offset = 0; offset + sizeof(Address) <= bytes.size(); offset += sizeof(Address)) {
      const std::optional<size_t> index = reach(wordAt(bytes, offset));
      if (index && bytes.size() == sizeof(Address))
        argument = launch::BufferArgument{*index, 0, whole.memory[*index].bytes.size(),
                                          wordAt(bytes, 0) - whole.memory[*index].svmAddress};
    }
  }
  for (const VariableFacts &variable : module.facts.variables)
    reach(variable.block.address);
  const Address lowest = memory.all().empty() ? 0 : memory.all().begin()->first;
  for (size_t index = 0; index < whole.memory.size(); ++index)
    for (size_t offset = 0; offset + sizeof(Address) <= whole.memory[index].bytes.size();
         offset += sizeof(Address))
      if (const Address word = wordAt(whole.memory[index].bytes, offset);
          word >= lowest && word >> 48 == 0)
        reach(word);
  return whole;
}

LaunchReply Process::offer(Module &module, launch::Launch &launch, const Launch &message) {
  const serve::Action action = handler.choose({module.source, launch.kernel, launch.number}).action;
  if (action == serve::Action::Pass)
    return run(module, launch, message, false);
  launch::Launch whole = snapshot(module, launch);
  if (action == serve::Action::Record) {
    handler.recordInputs(whole, message.origin.stack);
    LaunchReply outcome = run(module, launch, message, false);
    if (outcome.fault != Status::Success)
      return outcome;
    for (launch::Memory &copy : whole.memory)
      if (const engine::Allocation *now = memory.find(copy.svmAddress); now && !now->freed)
        copy.output.emplace(now->bytes.begin(), now->bytes.end());
    handler.recordOutputs(whole);
    return outcome;
  }

  serve::RunOutcome debugged = handler.run(whole, {{message.origin.stack}});
  if (!debugged.ran)
    return run(module, launch, message, false);
  LaunchReply outcome{.printed = std::move(debugged.printed)};
  for (launch::Memory &copy : whole.memory) {
    engine::Allocation &allocation = *memory.find(copy.svmAddress);
    const Record *record = recordAt(copy.svmAddress);
    if (record && record->kind == MemoryKind::Registered &&
        !std::ranges::equal(copy.bytes, allocation.bytes))
      outcome.changedCopies.push_back({copy.svmAddress, copy.bytes.size()});
    std::ranges::copy(copy.bytes, allocation.bytes.begin());
    allocation.summarize(std::move(copy.written));
  }
  return outcome;
}

} // namespace kloupe::cuda
