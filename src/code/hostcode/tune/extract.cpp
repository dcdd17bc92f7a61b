// One function as assembly that a person can read and edit.
#include "formats/demangle.h"
#include "hostcode/tune/split.h"
#include "hostcode/where/query.h"
#include "support/terminal.h"
#include "support/text.h"

#include <llvm/Demangle/Demangle.h>

#include <algorithm>

namespace kloupe::hostcode {
namespace {

/// "dot" for "float math::dot<float>(float const*)".
std::string shortName(const std::string &mangled) {
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(mangled.c_str()))
    return mangled;
  std::unique_ptr<char, decltype(&std::free)> name(demangler.getFunctionBaseName(nullptr, nullptr),
                                                   &std::free);
  return name ? name.get() : mangled;
}

std::string chooseFunction(const Extraction &request, const std::vector<std::string> &defined) {
  std::vector<std::string> matches, shortNames;
  for (const std::string &name : defined)
    if (namesFunction(request.function, name))
      matches.push_back(name);
  bool exact = !matches.empty();
  for (const std::string &name : defined)
    if (shortNames.emplace_back(shortName(name)) == request.function && !exact)
      matches.push_back(name);
  if (matches.size() == 1)
    return matches.front();
  if (matches.empty()) {
    std::optional<std::string> near = nearestSpelling(request.function, shortNames);
    fail("{} has no code for a function called '{}'{}", request.source, request.function,
         near ? "; did you mean '" + *near + "'?"
              : "; an unused static or inline function has none");
  }
  for (std::string &name : matches)
    name = fmt::format("'{}' ({})", formats::demangle(name), name);
  fail("{} has several functions called '{}'; name one of {}", request.source, request.function,
       join(matches, ", "));
}

/// Drops what only tools need. Comments on loops, spills and constants stay.
std::string tidy(std::string_view assembly, std::string_view comment) {
  std::string text;
  for (std::string_view line : splitLines(assembly)) {
    if (trim(line).starts_with(".file") || trim(line).starts_with(".ident"))
      continue;
    size_t at = line.rfind(std::string(comment) + " ");
    std::string_view remark = at == std::string_view::npos ? "" : line.substr(at + comment.size());
    bool isNoise = remark.starts_with(" %") || remark.starts_with(" @") ||
                   remark.starts_with(" --") || remark.starts_with(" kill:") ||
                   remark.find(" = mem[") != std::string_view::npos;
    // A string may hold anything.
    if (isNoise && remark.find('"') == std::string_view::npos)
      line = line.substr(0, at);
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    if (!line.empty())
      text += std::string(line) + "\n";
  }
  return text;
}

} // namespace

std::string extractFunction(const Extraction &request, const std::string &folder) {
  Clang clang(request.source, request.options);
  TemporaryFolder scratch;
  auto choose = [&](const auto &defined) { return std::vector{chooseFunction(request, defined)}; };
  Split split = splitProgram(clang, request.source, choose, scratch);
  clang.run({"-g0", "-S", "-fno-addrsig", split.functions, "-o", scratch.file("function.s")});
  Bytes assembly = readFile(scratch.file("function.s"));

  const std::string &name = split.names.front();
  std::string stem = shortName(name);
  std::ranges::replace_if(stem, [](unsigned char c) { return !std::isalnum(c); }, '_');
  std::string_view comment =
      assembly.text().find("// -- Begin") == std::string_view::npos ? "#" : "//";
  std::string text =
      fmt::format("{0} {1}\n{0} Edit this, then: kloupe bench {2} --against {3}.s\n", comment,
                  printable(formats::demangle(name)), printable(request.source), stem);
  for (const std::string &option : request.options)
    text += fmt::format("{} {}{}\n", comment, optionMark, printable(option));
  makeFolder(folder);
  std::string path = fmt::format("{}/{}.s", folder, stem);
  writeFile(path, text + tidy(assembly.text(), comment));
  return path;
}

} // namespace kloupe::hostcode
