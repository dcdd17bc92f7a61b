#include "layer/programs.h"

#include "clsource/includes.h"
#include "clsource/vendor_options.h"
#include "layer/binary_files.h"
#include "layer/build_options.h"
#include "layer/device.h"
#include "layer/source_names.h"
#include "layer/source_store.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <span>

#include <unistd.h>

namespace kloupe::layer {
namespace {

using Slots = cl_icd_dispatch;
using Notify = void (*)(cl_program, void *);
using Programs = Table<ProgramObject>;

std::vector<cl_device_id> devicesOf(cl_program program) {
  return queryList<cl_device_id>(driver.clGetProgramInfo, program, CL_PROGRAM_DEVICES);
}

void trackProgram(cl_program handle) { Programs::add(handle, {handle}); }

void trackSource(cl_program handle, cl_context /*context*/, cl_uint count, const char **strings,
                 const size_t *lengths, cl_int * /*error*/) {
  std::string source;
  for (cl_uint index = 0; index < count; ++index)
    source.append(strings[index], lengths && lengths[index] != 0
                                      ? ::strnlen(strings[index], lengths[index])
                                      : std::strlen(strings[index]));
  Programs::add(handle, {handle, std::move(source)});
}

void trackBinaries(cl_program handle, cl_context /*context*/, cl_uint count,
                   const cl_device_id *devices, const size_t *sizes, const unsigned char **binaries,
                   cl_int * /*statuses*/, cl_int * /*error*/) {
  ProgramObject program{handle};
  for (cl_uint index = 0; index < count; ++index) {
    const std::span<const uint8_t> binary{binaries[index], sizes[index]};
    if (auto origin = recallSource(binary)) {
      program.origins[devices[index]] = std::move(*origin);
    } else {
      // The engine can run PTX and AMD code as they are.
      program.origins[devices[index]] = {.binary = {binary.begin(), binary.end()}};
      reportBinaryFile(binary);
    }
  }
  Programs::add(handle, std::move(program));
}

void programInfoRead(cl_program handle, cl_program_info name, size_t /*room*/, void *value,
                     size_t * /*size*/) {
  const auto program = name == CL_PROGRAM_BINARIES && value ? Programs::find(handle) : nullptr;
  if (!program)
    return;
  const auto devices = devicesOf(handle);
  const auto sizes = queryList<size_t>(driver.clGetProgramInfo, handle, CL_PROGRAM_BINARY_SIZES);
  for (size_t index = 0; index < std::min(devices.size(), sizes.size()); ++index) {
    const uint8_t *binary = static_cast<uint8_t **>(value)[index];
    const auto build = program->buildFor(devices[index]);
    if (binary && sizes[index] != 0 && build && !build->program.units.empty())
      rememberSource({binary, sizes[index]}, build->program);
  }
}

cl_int getBuildInfo(cl_program handle, cl_device_id device, cl_program_build_info name, size_t room,
                    void *value, size_t *size) {
  if (const auto program = name == CL_PROGRAM_BUILD_OPTIONS ? Programs::find(handle) : nullptr) {
    const StateLock lock;
    if (const auto &options = program->options)
      return answerQuery(options->c_str(), options->size() + 1, room, value, size);
  }
  return driver.clGetProgramBuildInfo(handle, device, name, room, value, size);
}

/// One call of clBuildProgram, clCompileProgram or clLinkProgram.
struct Step {
  BuildOptions options;
  std::vector<cl_device_id> devices;
  bool makesExecutable = true;
  std::vector<launch::SourceFile> headers;
  std::vector<std::shared_ptr<ProgramObject>> inputs;
};

launch::Program describeCompiled(const ProgramObject &program, const Step &step,
                                 cl_device_id device) {
  std::error_code ignored;
  launch::Unit unit{.options = step.options.text(),
                    .directory = std::filesystem::current_path(ignored),
                    .headers = step.headers};
  const std::string kernels =
      queryText(driver.clGetProgramInfo, program.handle, CL_PROGRAM_KERNEL_NAMES);
  unit.sources.push_back(
      {nameSource(*program.source, unit, kernels.substr(0, kernels.find(';'))), *program.source});
  const auto platform = query<cl_platform_id>(driver.clGetDeviceInfo, device, CL_DEVICE_PLATFORM);
  const clsource::Mentions mentions =
      clsource::sealUnit(unit, clsource::searchesWorkingFolderFirst(
                                   queryText(driver.clGetPlatformInfo, platform, CL_PLATFORM_NAME))
                                   ? clsource::SourceFolder::LastAndWorkingFolderFirst
                                   : clsource::SourceFolder::Last);
  const auto context =
      query<cl_context>(driver.clGetProgramInfo, program.handle, CL_PROGRAM_CONTEXT);
  return {.units = {std::move(unit)},
          .device = describeDevice(context, device, step.options, mentions)};
}

void appendMissing(std::vector<std::string> &list, const std::vector<std::string> &more) {
  for (const std::string &item : more)
    if (std::ranges::find(list, item) == list.end())
      list.push_back(item);
}

/// Without units unless every input's source is known.
launch::Program describeLinked(const Step &step, cl_device_id device) {
  launch::Program linked{.linkOptions = step.options.text()};
  for (const auto &input : step.inputs) {
    const auto build = input ? input->buildFor(device) : nullptr;
    const launch::Program *part = build ? &build->program : nullptr;
    if (!part && input && input->origins.contains(device))
      part = &input->origins.at(device);
    if (!part || part->units.empty())
      return {};
    linked.units.insert(linked.units.end(), part->units.begin(), part->units.end());
    if (!linked.device)
      linked.device = part->device;
    appendMissing(linked.device->macros, part->device->macros);
    appendMissing(linked.device->undefinedMacros, part->device->undefinedMacros);
  }
  return linked;
}

launch::Program describe(const ProgramObject &program, const Step &step, cl_device_id device) {
  if (program.source)
    return describeCompiled(program, step, device);
  launch::Program described =
      program.origins.contains(device) ? program.origins.at(device) : describeLinked(step, device);
  if (!described.device)
    described.device = describeDevice(nullptr, device, step.options, {});
  return described;
}

bool logIsEmpty(cl_program program, cl_device_id device) {
  return queryText(driver.clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG)
             .find_first_not_of(" \t\r\n") == std::string::npos;
}

void recordStep(ProgramObject &program, const Step &step, bool rejected) {
  std::map<cl_device_id, std::shared_ptr<Build>> outdated; // They die after the lock is given up.
  {
    const StateLock lock;
    program.options =
        step.options.differForDriver() ? std::optional(step.options.text()) : std::nullopt;
    for (cl_device_id device : step.devices)
      outdated.insert(program.builds.extract(device));
  }
  for (cl_device_id device : step.devices) {
    auto build = std::make_shared<Build>(describe(program, step, device));
    if (step.options.savesTemps())
      step.options.saveTemps(build->program,
                             rejected ? std::vector<uint8_t>{} : program.binaryFor(device));
    if (rejected && logIsEmpty(program.handle, device))
      ask(protocol::BuildFailedSilently{build->program});
    if (rejected)
      continue;
    if (step.makesExecutable)
      build->announce();
    const StateLock lock;
    std::swap(program.builds[device], build);
  }
}

/// The driver is given no callback, so that the build is over, and recorded, before anyone hears of
/// it.
cl_int finishStep(cl_program handle, const Step &step, cl_int code, Notify notify, void *data) {
  const bool rejected = code == CL_BUILD_PROGRAM_FAILURE || code == CL_COMPILE_PROGRAM_FAILURE ||
                        code == CL_LINK_PROGRAM_FAILURE;
  if (code != CL_SUCCESS && !rejected)
    return code;
  try {
    if (const auto program = Programs::find(handle))
      recordStep(*program, step, rejected);
  } catch (const std::exception &error) {
    reportTrouble(fmt::format("cannot record a program: {}", error.what()));
  }
  if (notify && handle)
    notify(handle, data);
  return code;
}

Step beginStep(const char *options, cl_uint count, const cl_device_id *listed,
               std::vector<cl_device_id> all) {
  std::vector<cl_device_id> devices = listed ? std::vector(listed, listed + count) : all;
  return {BuildOptions(options, all.empty() ? nullptr : all.front()), std::move(devices)};
}

cl_int buildProgram(cl_program handle, cl_uint count, const cl_device_id *devices,
                    const char *options, Notify notify, void *data) {
  const Step step = beginStep(options, count, devices, devicesOf(handle));
  const cl_int code = driver.clBuildProgram(handle, count, devices, step.options.forDriver(),
                                            nullptr, notify ? nullptr : data);
  return finishStep(handle, step, code, notify, data);
}

cl_int compileProgram(cl_program handle, cl_uint count, const cl_device_id *devices,
                      const char *options, cl_uint headerCount, const cl_program *headers,
                      const char **names, Notify notify, void *data) {
  Step step = beginStep(options, count, devices, devicesOf(handle));
  step.makesExecutable = false;
  for (cl_uint index = 0; headers && names && index < headerCount; ++index)
    if (const auto header = Programs::find(headers[index]);
        header && header->source && names[index])
      step.headers.push_back({names[index], *header->source});
  const cl_int code =
      driver.clCompileProgram(handle, count, devices, step.options.forDriver(), headerCount,
                              headers, names, nullptr, notify ? nullptr : data);
  return finishStep(handle, step, code, notify, data);
}

cl_program linkProgram(cl_context context, cl_uint count, const cl_device_id *devices,
                       const char *options, cl_uint inputCount, const cl_program *inputs,
                       Notify notify, void *data, cl_int *code) {
  Step step =
      beginStep(options, count, devices,
                queryList<cl_device_id>(driver.clGetContextInfo, context, CL_CONTEXT_DEVICES));
  step.makesExecutable = !step.options.has("-create-library");
  for (cl_uint index = 0; inputs && index < inputCount; ++index)
    step.inputs.push_back(Programs::find(inputs[index]));
  cl_program handle =
      driver.clLinkProgram(context, count, devices, step.options.forDriver(), inputCount, inputs,
                           nullptr, notify ? nullptr : data, code);
  if (handle)
    trackProgram(handle);
  finishStep(handle, step, *code, notify, data);
  return handle;
}

} // namespace

void Build::announce() {
  static std::atomic<uint64_t> serial;
  key = fmt::format("{}-{}-{}", ::getpid(), ++serial,
                    std::chrono::steady_clock::now().time_since_epoch().count());
  if (ask(protocol::ProgramBuilt{key, program}))
    announcer = ::getpid();
}

Build::~Build() {
  if (announcer == ::getpid())
    ask(protocol::ProgramReleased{std::move(key)});
}

std::shared_ptr<Build> ProgramObject::buildFor(cl_device_id device) const {
  const StateLock lock;
  if (builds.empty())
    return nullptr;
  const auto own = builds.find(device);
  return (own == builds.end() ? builds.begin() : own)->second;
}

std::vector<uint8_t> ProgramObject::binaryFor(cl_device_id device) const {
  const auto devices = devicesOf(handle);
  // Not every driver lets a binary be left out, so all are fetched.
  std::vector<std::vector<uint8_t>> binaries;
  std::vector<uint8_t *> targets;
  for (const size_t size :
       queryList<size_t>(driver.clGetProgramInfo, handle, CL_PROGRAM_BINARY_SIZES))
    targets.push_back(binaries.emplace_back(size).data());
  if (targets.empty() ||
      driver.clGetProgramInfo(handle, CL_PROGRAM_BINARIES, targets.size() * sizeof(uint8_t *),
                              static_cast<void *>(targets.data()), nullptr) != CL_SUCCESS)
    return {};
  const size_t index = std::ranges::find(devices, device) - devices.begin();
  return std::move(binaries[index < binaries.size() ? index : 0]);
}

void hookPrograms(cl_icd_dispatch &hooks) {
  observe<&Slots::clCreateProgramWithSource, trackSource>(hooks);
  observe<&Slots::clCreateProgramWithBinary, trackBinaries>(hooks);
  observe<&Slots::clCreateProgramWithIL, trackProgram>(hooks);
  observe<&Slots::clCreateProgramWithBuiltInKernels, trackProgram>(hooks);
  Programs::countReferences<&Slots::clRetainProgram, &Slots::clReleaseProgram>(hooks);
  hooks.clBuildProgram = buildProgram;
  hooks.clCompileProgram = compileProgram;
  hooks.clLinkProgram = linkProgram;
  observe<&Slots::clGetProgramInfo, programInfoRead>(hooks);
  hooks.clGetProgramBuildInfo = getBuildInfo;
}

} // namespace kloupe::layer
