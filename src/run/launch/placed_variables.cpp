#include "launch/placed_variables.h"

#include "support/error.h"
#include "support/text.h"

namespace kloupe::launch {

std::map<uint64_t, std::string> placedVariables(const Program &program) {
  std::map<uint64_t, std::string> placed;
  for (const std::string_view word : split(program.linkOptions, ' ')) {
    const std::vector<std::string_view> parts = split(word, '=');
    if (parts.front() != "--defsym")
      continue;
    const std::string number(parts.back());
    char *end = nullptr;
    const uint64_t address = std::strtoull(number.c_str(), &end, 0);
    if (parts.size() != 3 || address == 0 || *end != 0)
      fail("'{}' is not --defsym=NAME=ADDRESS", word);
    placed[address] = parts[1];
  }
  return placed;
}

void placeVariable(Program &program, const std::string &name, uint64_t address) {
  program.linkOptions +=
      fmt::format("{}--defsym={}={:#x}", program.linkOptions.empty() ? "" : " ", name, address);
}

} // namespace kloupe::launch
