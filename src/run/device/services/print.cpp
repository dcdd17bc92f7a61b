// A work-item's call of printf: reads its format and arguments, and passes the text on.
#include "device/services/print_format.h"
#include "device/services/services.h"

namespace kloupe::engine {

void print(Group &group, uint32_t site) {
  const Operands call = group.operands(site, group.context.item);
  std::vector<PrintArgument> arguments;
  for (size_t index = 1; index < call.size(); ++index) {
    PrintArgument &argument = arguments.emplace_back(PrintArgument{call.shape(index).laneSize});
    for (unsigned lane = 0; lane < call.shape(index).lanes; ++lane)
      argument.lanes.push_back(call.bits(index, lane));
  }
  const auto readString = [&](uint64_t address) { return group.readString(site, address); };
  auto [text, valid] =
      formatPrint(readString(call.bits(0)), arguments, readString, group.reporter.roomToPrint());
  call.answer(group.reporter.print(std::move(text)) && valid ? 0 : -1);
}

} // namespace kloupe::engine
