// Source into an existing container: the original file, or the frame that the source carries.
#include "assemble/assembler.h"
#include "assemble/container/container.h"
#include "assemble/container/frame.h"
#include "assemble/container/patch.h"
#include "assemble/container/tree.h"
#include "support/text.h"

#include <algorithm>
#include <set>

namespace kloupe::assemble::container {
namespace {

using amd::Setting;

class Replacer {
public:
  /// If `hasOldCode`, the file's code is real, and edits can be told from what was there.
  Replacer(const model::Part &file, const Program &source, bool hasOldCode,
           const Diagnostics &diagnostics)
      : tree(file, source.arch), program(source), oldCodeIsReal(hasOldCode), messages(diagnostics) {
    for (size_t index = 0; index < tree.modules().size(); ++index)
      for (const model::Function &function : moduleAt(index).functions)
        if (!function.code.empty())
          byName[function.name].push_back({index, &function});
    rejectStrayDirectives(program);
  }

  std::vector<uint8_t> run(const std::vector<std::pair<uint64_t, Hole>> &holes) {
    std::map<size_t, std::vector<Replacement>> byModule;
    for (const AssembledFunction &function : program.functions) {
      Target target = choose(function);
      byModule[target.module].push_back(withContext(function.name, [&] {
        return plan(function, moduleAt(target.module), *target.function);
      }));
    }
    for (const auto &[at, hole] : holes)
      if (!taken.contains(tree.root().bytes.data() + at))
        fail("the source has no code for {}, which the container holds; to take only some "
             "functions from the source, use --into",
             hole.name);
    for (const auto &[index, replacements] : byModule)
      tree.modules()[index]->newBytes = patchModule(moduleAt(index), replacements, messages);
    return toVector(tree.assemble());
  }

private:
  struct Target {
    size_t module;
    const model::Function *function;
  };

  const model::Module &moduleAt(size_t index) const { return *tree.modules()[index]->module; }

  std::vector<Target> candidatesFor(const AssembledFunction &function) const {
    if (auto found = byName.find(function.name); found != byName.end())
      return found->second;
    std::vector<std::string> kernels;
    for (const auto &[name, targets] : byName)
      if (targets.front().function->kernel)
        kernels.push_back(name);
    bool nameless = program.functions.size() == 1 && function.name == defaultKernelName;
    if (nameless && kernels.size() == 1)
      return byName.at(kernels.front());
    constexpr size_t mostShown = 12;
    if (kernels.size() > mostShown) {
      kernels.resize(mostShown);
      kernels.emplace_back("...");
    }
    fail("{} {}; its kernels are: {}", tree.root().path,
         nameless ? "needs to be told which kernel to replace, by .kernel or --kernel"
                  : fmt::format("has no function {}", function.name),
         kernels.empty() ? "none" : join(kernels, ", "));
  }

  /// Functions that share a name within a module are taken in order.
  Target choose(const AssembledFunction &function) {
    std::vector<Target> candidates = candidatesFor(function);
    std::string heldFor = moduleAt(candidates.front().module).arch;
    std::erase_if(candidates,
                  [&](Target each) { return moduleAt(each.module).arch != function.arch; });
    if (candidates.empty())
      fail("{} is assembled for {}, but {} holds it for {}", function.name, function.arch,
           tree.root().path, heldFor);
    if (const Directive *number = findDirective(function.directives, directive::module);
        number && tree.modules().size() > 1) {
      Operands operands(*number, 1, 1, "a number");
      std::erase_if(candidates, [&](Target each) { return each.module != operands.number(0); });
      if (candidates.empty())
        operands.reject(fmt::format("that module has no {} for {}", function.name, function.arch));
    }
    if (candidates.front().module != candidates.back().module)
      fail("modules {} and {} both have {} for {}; say which is meant with {}",
           candidates.front().module, candidates.back().module, function.name, function.arch,
           directive::module);
    for (Target candidate : candidates)
      if (taken.insert(candidate.function->code.data()).second)
        return candidate;
    fail("the source has {} more than once", function.name);
  }

  Replacement plan(const AssembledFunction &function, const model::Module &module,
                   const model::Function &old) const {
    if (function.code.empty())
      fail("the function has no code");
    Diagnostics here = messages.within(function.name);
    for (std::string_view name : {directive::argument, directive::groupSize, directive::waveSize})
      if (findDirective(function.directives, name))
        here.warn("{} is for new containers; this one keeps its own", name);

    const amd::Layout &layout = *amd::Layout::of(module);
    Replacement replacement{&old, Bytes::own(function.code)};
    std::vector<Reference> references = parseReferences(function);
    if (!references.empty() && !layout.object)
      fail("a {} container has no place for '{}'", module.format, references[0].directiveText());
    if (!references.empty() || findDirective(program.directives, directive::container))
      replacement.references = std::move(references);

    Resources asked(function);
    if (!oldCodeIsReal || replacement.code.text() != old.code.text())
      coverRegisters(function, old, layout.at(old), asked, here);
    replacement.writes = planWrites(asked, layout.at(old), false, here);
    return replacement;
  }

  static AssembledFunction usageOf(const model::Function &old, const std::string &arch) {
    Program counted{.arch = arch, .functions = {{.arch = arch, .code = toVector(old.code.text())}}};
    countRegisters(counted);
    return std::move(counted.functions.front());
  }

  /// Raises each count that new code has outgrown, unless the source sets it to something new.
  void coverRegisters(const AssembledFunction &function, const model::Function &old,
                      const amd::FunctionLayout &layout, Resources &asked,
                      const Diagnostics &here) const {
    const amd::Gpu &gpu = *amd::findGpu(function.arch);
    bool countSpecial = layout.programInfo.empty();
    std::map<Setting, uint64_t> needed = registersNeeded(function, gpu, countSpecial);
    std::map<Setting, uint64_t> named = registersNeeded(function, gpu, false);
    std::map<Setting, uint64_t> before;
    if (oldCodeIsReal)
      before = registersNeeded(usageOf(old, function.arch), gpu, countSpecial);
    if (layout.find(Setting::AccumulatorOffset) && function.agprsUsed != 0)
      needed[Setting::Vgprs] =
          function.agprsUsed +
          std::max(needed[Setting::AccumulatorOffset], *layout.value(Setting::AccumulatorOffset));
    for (const auto &[name, setting, hexadecimal] : settingDirectives()) {
      std::optional<uint64_t> stated = layout.value(setting);
      if (!stated || !needed.contains(setting))
        continue;
      uint64_t declared = asked.values.contains(setting) ? asked.values[setting] : *stated;
      bool outgrown = named[setting] > declared ||
                      (needed[setting] > declared && needed[setting] > before[setting]);
      if (oldCodeIsReal && declared == *stated && outgrown) {
        here.note("{} goes from {} to {}", name, declared, needed[setting]);
        asked.values[setting] = needed[setting];
      } else if (named[setting] > declared) {
        here.warn("the code needs {} {}, but {} is declared", name, needed[setting], declared);
      }
    }
    bool isCallee = !old.kernel && oldCodeIsReal;
    if (isCallee && (needed[Setting::Vgprs] > before[Setting::Vgprs] ||
                     needed[Setting::Sgprs] > before[Setting::Sgprs]))
      here.warn("the function uses more registers than before; the kernels that call it must "
                "declare at least {} VGPRs and {} SGPRs",
                needed[Setting::Vgprs], needed[Setting::Sgprs]);
  }

  Tree tree;
  const Program &program;
  bool oldCodeIsReal;
  const Diagnostics &messages;
  std::map<std::string, std::vector<Target>> byName;
  std::set<const uint8_t *> taken; ///< The code that has a replacement.
};

} // namespace

std::string describedFormat(const Program &program) {
  const Directive *header = findDirective(program.directives, directive::container);
  return header ? Operands(*header, 2, 2, "\"FORMAT\", SIZE").text(0) : "";
}

std::vector<uint8_t> rebuild(const Program &program, const Diagnostics &diagnostics) {
  Frame frame = readFrame(program);
  return Replacer(model::Part::of("the container", frame.bytes), program, false, diagnostics)
      .run(frame.holes);
}

std::vector<uint8_t> replaceInto(const model::Part &original, const Program &program,
                                 const Diagnostics &diagnostics) {
  return Replacer(original, program, true, diagnostics).run({});
}

} // namespace kloupe::assemble::container
