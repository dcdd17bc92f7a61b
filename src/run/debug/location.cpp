#include "debug/location.h"

#include "support/text.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <charconv>

namespace kloupe::debug {
namespace {

std::string_view unquoted(std::string_view text) {
  bool quoted = text.size() >= 2 && (text[0] == '"' || text[0] == '\'') && text.back() == text[0];
  return quoted ? text.substr(1, text.size() - 2) : text;
}

bool contains(const std::vector<uint32_t> &files, uint32_t file) {
  return std::ranges::count(files, file) != 0;
}

/// The line of `position` in one of `files`, by either of its names; 0 if it is in none.
uint32_t lineIn(const std::vector<uint32_t> &files, Position position, const Symbols &symbols) {
  for (Position name : {position, symbols.shown(position)})
    if (contains(files, name.file))
      return name.line;
  return 0;
}

Resolution resolveLabel(const Location &location, const Symbols &symbols) {
  Resolution result;
  for (const Instruction &instruction : symbols.instructions)
    if (std::ranges::count(instruction.labels, location.function) != 0)
      result.sites.push_back(instruction.sites.back());
  return result;
}

Resolution resolveAddress(const Location &location, const Symbols &symbols) {
  Resolution result{.cameClose = symbols.isCompiled()};
  auto collect = [&](const auto &isIt) {
    for (const Instruction &instruction : symbols.instructions)
      if (isIt(instruction, symbols.functionOf(instruction)))
        result.sites.push_back(instruction.sites.back());
  };
  const uint64_t wanted = location.address.value_or(0);
  if (!location.function.empty()) {
    collect([&](const Instruction &instruction, const Function &function) {
      return instruction.address - symbols.instructions[function.firstInstruction].address ==
                 wanted &&
             function.answersTo(location.function);
    });
  } else {
    // Where each function counts from 0, a plain address is one in a kernel.
    collect([&](const Instruction &instruction, const Function &function) {
      return instruction.reference == wanted || (function.kernel && instruction.address == wanted);
    });
  }
  result.whyNone =
      symbols.isCompiled()
          ? fmt::format("no instruction starts at {}; see 'disassemble'", location.describe())
          : "OpenCL C source has no addresses";
  return result;
}

/// A line of the PTX or assembly text, or else the next that has an instruction.
Resolution resolveTextLine(const Location &location, const std::vector<uint32_t> &files,
                           const Symbols &symbols) {
  Resolution result{.cameClose = true};
  uint32_t best = UINT32_MAX;
  for (const Instruction &instruction : symbols.instructions) {
    uint32_t line = lineIn(files, instruction.textPosition, symbols);
    if (line >= location.line && line < best) {
      best = line;
      result.sites = {instruction.sites.back()};
    }
  }
  return result;
}

Resolution resolveFunction(const Location &location, const std::vector<uint32_t> &files,
                           const Symbols &symbols) {
  Resolution result{.isEntry = true};
  std::vector<std::string> names;
  for (const Function &function : symbols.functions) {
    names.push_back(function.name);
    bool named =
        location.function.empty() ? function.kernel : function.answersTo(location.function);
    bool placed = location.file.empty() || lineIn(files, function.declared, symbols) != 0;
    if (named && placed && function.firstSite < function.endSite)
      result.sites.push_back(function.entrySite);
  }
  std::optional<std::string> nearest = nearestSpelling(location.function, names);
  result.cameClose = nearest.has_value();
  result.whyNone =
      fmt::format("there is no function {}{}", location.describe(),
                  nearest                ? "; did you mean " + *nearest + "?"
                  : symbols.isCompiled() ? ", and no such label"
                                         : " (a static function that is never called has no code)");
  return result;
}

/// The first line from `line` on that has code, provided that `line` is inside the function.
uint32_t nextLineWithCode(const Function &function, uint32_t line,
                          const std::vector<uint32_t> &files, const Symbols &symbols) {
  uint32_t next = UINT32_MAX;
  uint32_t start = lineIn(files, function.declared, symbols);
  for (uint32_t site = function.firstSite; site < function.endSite; ++site) {
    uint32_t candidate = lineIn(files, symbols.sites[site].position, symbols);
    if (candidate != 0 && (start == 0 || candidate < start))
      start = candidate;
    if (candidate >= line)
      next = std::min(next, candidate);
  }
  return start <= line ? next : UINT32_MAX;
}

Resolution resolveLine(const Location &location, const std::vector<uint32_t> &files,
                       const Symbols &symbols) {
  uint32_t line = UINT32_MAX;
  for (const Function &function : symbols.functions)
    line = std::min(line, nextLineWithCode(function, location.line, files, symbols));
  Resolution result{.cameClose = true, .isLine = true};
  for (uint32_t site = 0; site < symbols.sites.size(); ++site)
    if (lineIn(files, symbols.sites[site].position, symbols) == line)
      result.sites.push_back(site);

  const SourceFile &file = symbols.files[files.front()];
  size_t length = file.text ? splitLines(*file.text).size() : SIZE_MAX;
  result.whyNone =
      location.line > length
          ? fmt::format("{} has only {}", file.name, counted(length, "line"))
          : fmt::format("line {} of {} has no code: it is outside any function, in a static "
                        "function that is never called, or left out by #if",
                        location.line, file.name);
  return result;
}

/// "*0x1c" or "*blur+8". Anything else that starts with a star is a glob.
std::optional<Location> parseAddress(std::string_view text) {
  if (!text.starts_with('*'))
    return std::nullopt;
  size_t plus = text.rfind('+');
  llvm::StringRef number = trim(text.substr(plus == text.npos ? 1 : plus + 1));
  uint64_t address = 0;
  if (number.getAsInteger(number.starts_with("0x") ? 0 : 10, address))
    return std::nullopt;
  return Location{.function = std::string(plus == text.npos ? "" : trim(text.substr(1, plus - 1))),
                  .address = address};
}

} // namespace

Location Location::parse(std::string_view text) {
  Location location;
  text = unquoted(text);
  if (std::optional<Location> address = parseAddress(text))
    return *address;
  if (size_t colon = text.substr(0, text.find("::")).rfind(':'); colon != text.npos) {
    location.file = unquoted(trim(text.substr(0, colon)));
    text = trim(text.substr(colon + 1));
    if (text.empty())
      fail("expected a line or a function after '{}:'", location.file);
  }
  if (text.find_first_of("0123456789+-") != 0) {
    location.function = text;
    return location;
  }
  auto [end, error] = std::from_chars(text.begin(), text.end(), location.line);
  if (error != std::errc() || end != text.end() || location.line == 0)
    fail("'{}' is not a line number", text);
  return location;
}

std::string Location::describe() const {
  if (address)
    return function.empty() ? fmt::format("*{:#x}", *address)
                            : fmt::format("*{}+{}", function, *address);
  std::string place = line != 0          ? std::to_string(line)
                      : function.empty() ? "the start of any kernel"
                                         : function;
  return file.empty() ? place : file + ":" + place;
}

Resolution resolve(const Location &location, Program &program) {
  const Symbols &symbols = program.symbols();
  if (location.address)
    return resolveAddress(location, symbols);
  std::vector<uint32_t> files;
  if (!location.file.empty()) {
    files = program.findFiles(location.file);
  } else {
    for (const Function &function : symbols.functions)
      if (function.kernel)
        files.push_back(symbols.shown(function.declared).file);
  }
  if (files.empty())
    return {.whyNone = "no code comes from a file called " + location.file};
  Resolution found = location.line != 0 ? resolveLine(location, files, symbols)
                                        : resolveFunction(location, files, symbols);
  if (!found.sites.empty())
    return found;
  Resolution inCode = location.line != 0 ? resolveTextLine(location, files, symbols)
                                         : resolveLabel(location, symbols);
  return inCode.sites.empty() ? found : inCode;
}

} // namespace kloupe::debug
