// A work-item's call of printf: reads its format and arguments, and passes the text on.
#include "device/print_format.h"
#include "device/worker.h"
#include "kernel/limits.h"

namespace kloupe::engine {

std::string Worker::readString(uint32_t site, uint64_t address) {
  const Location start = locate(address);
  std::string text;
  for (uint64_t offset = start.offset;
       text.size() <= limits::printedBytes && checkAccess(site, {start.object, offset}, 1, false);
       ++offset) {
    noteRead(site, {start.object, offset}, 1);
    const char letter =
        static_cast<char>(*plane({start.object, offset}, &abi::Object::data, context.item));
    if (letter == 0)
      break;
    text += letter;
  }
  return text;
}

void Worker::print(uint32_t site) {
  const Operands call = operands(site, context.item);
  std::vector<PrintArgument> arguments;
  for (size_t index = 1; index < call.size(); ++index) {
    PrintArgument &argument = arguments.emplace_back(PrintArgument{call.shape(index).laneSize});
    for (unsigned lane = 0; lane < call.shape(index).lanes; ++lane)
      argument.lanes.push_back(call.bits(index, lane));
  }
  const uint64_t room = limits::printedBytes - printed.size();
  auto [text, valid] = formatPrint(
      readString(site, call.bits(0)), arguments,
      [&](uint64_t address) { return readString(site, address); }, room);
  if (text.size() > room) {
    text.resize(room);
    valid = false;
    printedTooMuch = true;
  }
  call.answer(valid ? 0 : -1);
  if (!options.print)
    printed += text;
  else if (!isStopped())
    options.print(text);
}

} // namespace kloupe::engine
