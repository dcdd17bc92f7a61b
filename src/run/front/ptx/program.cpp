#include "front/ptx/program.h"

#include "formats/walk.h"
#include "front/ptx/addresses.h"
#include "front/ptx/front_end.h"
#include "support/text.h"

#include <charconv>
#include <set>

namespace kloupe::engine::ptx {
namespace {

using namespace formats::nvidia;

/// The newest target whose instructions the engine has.
constexpr unsigned newestArchitecture = 90;

unsigned numberOf(std::string_view arch) {
  unsigned number = 0;
  arch.remove_prefix(std::min(arch.size(), arch.find('_') + 1));
  std::from_chars(arch.data(), arch.data() + arch.size(), number);
  return number;
}

std::vector<model::Module> modulesIn(const std::string &name, const Bytes &bytes) {
  std::vector<model::Module> modules;
  formats::walk(model::Part::of(name, bytes), {.lines = true}, [&](formats::Node &node) {
    if (node.contents.module && node.contents.module->isa == model::Isa::Ptx &&
        node.contents.module->detail)
      modules.push_back(std::move(*node.contents.module));
  });
  if (modules.empty())
    fail("{} holds no PTX", name);
  return modules;
}

/// A file may hold each module for several targets. As a driver does, this takes the newest that
/// the GPU can run, and from other targets only the modules that have kernels of their own.
std::vector<model::Module> choose(std::vector<model::Module> modules, const std::string &name,
                                  const std::string &arch) {
  const unsigned gpu = arch.empty() ? newestArchitecture : numberOf(arch);
  if (gpu == 0)
    fail("{} holds PTX, but the arch \"{}\" is not one such as sm_90", name, arch);
  std::ranges::sort(modules, {}, [&](const model::Module &module) {
    const unsigned target = numberOf(module.arch);
    return std::tuple(module.arch != arch, target <= gpu ? gpu - target : target,
                      !module.arch.ends_with('a'), module.name);
  });
  const std::string best = modules.front().arch;
  if (!arch.empty() && numberOf(best) > gpu)
    fail("{} has no PTX that {} can run; its oldest is for {}", name, arch, best);

  std::vector<model::Module> chosen;
  std::set<std::string> kernels;
  for (model::Module &module : modules) {
    bool isWanted = module.arch == best;
    for (const model::Function &function : module.functions)
      isWanted |= function.kernel && kernels.insert(function.name).second;
    if (isWanted && (arch.empty() || numberOf(module.arch) <= gpu))
      chosen.push_back(std::move(module));
  }
  return chosen;
}

/// Without .address_size, addresses have 32 bits. But the directive only came with PTX 2.3, and
/// before that, a module says which it has by the way in which it uses them.
unsigned addressBitsOf(const Unit &unit) {
  if (unit.detail->addressBits)
    return *unit.detail->addressBits;
  for (const auto &[origin, body] : unit.detail->bodies)
    for (const PtxStatement &statement : body.statements)
      if (statement.opcode.starts_with("ld.param") && statement.opcode.ends_with("64") &&
          !statement.opcode.ends_with("f64"))
        return 64;
  return 32;
}

bool isLasting(const PtxVariable &variable) {
  return variable.space == PtxSpace::Global || variable.space == PtxSpace::Constant ||
         variable.space == PtxSpace::Other;
}

} // namespace

void failAt(const Unit &unit, uint32_t line, std::string_view message) {
  fail("{}:{}: {}", unit.file, line, message);
}

std::string_view nameOfParameter(const Routine &kernel, const PtxVariable &parameter) {
  const std::string &name = kernel.function.name;
  return parameter.name.starts_with(name + "_param_") ? parameter.name.substr(name.size() + 1)
                                                      : parameter.name;
}

bool holdsPtx(const launch::Program &program) {
  bool found = false;
  formats::walk(model::Part::of("", Bytes::own(program.binary)), {.brief = true},
                [&](formats::Node &node) { found |= node.formatName() == "ptx"; });
  return found;
}

LinkedProgram::LinkedProgram(const launch::Program &program) {
  const auto addFile = [&](const std::string &name, std::string contents) {
    for (model::Module &module :
         choose(modulesIn(name, Bytes::own(std::move(contents))), name, program.arch)) {
      const bool isNested = !module.name.empty() && module.name != name;
      std::string file = isNested ? fmt::format("{}({})", name, module.name) : name;
      add(std::move(file), std::move(module));
    }
  };
  addFile(program.binaryName.empty() ? "program.ptx" : program.binaryName,
          {program.binary.begin(), program.binary.end()});
  for (const launch::SourceFile &file : program.linked)
    addFile(file.name, file.text);
}

void LinkedProgram::add(std::string file, model::Module module) {
  Unit &unit = units.emplace_back(Unit{std::move(file), std::move(module)});
  unit.detail = &dynamic_cast<const PtxDetail &>(*unit.module.detail);
  if (std::string_view damage = unit.detail->damage; !damage.empty())
    fail("{}:{}", unit.file,
         damage.starts_with("line ") ? damage.substr(damage.find(' ') + 1) : damage);
  unit.architecture = unit.module.arch.empty() ? newestArchitecture : numberOf(unit.module.arch);
  unit.lines = splitLines(unit.detail->text.text());
  const unsigned bits = addressBitsOf(unit);
  if (bits != 32 && bits != 64)
    fail("{}: .address_size must be 32 or 64", unit.file);
  if (units.size() > 1 && bits != addressBits)
    fail("{} has {}-bit addresses, and cannot be linked with {}", unit.file, bits,
         units.front().file);
  addressBits = bits;

  for (const model::Function &function : unit.module.functions) {
    const PtxBody &body = unit.detail->bodies.at(function.code.origin());
    Routine &routine = routines.emplace_back(
        Routine{unit, function, body, codeWindow.begin + functionStride * routines.size()});
    for (const PtxVariable &variable : body.variables) {
      // Before PTX 1.4, a kernel declared its parameters in its body.
      const bool isOldParameter = function.kernel && body.parameters == 0 &&
                                  variable.space == PtxSpace::Parameter && variable.scope == 1 &&
                                  unit.detail->version < std::pair(1, 4);
      if (variable.scope == ptxParameterScope || isOldParameter)
        (routine.results.size() < body.results ? routine.results : routine.parameters)
            .push_back(&variable);
    }
    unit.routines[function.name] = &routine;
    if (function.kernel)
      kernels.emplace(function.name, &routine);
    if (body.linkage == PtxLinkage::Internal)
      continue;
    const Routine *&known = visibleRoutines[function.name];
    if (!known || (known->body.linkage == PtxLinkage::Weak && body.linkage != PtxLinkage::Weak))
      known = &routine;
  }
  for (const auto &[name, variable] : unit.detail->variables) {
    if (variable.linkage == PtxLinkage::Internal || variable.linkage == PtxLinkage::External)
      continue;
    Declared &known = visibleVariables[name];
    if (!known.variable ||
        (known.variable->linkage == PtxLinkage::Weak && variable.linkage != PtxLinkage::Weak))
      known = {&unit, &variable};
  }
}

const Routine *LinkedProgram::findRoutine(const Unit &user, std::string_view name) const {
  if (const auto alias = user.detail->aliases.find(name); alias != user.detail->aliases.end())
    name = alias->second;
  if (const auto own = user.routines.find(name);
      own != user.routines.end() && own->second->body.linkage != PtxLinkage::Weak)
    return own->second;
  const auto visible = visibleRoutines.find(name);
  return visible == visibleRoutines.end() ? nullptr : visible->second;
}

const Routine *LinkedProgram::findKernel(std::string_view name) const {
  const auto found = kernels.find(name);
  return found == kernels.end() ? nullptr : found->second;
}

Declared LinkedProgram::definitionOf(Declared declared) const {
  const PtxLinkage linkage = declared.variable->linkage;
  if (linkage != PtxLinkage::External && linkage != PtxLinkage::Weak)
    return declared;
  const auto found = visibleVariables.find(declared.variable->name);
  return found == visibleVariables.end() ? declared : found->second;
}

std::vector<Declared> LinkedProgram::lastingVariables() const {
  std::vector<Declared> all;
  for (const Unit &unit : units) {
    const size_t first = all.size();
    const auto consider = [&](const PtxVariable &variable) {
      if (isLasting(variable) && variable.linkage != PtxLinkage::External &&
          definitionOf({&unit, &variable}).variable == &variable)
        all.push_back({&unit, &variable});
    };
    for (const auto &[name, variable] : unit.detail->variables)
      consider(variable);
    for (const auto &[origin, body] : unit.detail->bodies)
      std::ranges::for_each(body.variables, consider);
    std::ranges::sort(all.begin() + static_cast<ptrdiff_t>(first), all.end(), {},
                      [](const Declared &declared) { return declared.variable->name.data(); });
  }
  return all;
}

} // namespace kloupe::engine::ptx
