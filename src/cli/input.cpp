#include "cli/input.h"

#include "cli/messages.h"
#include "formats/arch.h"
#include "formats/walk.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

#include <llvm/Demangle/Demangle.h>

namespace kloupe::cli {

void Input::declare(Arguments &arguments) {
  arguments.positional("FILE", &path, "The file to read, or - for standard input");
  declareSelection(arguments);
}

void Input::declareSelection(Arguments &arguments) {
  arguments.option("--kernel", "NAME", &kernel, "Only these functions: a name or a glob");
  arguments.option("--arch", "ARCH", &arch, "The GPU to select, or of a file that names none");
  arguments.flag("--raw", &raw, "Take the file as bare machine code for --arch");
}

model::Part Input::open() const { return model::Part::of(path, readFile(path), raw ? "raw" : ""); }

formats::ReadOptions Input::readOptions() const {
  return {.lines = lines, .arch = arch, .diagnostics = messages()};
}

bool Input::selects(const std::string &moduleArch) const {
  return formats::archSelects(arch, moduleArch);
}

void Input::selectFunctions(model::Module &module) const {
  if (kernel.empty())
    return;
  std::erase_if(module.functions, [&](const model::Function &function) {
    std::string plain = llvm::demangle(function.name);
    return !matchesGlob(kernel, function.name) && !matchesGlob(kernel, plain) &&
           !matchesGlob(kernel, plain.substr(0, plain.find('(')));
  });
}

void Input::forEachModule(const model::Part &root,
                          const std::function<void(model::Module &)> &visit) const {
  bool any = false;
  formats::walk(root, readOptions(), [&](formats::Node &node) {
    if (!node.contents.module || !selects(node.contents.module->arch))
      return;
    selectFunctions(*node.contents.module);
    if (!kernel.empty() && node.contents.module->functions.empty())
      return;
    any = true;
    visit(*node.contents.module);
  });
  if (!any)
    fail("{}: no code matches; 'kloupe info' shows what the file holds", path);
}

} // namespace kloupe::cli
