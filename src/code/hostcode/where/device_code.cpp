#include "hostcode/where/device_code.h"

#include "formats/demangle.h"
#include "formats/walk.h"
#include "support/text.h"

#include <fmt/core.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <map>
#include <set>

namespace kloupe::hostcode {
namespace {

using llvm::StringRef;

constexpr std::string_view sanitizerMark = "=========";

struct DevicePlace {
  std::string function;
  std::string offset;
};

/// "at f(int)+0x300 in k.cu:5", or from older versions "at 0x300 in k.cu:5:f(int)" and
/// "Device Frame:k.cu:5:f(int) [0x300]".
std::optional<DevicePlace> placeIn(StringRef line) {
  static const llvm::Regex current("( at |Device Frame: ?)(.+)\\+(0x[0-9a-f]+)");
  static const llvm::Regex older(" at (0x[0-9a-f]+) in ([^ ]*:[0-9]+:)?([^[]*[^[ ])");
  static const llvm::Regex olderFrame("Device Frame: ?([^ ]*:[0-9]+:)?(.+) \\[(0x[0-9a-f]+)\\]");
  constexpr size_t longest = 16384;
  llvm::SmallVector<StringRef, 4> parts;
  if (line.size() > longest || !line.contains("0x") || line.contains("Host Frame"))
    return std::nullopt;
  if (current.match(line, &parts) || olderFrame.match(line, &parts))
    return DevicePlace{parts[2].str(), parts[3].str()};
  if (older.match(line, &parts))
    return DevicePlace{parts[3].str(), parts[1].str()};
  return std::nullopt;
}

/// NVIDIA's demangler writes "f<(int)4, (bool)1>(const T1 *)" for "f<4, true>(float const*)".
/// This keeps only what both agree on: the name and template arguments, then the parameters.
std::pair<std::string, std::string> essenceOf(std::string name) {
  static const std::pair<llvm::Regex, StringRef> rules[] = {
      {llvm::Regex("\\(bool\\)1"), "true"},
      {llvm::Regex("\\(bool\\)0"), "false"},
      {llvm::Regex("[[:<:]]const[[:>:]]"), ""},
      {llvm::Regex("^void |\\(anonymous namespace\\)::|<unnamed>::| "), ""},
      {llvm::Regex("\\([A-Za-z_:0-9]+\\)(-?[0-9])"), "\\1"},
      {llvm::Regex("([0-9])[ul]+([,>])"), "\\1\\2"}};
  for (const auto &[pattern, replacement] : rules)
    while (pattern.match(name))
      name = pattern.sub(replacement, name);
  size_t open = std::min(name.find('('), name.size());
  return {name.substr(0, open), name.substr(open)};
}

/// The name in the file of the function that the report means, or else the report's own.
std::string nameInFile(const ModuleSearch &search, const std::string &reported) {
  auto [head, parameters] = essenceOf(reported);
  std::string bare = head.substr(0, head.find('<'));
  std::set<std::string> overloads;
  for (const model::Module &module : search.modules)
    for (const model::Function &function : module.functions) {
      // A callee inside a kernel is called $kernel$callee.
      StringRef own = StringRef(function.name).substr(function.name.rfind('$') + 1);
      if (!own.contains(StringRef(bare).substr(bare.rfind(':') + 1)))
        continue;
      auto [otherHead, otherParameters] = essenceOf(formats::demangle(own));
      if (otherHead == head && otherParameters == parameters)
        return function.name;
      if (otherHead == head)
        overloads.insert(function.name);
    }
  return overloads.size() == 1 ? *overloads.begin() : reported;
}

} // namespace

void restoreCallees(model::Module &module) {
  std::vector<model::Function> selected = std::exchange(module.functions, {});
  formats::walk(model::Part::of("", module.bytes), {.lines = true}, [&](formats::Node &node) {
    if (!node.contents.module)
      return;
    module.sourceFiles = node.contents.module->sourceFiles;
    bool insideSelected = false;
    for (model::Function &function : node.contents.module->functions) {
      bool isSelected = std::ranges::count(selected, function.name, &model::Function::name) > 0;
      insideSelected = function.address == 0 ? isSelected : insideSelected;
      if (isSelected || insideSelected)
        module.functions.push_back(std::move(function));
    }
  });
}

bool preferMachineCode(std::vector<model::Module> &modules) {
  auto isDevice = [](const model::Module &module) {
    return module.isa == model::Isa::Sass || module.isa == model::Isa::Amdgcn;
  };
  if (std::ranges::none_of(modules, isDevice))
    return false;
  std::erase_if(modules, std::not_fn(isDevice));
  return true;
}

bool namesKernel(const model::Part &program, std::string_view name) {
  bool found = false;
  formats::walk(program, {}, [&](formats::Node &node) {
    if (node.contents.module)
      for (const model::Function &function : node.contents.module->functions)
        found = found || (function.kernel && namesGpuFunction(name, function.name));
  });
  return found;
}

bool isSanitizerReport(std::string_view text) {
  return std::ranges::any_of(splitLines(text), [](std::string_view line) {
    return line.find(sanitizerMark) != std::string_view::npos && placeIn(line);
  });
}

std::vector<TraceLine> annotateSanitizerReport(const ModuleSearch &search, std::string_view text) {
  std::vector<TraceLine> lines;
  // A report repeats one place for every thread.
  std::map<std::pair<std::string, std::string>, Answer> answers;
  for (std::string_view line : splitLines(text)) {
    TraceLine &annotated = lines.emplace_back(TraceLine{std::string(line)});
    std::optional<DevicePlace> place = placeIn(line);
    if (!place)
      continue;
    annotated.culprit = answers.empty();
    auto [answer, isNew] = answers.try_emplace({place->function, place->offset});
    if (isNew) {
      Query query(place->offset);
      query.symbol = nameInFile(search, place->function);
      answer->second = locateInModules(search, query);
    }
    annotated.answer = answer->second;
  }
  return lines;
}

} // namespace kloupe::hostcode
