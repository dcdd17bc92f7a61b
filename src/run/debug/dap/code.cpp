// The requests of an editor's disassembly view.
#include "debug/dap/adapter.h"

#include <llvm/ADT/StringRef.h>

namespace kloupe::debug::dap {
namespace {

constexpr int64_t mostInstructions = 10000;

uint64_t addressIn(const Json &arguments, const char *field) {
  const std::string text = arguments.at(field);
  uint64_t address = 0;
  if (llvm::StringRef(text).getAsInteger(0, address))
    fail("'{}' is no address", text);
  return address + arguments.value("offset", int64_t{0});
}

} // namespace

Json Adapter::disassemble(const Json &arguments) {
  const Symbols &symbols = *debugger.codeOf({}).first;
  const std::vector<Instruction> &code = symbols.instructions;
  const uint64_t address = addressIn(arguments, "memoryReference");
  const auto start = std::ranges::find(code, address, &Instruction::reference);
  if (start == code.end())
    fail("no instruction starts at {:#x}", address);
  const int64_t first = (start - code.begin()) + arguments.value("instructionOffset", 0);
  const int64_t count = std::min(arguments.at("instructionCount").get<int64_t>(), mostInstructions);
  Json list = Json::array();
  for (int64_t index = first; index < first + count; ++index) {
    // The protocol wants exactly as many as were asked for.
    if (index < 0 || index >= std::ssize(code)) {
      list.push_back({{"address", "-1"}, {"instruction", ""}, {"presentationHint", "invalid"}});
      continue;
    }
    const Instruction &instruction = code[index];
    const SourcePlace place = symbols.placeOfSite(instruction.sites.back());
    Json &entry = list.emplace_back(Json{{"address", fmt::format("{:#x}", instruction.reference)},
                                         {"instruction", instruction.text},
                                         {"line", place.line - 1 + firstLine}});
    if (index == std::max<int64_t>(first, 0) ||
        symbols.placeOfSite(code[index - 1].sites.back()).file != place.file)
      entry["location"] = describe(*place.file);
    if (const Function &function = symbols.functionOf(instruction);
        function.firstInstruction == index)
      entry["symbol"] = function.name;
    else if (!instruction.labels.empty())
      entry["symbol"] = instruction.labels.front();
  }
  return {{"instructions", list}};
}

Json Adapter::setInstructionBreakpoints(const Json &arguments) {
  return replaceBreakpoints(instructionOwner, arguments.at("breakpoints"), [](const Json &each) {
    return Location{.address = addressIn(each, "instructionReference")};
  });
}

} // namespace kloupe::debug::dap
