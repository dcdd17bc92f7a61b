#include "cli/input.h"

#include "cli/compiling/source_input.h"
#include "cli/messages.h"
#include "formats/arch.h"
#include "formats/walk.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

#include <llvm/Demangle/Demangle.h>

#include <set>

namespace kloupe::cli {
namespace {

bool matchesFunction(const std::string &pattern, const std::string &name) {
  const std::string plain = llvm::demangle(name);
  if (matchesGlob(pattern, name) || matchesGlob(pattern, plain))
    return true;
  // "void ns::scale<float>(float*)" also answers to "ns::scale<float>", "ns::scale" and "scale".
  std::string bare = plain.substr(plain.starts_with("void ") ? 5 : 0);
  for (char opening : {'(', '<'})
    if (matchesGlob(pattern, bare = bare.substr(0, bare.find(opening))))
      return true;
  return matchesGlob(pattern, bare.substr(bare.rfind(':') + 1));
}

std::string firstFew(const std::set<std::string> &all) {
  constexpr size_t most = 12;
  std::vector<std::string> names(all.begin(), all.end());
  if (names.size() <= most)
    return join(names, ", ");
  return fmt::format("{} and {} more", join(std::span(names).first(most), ", "),
                     names.size() - most);
}

std::set<std::string> architecturesIn(const model::Part &root) {
  std::set<std::string> names;
  formats::walk(root, {.brief = true}, [&](formats::Node &node) {
    names.insert(node.contents.module ? node.contents.module->arch : node.part.arch);
  });
  names.erase("");
  return names;
}

} // namespace

void Input::declare(Arguments &arguments) {
  arguments.positional("FILE", &path, "The file to read, or - for standard input");
  declareSelection(arguments);
}

void Input::declareSelection(Arguments &arguments) {
  arguments.option("--kernel", "NAME", &kernel, "Only these functions: a name or a glob");
  arguments.option("--arch", "ARCH", &arch,
                   "The GPU to select, to compile source for, or of a file that names none");
  arguments.option("--options", "STRING", &buildOptions,
                   "For OpenCL source: the options of clBuildProgram");
  arguments.flag("--raw", &raw, "Take the file as bare machine code for --arch");
}

model::Part Input::open() const {
  return compileIfSource(model::Part::of(path, readFile(path), raw ? "raw" : ""), arch,
                         buildOptions, lines);
}

formats::ReadOptions Input::readOptions() const {
  formats::ReadOptions options{.lines = lines, .arch = arch, .diagnostics = messages()};
  if (!kernel.empty())
    options.wantsFunction = [pattern = kernel](const std::string &name) {
      return matchesFunction(pattern, name);
    };
  return options;
}

bool Input::selects(const std::string &moduleArch) const {
  return formats::archSelects(arch, moduleArch);
}

void Input::selectFunctions(model::Module &module) const {
  if (kernel.empty())
    return;
  std::erase_if(module.functions, [&](const model::Function &function) {
    return !matchesFunction(kernel, function.name);
  });
}

void Input::forEachModule(const model::Part &root,
                          const std::function<void(model::Module &)> &visit) const {
  formats::requireKnown(root);
  bool any = false;
  std::set<std::string> refused;
  formats::walk(root, readOptions(), [&](formats::Node &node) {
    if (!node.contents.module || !selects(node.contents.module->arch))
      return;
    model::Module &module = *node.contents.module;
    if (!any && !kernel.empty())
      for (const model::Function &function : module.functions)
        refused.insert(function.name);
    selectFunctions(module);
    if (!kernel.empty() && module.functions.empty())
      return;
    any = true;
    visit(module);
  });
  if (any)
    return;
  if (!refused.empty())
    fail("{}: no function matches '{}'; it has {}", path, kernel, firstFew(refused));
  if (const std::set<std::string> held = architecturesIn(root); !arch.empty() && !held.empty())
    fail("{}: no code matches --arch {}; it has code for {}", path, arch, firstFew(held));
  fail("{}: no code matches; 'kloupe info' shows what the file holds", path);
}

} // namespace kloupe::cli
