#include "cli/input.h"

#include "assemble/readable.h"
#include "cli/compiling/source_input.h"
#include "cli/messages.h"
#include "formats/arch.h"
#include "formats/spellings.h"
#include "formats/walk.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

#include <algorithm>
#include <set>

namespace kloupe::cli {
namespace {

bool matchesFunction(const std::string &pattern, const std::string &name) {
  return pattern.empty() || matchesGlob(pattern, name) ||
         std::ranges::any_of(formats::spellingsOf(name), [&](const std::string &spelling) {
           return matchesGlob(pattern, spelling);
         });
}

std::string firstFew(const std::set<std::string> &all) {
  constexpr size_t most = 12;
  std::vector<std::string> names(all.begin(), all.end());
  if (names.size() <= most)
    return join(names, ", ");
  return fmt::format("{} and {} more", join(std::span(names).first(most), ", "),
                     names.size() - most);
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
  model::Part file = model::Part::of(path, readFile(path), raw ? "raw" : "");
  if (assemble::isAssembly(file))
    return model::Part::of(path, assemble::assembleToRead(path, file.load(), arch, messages()));
  return compileIfSource(std::move(file), arch, buildOptions, lines);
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

bool Input::selectsFunction(const std::string &name) const { return matchesFunction(kernel, name); }

void Input::selectFunctions(model::Module &module) const {
  std::erase_if(module.functions, [&](const model::Function &function) {
    return !matchesFunction(kernel, function.name);
  });
}

void Input::forEachModule(const model::Part &root,
                          const std::function<void(model::Module &)> &visit) const {
  forEachWholeModule(root, [&](model::Module &module) {
    selectFunctions(module);
    visit(module);
  });
}

void Input::forEachWholeModule(const model::Part &root,
                               const std::function<void(model::Module &)> &visit) const {
  formats::requireKnown(root);
  bool any = false;
  formats::walk(root, readOptions(), [&](formats::Node &node) {
    if (!node.contents.module || !selects(node.contents.module->arch))
      return;
    model::Module &module = *node.contents.module;
    auto isSelected = [&](const model::Function &each) { return selectsFunction(each.name); };
    if (!kernel.empty() && std::ranges::none_of(module.functions, isSelected))
      return;
    any = true;
    visit(module);
  });
  if (!any)
    failOnNoMatch(root);
}

void Input::failOnNoMatch(const model::Part &root) const {
  std::set<std::string> names;
  bool anySelected = false;
  formats::walk(root, {.brief = kernel.empty(), .arch = arch}, [&](formats::Node &node) {
    if (!node.contents.module || !selects(node.contents.module->arch))
      return;
    anySelected = true;
    for (const model::Function &function : node.contents.module->functions)
      names.insert(function.name);
  });
  if (!names.empty())
    fail("{}: no function matches '{}'; it has {}", path, kernel, firstFew(names));
  if (!arch.empty() && !anySelected)
    formats::walk(root, {.brief = true}, [&](formats::Node &node) {
      names.insert(node.contents.module ? node.contents.module->arch : node.part.arch);
    });
  names.erase("");
  if (!names.empty())
    fail("{}: no code matches --arch {}; it has code for {}", path, arch, firstFew(names));
  fail("{}: no code matches: kloupe finds no functions in this {}", path,
       formats::requireKnown(root).description);
}

void UndecodedModules::add(const model::Module &module, const Error &error) {
  std::string message = error.what();
  std::string reason = message.substr(message.starts_with(module.name) ? module.name.size() : 0);
  auto cause = std::ranges::find(causes, reason, &Cause::reason);
  if (cause == causes.end())
    cause = causes.insert(cause, {reason, message});
  ++cause->count;
}

void UndecodedModules::report(bool anyDecoded, Severity severity) const {
  for (const Cause &cause : causes) {
    std::string message = cause.firstMessage;
    if (cause.count > 1)
      message += fmt::format("; in all, {} modules were not decoded", cause.count);
    if (!anyDecoded && &cause == &causes.back())
      throw Error(message);
    messages().report(severity, message);
  }
}

} // namespace kloupe::cli
