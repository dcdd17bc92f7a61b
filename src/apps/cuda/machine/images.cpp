#include "cuda/machine/images.h"

#include "cuda/machine/device_runtime.h"
#include "formats/nvidia/formats.h"
#include "formats/nvidia/ptx.h"
#include "formats/walk.h"
#include "support/text.h"

#include <algorithm>
#include <filesystem>
#include <map>

namespace kloupe::cuda {
namespace {

namespace nvidia = formats::nvidia;

/// Only ptxas knows how many a kernel takes.
constexpr uint32_t assumedRegisters = 32;

/// 80 of "sm_80".
int capabilityOf(const std::string &arch) {
  return arch.starts_with("sm_") ? static_cast<int>(std::strtol(&arch[3], nullptr, 10)) : 0;
}

bool canRun(const Gpu &gpu, const std::string &arch) {
  return arch.ends_with('a') ? capabilityOf(arch) == gpu.capability
                             : capabilityOf(arch) <= gpu.capability;
}

/// The forms of one translation unit.
struct Unit {
  std::optional<model::Part> ptx;
  std::optional<model::Part> cubin; ///< For the very GPU. It tells the counts of registers.
};

struct Survey {
  std::vector<Unit> units;
  std::string tooNew; ///< The target of some PTX that the GPU cannot run.

  void add(const std::string &image, const Gpu &gpu);
};

void Survey::add(const std::string &image, const Gpu &gpu) {
  if (image.starts_with("\x7f"
                        "ELF") &&
      image.size() < 64)
    return;
  const bool isText = image.find('\0') + 1 >= image.size() || image.find('\0') == std::string::npos;
  const Bytes bytes = Bytes::own(isText ? image.substr(0, image.find('\0')) : image);
  std::map<std::string, size_t> byContainer;
  formats::walk(
      model::Part::of("", bytes, isText ? "ptx" : ""), {.brief = true}, [&](formats::Node &node) {
        const bool isPtx = node.formatName() == nvidia::ptxFormat.name;
        if (!isPtx && node.formatName() != nvidia::cubinFormat.name)
          return;
        model::Part part = node.part;
        if (node.contents.module)
          part.arch = node.contents.module->arch;
        const auto [entry, isNew] =
            byContainer.try_emplace(node.path.substr(0, node.path.rfind('/') + 1), units.size());
        Unit &unit = isNew ? units.emplace_back() : units[entry->second];
        if (!isPtx && capabilityOf(part.arch) == gpu.capability)
          unit.cubin = part;
        else if (isPtx && !canRun(gpu, part.arch))
          tooNew = part.arch;
        else if (isPtx && (!unit.ptx || capabilityOf(unit.ptx->arch) <= capabilityOf(part.arch)))
          unit.ptx = part;
      });
}

model::Module readModule(const formats::Format &format, const Bytes &bytes) {
  formats::Contents contents;
  format.read(bytes, {}, contents);
  if (!contents.module)
    fail("it is no {}", format.description);
  return std::move(*contents.module);
}

std::optional<Size3> sidesOf(const nvidia::PtxBody &body, std::string_view directive) {
  const auto found = body.tuning.find(directive);
  if (found == body.tuning.end())
    return std::nullopt;
  Size3 sides{1, 1, 1};
  std::copy_n(found->second.begin(), std::min(found->second.size(), sides.size()), sides.begin());
  return sides;
}

bool signalsHost(const model::Function &function) {
  return std::ranges::any_of(
      std::array{".sys.", ".sys;", ".sys ", "st.volatile.global", "st.volatile.u", "st.volatile.b",
                 "st.volatile.f", "st.volatile.v"},
      [&](const char *mark) { return function.code.text().find(mark) != std::string::npos; });
}

/// It loads 64 bits that are neither a parameter nor a float, or joins them from smaller parts.
bool followsPointers(const nvidia::PtxBody &body) {
  return std::ranges::any_of(body.statements, [](const nvidia::PtxStatement &statement) {
    const std::string_view opcode = statement.opcode;
    if (opcode.starts_with("ld") || opcode.starts_with("atom"))
      return !opcode.starts_with("ld.param") && !opcode.ends_with("f64") &&
             (opcode.ends_with("64") || opcode.ends_with("128"));
    return opcode == "or.b64" || opcode == "bfi.b64" ||
           (opcode == "mov.b64" && trim(statement.operands).ends_with('}'));
  });
}

/// `callees` gathers the facts of the functions that kernels may call.
void addKernels(const Unit &unit, const Bytes &text, ChosenCode &chosen, KernelFacts &callees) {
  std::map<std::string, uint32_t> registers;
  if (unit.cubin)
    for (const model::Function &it : readModule(nvidia::cubinFormat, unit.cubin->load()).functions)
      registers[it.name] = it.resources.registers.value_or(assumedRegisters);
  const model::Module module = readModule(nvidia::ptxFormat, text);
  if (module.arch.empty())
    fail("this is no PTX, as it has no .target");
  const auto &detail = static_cast<const nvidia::PtxDetail &>(*module.detail);
  for (const model::Function &function : module.functions) {
    chosen.routines.push_back(function.kernel ? std::optional(chosen.kernels.size())
                                              : std::nullopt);
    const nvidia::PtxBody &body = detail.bodies.at(function.code.origin());
    if (!function.kernel) {
      callees.signalsHost |= signalsHost(function);
      callees.followsPointers |= followsPointers(body);
      continue;
    }
    KernelFacts &facts = chosen.kernels.emplace_back(KernelFacts{
        .name = function.name,
        .sharedBytes = function.resources.ldsBytes.value_or(0),
        .localBytes = function.resources.scratchBytes.value_or(0),
        .registers = registers.try_emplace(function.name, assumedRegisters).first->second,
        .mostThreads = function.resources.maxGroupSize.value_or(0),
        .ptxTarget = static_cast<uint32_t>(capabilityOf(module.arch)),
        .signalsHost = signalsHost(function),
        .followsPointers = followsPointers(body),
        .requiredBlock = sidesOf(body, "reqntid"),
        .requiredCluster = sidesOf(body, "reqnctapercluster")});
    for (const model::Argument &argument : function.arguments)
      facts.parameters.push_back({argument.offset.value_or(0), argument.size.value_or(0)});
  }
}

/// What findings call the text, if it has no lines of source.
std::string nameOf(const model::Part &part, const std::string &owner, size_t index) {
  if (owner.ends_with(".ptx"))
    return owner;
  const auto source = std::ranges::find(part.properties, "source", &model::Property::name);
  const std::string stem =
      std::filesystem::path(source != part.properties.end() ? source->value : owner).stem();
  return fmt::format("{}{}.ptx", stem.empty() ? "module" : stem,
                     index == 0 ? "" : fmt::format(".{}", index + 1));
}

} // namespace

std::string cureForNoPtx(const Gpu &gpu) {
  return fmt::format("give nvcc -arch={0}, or add -gencode arch=compute_{1},code=compute_{1}",
                     gpu.arch, gpu.capability);
}

ChosenCode chooseCode(const LoadModule &request, const Gpu &gpu) {
  Survey survey;
  for (const std::string &image : request.images)
    survey.add(image, gpu);
  const bool isEmpty = survey.units.empty();
  std::erase_if(survey.units, [](const Unit &unit) { return !unit.ptx; });
  const std::string owner = request.owner.empty() ? "a module of the application" : request.owner;
  if (survey.units.empty() && !survey.tooNew.empty())
    throw NoPtx(fmt::format(
        "{} has PTX only for {}, and kloupe claims to be {}; {}", owner, survey.tooNew, gpu.arch,
        capabilityOf(survey.tooNew) <= allGpus().back().capability
            ? fmt::format("give kloupe --arch sm_{}", capabilityOf(survey.tooNew))
            : cureForNoPtx(gpu)));
  if (survey.units.empty())
    throw NoPtx(fmt::format(
        "{} holds no PTX, and kloupe does not run NVIDIA's machine code; {}", owner,
        isEmpty ? "load PTX in place of a cubin (nvcc -ptx, or nvrtcGetPTX)" : cureForNoPtx(gpu)));

  ChosenCode chosen;
  KernelFacts callees;
  std::vector<Bytes> texts;
  const auto add = [&](const Unit &unit, const std::string &name, const Bytes &text) {
    withContext(name, [&] { addKernels(unit, text, chosen, callees); });
    if (texts.empty()) {
      chosen.program.binary.assign(text.span().begin(), text.span().end());
      chosen.program.binaryName = name;
    } else {
      chosen.program.linked.push_back({name, std::string(text.text())});
    }
    texts.push_back(text);
  };
  for (const Unit &unit : survey.units)
    add(unit, nameOf(*unit.ptx, request.owner, texts.size()), unit.ptx->load());
  if (std::string runtime = deviceRuntimeFor(texts, chosen.kernels); !runtime.empty())
    add({}, "device_runtime.ptx", Bytes::own(std::move(runtime)));
  for (KernelFacts &kernel : chosen.kernels) {
    kernel.signalsHost |= callees.signalsHost;
    kernel.followsPointers |= callees.followsPointers;
  }
  return chosen;
}

} // namespace kloupe::cuda
