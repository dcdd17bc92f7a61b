#include "engine/front_ends.h"

#include "formats/walk.h"
#include "front/amd/amd.h"
#include "front/opencl/opencl.h"
#include "front/ptx/front_end.h"

#include <algorithm>
#include <cctype>

namespace kloupe::engine {
namespace {

/// Why no front end takes the program's binary.
std::string causeOfRefusal(const launch::Program &program) {
  if (program.binaryName.empty())
    return "the program has no source, only a driver's binary";
  const std::string &name = program.binaryName;
  const Bytes bytes(program.binary, nullptr);
  const formats::Format *format = formats::identify(model::Part::of(name, bytes));
  if (format && format->name.starts_with("utf-"))
    return fmt::format("{} is {}; save it as UTF-8", name, format->description);
  const auto isStray = [](unsigned char byte) { return byte < ' ' && std::isspace(byte) == 0; };
  const std::string_view text = bytes.text();
  // A tenth of random bytes are control characters.
  if (const auto stray = std::ranges::find_if(text, isStray);
      !format && stray != text.end() &&
      (text.substr(stray - text.begin()).starts_with("\x1b[") ||
       std::ranges::count_if(text, isStray) * 16 < std::ssize(text)))
    return fmt::format("{}:{}: the text holds {}; remove {}", name,
                       std::count(text.begin(), stray, '\n') + 1,
                       *stray == '\x1b' ? "a terminal's colour codes"
                       : *stray == 0    ? "a NUL byte"
                                        : "a control character",
                       *stray == '\x1b' ? "them" : "it");
  return fmt::format(
      "{} holds neither PTX nor AMD code, and the launch has no source (its format: {})", name,
      format ? format->description : "unknown");
}

} // namespace

std::unique_ptr<FrontEnd> loadFrontEnd(const launch::Program &program, bool describeMacros) {
  if (!program.units.empty())
    return loadOpenCl(program, describeMacros);
  if (ptx::holdsPtx(program))
    return ptx::loadPtx(program);
  if (std::unique_ptr<FrontEnd> amd = loadAmd(program))
    return amd;
  throw Unsupported(causeOfRefusal(program));
}

bool hasFrontEnd(const launch::Program &program) {
  return !program.units.empty() || ptx::holdsPtx(program) ||
         holdsAmdCode(Bytes(program.binary, nullptr));
}

} // namespace kloupe::engine
