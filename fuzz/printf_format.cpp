// A kernel's printf. Up to a NUL, the input is the format; each later byte is an argument's shape.
#include "device/services/print_format.h"
#include "target.h"

void kloupe::fuzz::run(const Bytes &input) {
  const std::string_view format = input.text().substr(0, input.text().find('\0'));
  std::vector<engine::PrintArgument> arguments;
  for (uint64_t at = format.size() + 1; at < input.size(); ++at) {
    const uint8_t shape = input.u8(at, "an argument");
    const uint64_t bits = shape * uint64_t{0x9e3779b97f4a7c15};
    arguments.push_back({1U << (shape & 3), std::vector<uint64_t>((shape >> 2 & 15) + 1, bits)});
  }
  engine::formatPrint(format, arguments, [&](uint64_t) { return std::string(format); }, 1 << 16);
}
