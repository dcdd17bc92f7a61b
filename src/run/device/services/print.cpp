// A work-item's call of printf: reads its format and arguments, and passes the text on.
#include "device/services/print_format.h"
#include "device/services/services.h"

namespace kloupe::engine {

void print(Group &group, uint32_t site) {
  const Operands call = group.operands(site, group.context.item);
  std::vector<PrintArgument> arguments;
  for (size_t index = 1; index < call.size(); ++index) {
    PrintArgument &argument = arguments.emplace_back(PrintArgument{
        .laneSize = call.shape(index).laneSize, .isFloat = call.shape(index).isFloat});
    for (unsigned lane = 0; lane < call.shape(index).lanes; ++lane)
      argument.lanes.push_back(call.bits(index, lane));
  }
  const auto readString = [&](uint64_t address) { return group.readString(site, address); };
  Printed printed = formatPrint(readString(call.bits(0)), arguments, readString,
                                group.reporter.roomToPrint(), group.info.sites[site].size);
  if (!printed.fault.empty())
    group.report(FindingKind::InvalidArgument, site,
                 [&](Finding &finding) { finding.message = printed.fault; });
  call.answer(group.reporter.print(std::move(printed.text)) && printed.valid ? 0 : -1);
}

} // namespace kloupe::engine
