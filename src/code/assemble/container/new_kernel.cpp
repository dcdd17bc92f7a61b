#include "assemble/container/new_kernel.h"

#include "assemble/container/image.h"
#include "assemble/container/references.h"
#include "assemble/container/tree.h"
#include "formats/amd/catalyst.h"
#include "support/terminal.h"
#include "support/text.h"

#include <algorithm>
#include <set>

namespace kloupe::assemble::container {
namespace {

using amd::Setting;

NewArgument parseArgument(const Directive &source) {
  Operands operands(source, 2, 2, "NAME, \"TYPE\"");
  NewArgument argument{operands.text(0)};
  if (argument.name.find_first_of(":\n") != std::string::npos)
    operands.reject("a name cannot hold a colon or a line end");
  std::string_view type = trim(operands.text(1));
  bool pointer = type.ends_with('*');
  type = trim(type.substr(0, type.size() - pointer));
  for (std::string_view space : {"global", "local", "constant"})
    if (pointer && type.starts_with(std::string(space) + " ")) {
      argument.space = space;
      type = trim(type.substr(space.size()));
    }
  for (const amd::ScalarType &scalar : amd::scalarTypes())
    for (unsigned count : {1, 2, 3, 4, 8, 16})
      if (type ==
          (count == 1 ? std::string(scalar.name) : fmt::format("{}{}", scalar.name, count))) {
        argument.catalystType = scalar.code;
        argument.elements = count;
        argument.valueSize = scalar.size * (count == 3 ? 4 : count);
      }
  if (argument.valueSize == 0 || (pointer && argument.space.empty()))
    operands.reject("expected a scalar or vector type, such as \"uint\" or \"float4\", or a "
                    "pointer to one, such as \"global float*\"");
  argument.type = std::string(type) + (pointer ? "*" : "");
  return argument;
}

} // namespace

NewKernel::NewKernel(const AssembledFunction &function, bool countSpecialSgprs,
                     const Diagnostics &diagnostics)
    : source(function), resources(function) {
  for (const Directive &each : function.directives) {
    if (each.name == directive::argument) {
      arguments.push_back(parseArgument(each));
    } else if (each.name == directive::groupSize) {
      Operands operands(each, 1, 3, "X [, Y [, Z]]");
      groupSize = {1, 1, 1};
      for (size_t index = 0; index < operands.size(); ++index)
        (*groupSize)[index] = operands.number(index, 1024);
      if (uint32_t items = (*groupSize)[0] * (*groupSize)[1] * (*groupSize)[2];
          items == 0 || items > 1024)
        operands.reject("a work-group has from 1 to 1024 work-items");
    } else if (each.name == directive::waveSize) {
      Operands operands(each, 1, 1, "32 or 64");
      waveSize = operands.number(0);
      if (waveSize != 64U && (waveSize != 32U || amd::findGpu(function.arch)->generation < 10))
        operands.reject("expected 64, or 32 from gfx10 on");
    }
  }
  const amd::Gpu &gpu = *amd::findGpu(function.arch);
  std::map<Setting, uint64_t> named = registersNeeded(function, gpu, false);
  for (const auto &[name, setting, hexadecimal] : settingDirectives())
    if (resources.values.contains(setting) && named.contains(setting) &&
        named[setting] > value(setting))
      diagnostics.warn("{}: the code needs {} {}, but {} is declared", function.name, name,
                       named[setting], value(setting));
  resources.values.merge(registersNeeded(function, gpu, countSpecialSgprs));
  setDefault(Setting::Lds, 0);
  setDefault(Setting::Scratch, 0);
}

std::vector<NewKernel> newKernels(const Program &program, bool countSpecialSgprs,
                                  const Diagnostics &diagnostics) {
  rejectStrayDirectives(program);
  std::vector<NewKernel> kernels;
  std::set<std::string_view> names;
  for (const AssembledFunction &function : program.functions) {
    if (function.arch != program.arch)
      fail("{} is for {}, but a container holds code for one GPU, here {}", function.name,
           function.arch, program.arch);
    if (function.name.empty() || function.name.find('\0') != std::string::npos)
      fail("a symbol cannot be called '{}': it must not be empty or hold a NUL",
           printable(function.name));
    if (!names.insert(function.name).second)
      fail("the source has {} more than once", function.name);
    if (function.code.empty())
      fail("{} has no code", function.name);
    for (const Reference &reference : parseReferences(function))
      if (reference.kind != Reference::Kind::Symbol)
        fail("{} refers to {}, which a new container would lack; use --into", function.name,
             reference.name);
    kernels.emplace_back(function, countSpecialSgprs, diagnostics);
  }
  if (kernels.empty())
    fail("the source has no kernel");
  return kernels;
}

std::vector<uint8_t> withResources(std::string container, const std::vector<NewKernel> &kernels,
                                   const Diagnostics &diagnostics) {
  Tree tree(model::Part::of("the new container", Bytes::own(container)), "");
  const model::Module &module = *tree.root().module;
  if (module.functions.size() != kernels.size())
    fail("the kernels' names clash with each other's symbols; rename one");
  for (size_t index = 0; index < kernels.size(); ++index) {
    const NewKernel &kernel = kernels[index];
    const amd::FunctionLayout &layout = amd::Layout::of(module)->at(module.functions[index]);
    // Fields that can change their length have been written with their values.
    withContext(kernel.source.name, [&] {
      for (const FieldWrite &write :
           planWrites(kernel.resources, layout, true, diagnostics.within(kernel.source.name)))
        container.replace(write.place.origin(), write.bytes.size(), write.bytes);
    });
  }
  return toVector(container);
}

} // namespace kloupe::assemble::container
