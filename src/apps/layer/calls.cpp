#include "layer/calls.h"

#include "layer/kernels.h"
#include "protocol/current_stack.h"
#include "support/text.h"

namespace kloupe::layer {
namespace {

/// A program lives as long as its kernels, and a buffer as long as what was made from it.
bool isKeptAlive(ObjectType type, void *handle) {
  if (type == ObjectType::Program)
    return Table<ProgramObject>::find(static_cast<cl_program>(handle)) != nullptr;
  const auto object =
      type == ObjectType::Memory ? Table<MemoryObject>::find(static_cast<cl_mem>(handle)) : nullptr;
  return object && object->hasViews();
}

/// PoCL names a temporary file, differently on each run, that is gone by the time anyone reads it.
std::string withoutTemporaryNames(std::string log) {
  for (size_t at = 0; (at = log.find("/tempfile_", at)) != std::string::npos;) {
    const size_t begin = log.find_last_of(" \n", at) + 1;
    log.replace(begin, log.find_first_of(": \n", at) - begin, "<source>");
    at = begin;
  }
  return log;
}

std::string buildLogOf(cl_program program) {
  for (cl_device_id device :
       queryList<cl_device_id>(driver.clGetProgramInfo, program, CL_PROGRAM_DEVICES))
    if (const std::string log =
            queryText(driver.clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG);
        !trim(log).empty())
      return withoutTemporaryNames(std::string(trim(log)));
  return {};
}

template <size_t size> void store(std::array<char, size> &letters, std::string_view text) {
  letters[text.copy(letters.data(), size - 1)] = '\0';
}

} // namespace

void Call::use(ObjectType type, void *handle) noexcept {
  try {
    const Grave grave = handle && wishes().rules ? findGrave(type, handle) : nullptr;
    if (grave && !isKeptAlive(type, handle))
      ask(protocol::RuleBroken{
          .rule = protocol::Rule::ReleasedObject,
          .message = fmt::format("{} is given {} {} that has been released", function,
                                 type == ObjectType::Event ? "an" : "a", nameOf(type)),
          .stack = protocol::currentStack(),
          .note = "its last reference was released here",
          .noteStack = *grave});
  } catch (const std::exception &error) {
    reportTrouble(error.what());
  }
}

void Call::begin() noexcept {
  protocol::SharedPage *page = sharedPage();
  if (!page)
    return;
  for (protocol::OpenCall &candidate : page->calls) {
    if (candidate.isTaken.exchange(true))
      continue;
    const auto record = kernel ? Table<KernelObject>::find(kernel) : nullptr;
    store(candidate.function, function);
    store(candidate.kernel, record ? std::string_view(record->name) : "");
    entry = &candidate;
    return;
  }
}

Call::~Call() {
  if (entry)
    entry->isTaken = false;
}

void Call::reportFailure(cl_int code) const {
  protocol::CallFailed failure{function, code, protocol::currentStack()};
  const std::string_view name = function;
  if (const auto record = Table<KernelObject>::find(kernel))
    failure.kernel = record->name;
  if (name == "clCreateKernel" && text)
    failure.kernel = text;
  if (name.starts_with("clSetKernelArg"))
    failure.argument = number;
  if (code == CL_BUILD_PROGRAM_FAILURE || code == CL_COMPILE_PROGRAM_FAILURE ||
      code == CL_LINK_PROGRAM_FAILURE)
    failure.log = buildLogOf(program);
  ask(std::move(failure));
}

void Call::end(cl_int code, cl_program made) noexcept {
  try {
    program = made ? made : program;
    if (code == CL_SUCCESS && eventOut)
      objectSeen(ObjectType::Event, *eventOut);
    // The latter is how an application learns that a platform has no such device.
    if (code != CL_SUCCESS && code != CL_DEVICE_NOT_FOUND && sharedPage())
      reportFailure(code);
  } catch (const std::exception &error) {
    reportTrouble(error.what());
  }
}

} // namespace kloupe::layer
