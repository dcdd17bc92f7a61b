#include "layer/argument_rules.h"

#include "layer/extensions.h"
#include "protocol/current_stack.h"

#include <algorithm>

namespace kloupe::layer {
namespace {

using protocol::Rule;
using Parameters = std::vector<protocol::Parameter>;
using Takes = protocol::Parameter::Kind;

/// kloupe is asked once for each kernel of a build. Entries are never changed or removed.
const Parameters &parametersOf(KernelObject &kernel) {
  static const Parameters &unknown = immortal<Parameters>();
  const auto build = kernel.program ? kernel.program->buildFor(nullptr) : nullptr;
  if (!build)
    return unknown;
  {
    const StateLock lock;
    if (const auto known = build->parameters.find(kernel.name); known != build->parameters.end())
      return known->second;
  }
  Parameters told = ask(protocol::DescribeKernel{build->key, kernel.name}).value_or(unknown);
  told.resize(told.size() == kernel.arguments.size() ? told.size() : 0);
  const StateLock lock;
  return build->parameters.try_emplace(kernel.name, std::move(told)).first->second;
}

bool isImage(Takes kind) {
  return kind == Takes::ReadImage || kind == Takes::WriteImage || kind == Takes::ReadWriteImage;
}

std::string nameArgument(const Parameters &parameters, size_t index) {
  return index < parameters.size()
             ? fmt::format("argument {} ({})", index, parameters[index].declaration)
             : fmt::format("argument {}", index);
}

/// Empty if the value may be an object that the layer does not know.
std::string_view whatIs(void *value) {
  if (const auto object = Table<MemoryObject>::find(static_cast<cl_mem>(value)))
    return object->image ? "an image" : "a buffer";
  if (Table<SamplerObject>::find(static_cast<cl_sampler>(value)))
    return "a sampler";
  if (findSvm(value))
    return "a pointer to shared virtual memory, which needs clSetKernelArgSVMPointer";
  return extensionsMakeObjects() ? "" : "a value that is no such object";
}

Grave graveOf(const KernelArgument &argument) {
  if (argument.kind == KernelArgument::Kind::Sampler)
    return findGrave(ObjectType::Sampler, argument.handle());
  const bool isGone = argument.kind == KernelArgument::Kind::Memory &&
                      !Table<MemoryObject>::isHeld(argument.memory->handle, *argument.memory) &&
                      !argument.memory->hasViews();
  return isGone ? argument.memory->grave : nullptr;
}

cl_device_id rootOf(cl_device_id device) {
  auto parent = query<cl_device_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PARENT_DEVICE);
  return parent ? rootOf(parent) : device;
}

bool isBuiltFor(const ProgramObject &program, cl_device_id device) {
  const StateLock lock;
  return program.builds.empty() || program.builds.contains(device) ||
         std::ranges::any_of(program.builds, [&](const auto &build) {
           return rootOf(build.first) == rootOf(device);
         });
}

void checkConstants(const KernelObject &kernel, const Parameters &parameters, cl_device_id device,
                    Breaches &breaches) {
  cl_uint count = 0;
  for (size_t index = 0; index < parameters.size(); ++index) {
    const KernelArgument &argument = kernel.arguments[index];
    if (parameters[index].kind != Takes::Constant)
      continue;
    ++count;
    const auto limit =
        query<cl_ulong>(driver.clGetDeviceInfo, device, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE);
    if (argument.kind == KernelArgument::Kind::Memory && limit != 0 &&
        argument.memory->size() > limit)
      breaches.push_back(
          {Rule::ConstantLimit,
           fmt::format("{} has {} bytes, and the device allows a constant buffer {}",
                       nameArgument(parameters, index), argument.memory->size(), limit)});
  }
  if (count == 0)
    return;
  if (const auto most = query<cl_uint>(driver.clGetDeviceInfo, device, CL_DEVICE_MAX_CONSTANT_ARGS);
      most != 0 && count > most)
    breaches.push_back(
        {Rule::ConstantLimit,
         fmt::format("the kernel has {} constant arguments, and the device allows {}", count,
                     most)});
}

void checkImages(const KernelObject &kernel, const Parameters &parameters, Breaches &breaches) {
  for (size_t reader = 0; reader < parameters.size(); ++reader) {
    for (size_t writer = 0; writer < parameters.size(); ++writer) {
      const auto &read = kernel.arguments[reader].memory;
      const auto &written = kernel.arguments[writer].memory;
      const Takes kind = parameters[writer].kind;
      if (parameters[reader].kind == Takes::ReadImage && isImage(kind) &&
          kind != Takes::ReadImage && read && written && read->storage == written->storage &&
          overlap(read->range, written->range))
        breaches.push_back(
            {Rule::ImageReadAndWritten,
             fmt::format("one image is both {} and {}", nameArgument(parameters, reader),
                         nameArgument(parameters, writer))});
    }
  }
}

void reportAll(Breaches breaches, const KernelObject &kernel, uint64_t launch) {
  for (protocol::RuleBroken &breach : breaches) {
    breach.stack = protocol::currentStack();
    breach.kernel = kernel.name;
    breach.launch = launch;
  }
  report(std::move(breaches));
}

} // namespace

void checkNewArgument(KernelObject &kernel, cl_uint index, void *value) {
  const Parameters &parameters = parametersOf(kernel);
  const Takes kind = index < parameters.size() ? parameters[index].kind : Takes::Other;
  if (kind == Takes::Value || kind == Takes::Local)
    return;
  const ObjectType type = kind == Takes::Sampler ? ObjectType::Sampler : ObjectType::Memory;
  const auto record = Table<MemoryObject>::find(static_cast<cl_mem>(value));
  if (const Grave grave = findGrave(type, value); grave && !(record && record->hasViews()))
    return reportAll({{.rule = Rule::ReleasedObject,
                       .message = fmt::format("{} is set to a {} that has been released",
                                              nameArgument(parameters, index), nameOf(type)),
                       .note = "its last reference was released here",
                       .noteStack = *grave}},
                     kernel, 0);
  const std::string_view wanted = kind == Takes::Sampler ? "a sampler"
                                  : isImage(kind)        ? "an image"
                                                         : "a buffer";
  if (const std::string_view given = kind == Takes::Other ? "" : whatIs(value);
      !given.empty() && given != wanted)
    reportAll({{Rule::WrongObject, fmt::format("{} takes {}, and is set to {}",
                                               nameArgument(parameters, index), wanted, given)}},
              kernel, 0);
}

bool checkObjects(const KernelObject &kernel, const QueueObject &queue, uint64_t launch) {
  Breaches breaches;
  const bool isBuilt = !kernel.program || isBuiltFor(*kernel.program, queue.device);
  if (!wishes().rules)
    return isBuilt;
  if (!isBuilt)
    breaches.push_back(
        {Rule::ProgramNotBuilt,
         fmt::format("the kernel's program was not built for the queue's device, {}",
                     queryText(driver.clGetDeviceInfo, queue.device, CL_DEVICE_NAME))});
  {
    const StateLock lock;
    for (size_t index = 0; index < kernel.arguments.size(); ++index)
      if (const Grave grave = graveOf(kernel.arguments[index]))
        breaches.push_back(
            {.rule = Rule::ReleasedObject,
             .message = fmt::format("argument {} was released before the launch", index),
             .note = "its last reference was released here; a kernel keeps none",
             .noteStack = *grave});
  }
  reportAll(std::move(breaches), kernel, launch);
  return isBuilt;
}

void checkUses(KernelObject &kernel, const QueueObject &queue, uint64_t launch) {
  if (!wishes().rules)
    return;
  const Parameters &parameters = parametersOf(kernel);
  Breaches breaches;
  {
    const StateLock lock;
    checkConstants(kernel, parameters, queue.device, breaches);
    checkImages(kernel, parameters, breaches);
  }
  reportAll(std::move(breaches), kernel, launch);
}

} // namespace kloupe::layer
