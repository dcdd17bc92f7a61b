#include "hostcode/where/load_base.h"

#include <fmt/core.h>

namespace kloupe::hostcode {
namespace {

constexpr uint64_t page = 4096;

/// How many frames are at calls, or nothing if one is not on an instruction at all.
std::optional<size_t> score(Program &program, std::span<const uint64_t> frames, uint64_t shift) {
  size_t calls = 0;
  for (uint64_t frame : frames) {
    if (isCallSite(program, frame - shift)) {
      ++calls;
      continue;
    }
    const model::Instruction *instruction = program.instructionOver(frame - shift);
    if (!instruction || instruction->address != frame - shift)
      return std::nullopt;
  }
  return calls;
}

} // namespace

bool isCallSite(Program &program, uint64_t address) {
  for (uint64_t end : {address, address + 1}) {
    const model::Instruction *call = program.instructionOver(end - 1);
    if (call && call->address + call->size == end &&
        (call->flow == model::Flow::Call ||
         (call->flow == model::Flow::Stop && !call->callees.empty())))
      return true;
  }
  return false;
}

bool isInProgramArea(model::Isa isa, uint64_t address) {
  auto between = [&](uint64_t low, uint64_t high) { return address >= low && address < high; };
  if (isa == model::Isa::AArch64)
    return between(0xaaaa'aaaa'0000, 0xaaac'0000'0000);
  return isa == model::Isa::X86 ? between(0x5655'5000, 0x6655'5000)
                                : between(0x5500'0000'0000, 0x6600'0000'0000);
}

std::optional<uint64_t> inferBase(Program &program, std::span<const uint64_t> frames) {
  const formats::host::Image &image = program.outline();
  if (frames.empty() || image.fixedAddress || image.format != "elf")
    return std::nullopt;
  // A few frames decide, and each costs the decoding of a function for every page.
  frames = frames.first(std::min<size_t>(frames.size(), 16));
  std::optional<size_t> best;
  std::optional<uint64_t> bestShift;
  bool tied = false;
  for (const formats::host::Section &section : image.sections) {
    if (!section.code)
      continue;
    for (uint64_t offset = (frames[0] - section.address) % page; offset < section.data.size();
         offset += page) {
      uint64_t shift = frames[0] - (section.address + offset);
      std::optional<size_t> calls = score(program, frames, shift);
      if (!calls || calls < best)
        continue;
      tied = calls == best;
      best = calls;
      bestShift = shift;
    }
  }
  if (!best || tied)
    return std::nullopt;
  return *bestShift + image.base;
}

void removeUnstatedBase(Program &program, std::span<Answer> answers) {
  const formats::host::Image &image = program.outline();
  std::vector<Answer *> loaded;
  std::vector<uint64_t> addresses;
  for (Answer &answer : answers) {
    if (image.placeOf(answer.address))
      continue;
    if (image.format != "elf" && image.placeOf(image.base + answer.address)) {
      answer.fileAddress = image.base + answer.address;
      answer.notes.emplace_back("taken as an offset from the image base");
    } else if (isInProgramArea(image.isa, answer.address)) {
      loaded.push_back(&answer);
      addresses.push_back(answer.address);
    }
  }
  std::optional<uint64_t> base = inferBase(program, addresses);
  for (Answer *answer : base ? loaded : std::vector<Answer *>()) {
    answer->fileAddress = answer->address - *base + image.base;
    answer->notes.push_back(
        fmt::format("this assumes the load base {:#x}, the only one that fits the code", *base));
  }
}

std::string whyOutside(const formats::host::Image &image, const Answer &answer, bool hasBase) {
  if (hasBase)
    return fmt::format("without the base this is {:#x}, which is in no section",
                       answer.fileAddress);
  if (image.fixedAddress && image.format == "elf")
    return "this is in no section of the file; it may be in a shared library";
  return "this is in no section of the file; if it is from a running process, give the address at "
         "which the file was loaded with --base";
}

} // namespace kloupe::hostcode
