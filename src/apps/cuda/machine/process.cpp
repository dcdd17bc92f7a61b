// A process's start and end, and what it says of calls that failed or that kloupe lacks.
#include "cuda/machine/process.h"

#include "cuda/machine/images.h"
#include "findings/findings.h"
#include "formats/demangle.h"

#include <algorithm>
#include <filesystem>

namespace kloupe::cuda {
namespace {

template <size_t count>
bool startsWithAny(std::string_view name, const std::array<const char *, count> &starts) {
  return std::ranges::any_of(starts, [&](const char *start) { return name.starts_with(start); });
}

/// Empty for code that gets by without the tables.
std::string explainForeignRuntime(const std::string &module) {
  constexpr std::array compilers{"libnvrtc", "libnvJitLink", "libnvvm"};
  constexpr std::array closed{"libcublas",   "libcufft",    "libcurand", "libcusparse",
                              "libcusolver", "libcudnn",    "libnccl",   "libnpp",
                              "libnvjpeg",   "libcutensor", "libcupti",  "libnvidia"};
  const std::string name = std::filesystem::path(module).filename();
  if (startsWithAny(name, compilers))
    return {};
  if (startsWithAny(name, closed) || module.find("/cupy") != std::string::npos)
    return fmt::format(
        "{} is a closed library that needs NVIDIA's own driver, so kloupe cannot run "
        "it; test your kernels in a program that does not call it, or leave CUDA to "
        "a GPU with --real-cuda",
        module);
  if (name.starts_with("libcudart"))
    return fmt::format("the application has loaded NVIDIA's runtime by its path, {}, in place of "
                       "kloupe's; link with -Xlinker --enable-new-dtags, or without -rpath",
                       module);
  return fmt::format("{} links CUDA's runtime statically, so kloupe cannot stand in for it; build "
                     "it with nvcc -cudart shared, or with NVCC_APPEND_FLAGS='-cudart shared' in "
                     "the environment; in CMake, set CMAKE_CUDA_RUNTIME_LIBRARY to Shared",
                     module);
}

} // namespace

Process::Process(Machine &owner, int processId, serve::Handler &receiver,
                 protocol::SharedPage &shared)
    : machine(owner), checks(owner.settings.options.checks), places(*owner.places), id(processId),
      handler(receiver), page(shared) {}

Process::~Process() = default;

void Process::answer(protocol::Connection &connection) {
  auto message = connection.receive<Message>();
  std::visit([&](auto &request) { connection.send(reply(request)); }, message);
}

void Process::end() {
  for (auto &[thread, errors] : unseenErrors)
    for (findings::Finding &finding : errors)
      machine.report(std::move(finding));
  for (auto &[number, module] : modules)
    unload(module);
  for (const auto &[address, record] : records) {
    if (record.isLive())
      reportLeak(record);
    if (record.isLive() && record.ownsBytes())
      machine.arena->giveBack(record.block.offset);
  }
}

Welcome Process::reply(Hello &) {
  return {machine.arena->path(), std::string(machine.settings.gpu->arch)};
}

Done Process::reply(HostView &message) {
  hostView = message.address;
  return {};
}

Done Process::reply(CallFailed &message) {
  constexpr size_t mostFrames = 6;
  const std::string &function = message.origin.function;
  const StatusNames names = namesOf(message.status);
  const bool isDriver = function.starts_with("cu") && !function.starts_with("cuda");
  const char *error = (isDriver && names.driver) || !names.runtime ? names.driver : names.runtime;
  const std::string what =
      fmt::format("{} failed with {}", function == "<<<...>>>" ? "a launch" : function,
                  error ? error : "an unknown error");
  const std::vector<std::string> stack = places.lines(message.origin.stack);
  std::string from;
  for (size_t depth = 0; depth < std::min(stack.size(), mostFrames); ++depth)
    from += "\n    from " + stack[depth];

  FailedCall &entry = machine.counts.failures[what + from];
  if (entry.count++ == 0) {
    entry = {function, error ? error : "", stack, 1};
    machine.settings.diagnostics.warn("{}: {}{}", what, message.reason, from);
  }
  if (message.isSilent && checks.memory) {
    findings::Finding finding =
        places.finding(findings::FindingKind::UncheckedError,
                       fmt::format("{}, and the program never asked: {}", what, message.reason),
                       message.origin.stack);
    finding.hints.emplace_back("call cudaGetLastError after each <<<...>>>");
    findings::merge(unseenErrors[message.thread], std::move(finding));
  }
  return {};
}

Done Process::reply(ErrorSeen &message) {
  unseenErrors.erase(message.thread);
  return {};
}

Done Process::reply(Unsupported &message) {
  machine.counts.unsupported.insert(message.what);
  return {};
}

Done Process::reply(KernelMissing &message) {
  machine.refuse(fmt::format("{} holds no PTX of {}; {}", message.owner,
                             formats::demangle(message.name), cureForNoPtx(*machine.settings.gpu)));
  return {};
}

Done Process::reply(ForeignRuntime &message) {
  if (const std::string text = explainForeignRuntime(message.module); !text.empty())
    machine.refuse(text);
  return {};
}

} // namespace kloupe::cuda
