#include "isa/gcn/address_tracker.h"

namespace kloupe::isa::gcn {

using model::Flow;
using model::RegisterFile;

std::optional<AddressTracker::Address>
AddressTracker::firstSource(const model::Instruction &instruction) const {
  if (instruction.reads.empty() || instruction.reads[0].file != RegisterFile::Sgpr)
    return std::nullopt;
  auto found = known.find(instruction.reads[0].first);
  return found == known.end() ? std::nullopt : std::optional(found->second);
}

void AddressTracker::add(Address &address, const model::Instruction &instruction, Code code) const {
  address.value += leading<int32_t>(code.subspan(4));
  auto relocation = std::ranges::lower_bound(function.relocations, instruction.address, {},
                                             &model::Relocation::address);
  if (relocation != function.relocations.end() &&
      relocation->address < instruction.address + instruction.size)
    address.symbol = relocation->symbol;
}

void AddressTracker::leadTo(const Address &address, model::Instruction &instruction) const {
  bool isInside = address.value - function.address < function.code.size();
  if (!address.symbol.empty()) {
    instruction.callees.push_back(address.symbol);
  } else if (instruction.flow == Flow::Return && isInside) {
    instruction.flow = Flow::Branch;
    instruction.targets.push_back(address.value);
  } else if (auto callee = functions.find(address.value); callee != functions.end()) {
    instruction.callees.push_back(callee->second->name);
  }
}

void AddressTracker::follow(model::Instruction &instruction, AddressRole role, Code code) {
  if (instruction.flow == Flow::Call && !instruction.targets.empty())
    leadTo({instruction.targets[0], {}}, instruction);
  std::optional<Address> address;
  if (role == AddressRole::GetPc)
    address = Address{instruction.address + instruction.size, {}};
  else if (role != AddressRole::None)
    address = firstSource(instruction);

  if (address && role == AddressRole::Add && instruction.size > 4) {
    add(*address, instruction, code);
  } else if (address && (role == AddressRole::Jump || role == AddressRole::Call)) {
    leadTo(*address, instruction);
    address.reset();
  } else if (role == AddressRole::Add) {
    address.reset();
  }

  for (const model::Registers &written : instruction.writes)
    if (written.file == RegisterFile::Sgpr)
      known.erase(known.lower_bound(written.first),
                  known.lower_bound(written.first + written.count));
  if (address && !instruction.writes.empty() && instruction.writes[0].file == RegisterFile::Sgpr)
    known[instruction.writes[0].first] = *address;
}

} // namespace kloupe::isa::gcn
