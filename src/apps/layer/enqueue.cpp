#include "layer/enqueue.h"

#include "layer/nd_range.h"
#include "layer/snapshot.h"
#include "protocol/current_stack.h"

#include <cstdio>
#include <shared_mutex>

namespace kloupe::layer {
namespace {

/// Runs on the side queue a launch that kloupe has handed back.
cl_int runOnDriver(const Snapshot &snapshot, const launch::Launch &launch) {
  const OwnedKernel kernel = snapshot.kernel().instantiate();
  OwnedEvent event;
  const cl_int code = driver.clEnqueueNDRangeKernel(
      snapshot.sideQueue(), kernel.get(), launch.dimensions, launch.offset.data(),
      launch.global.data(), launch.local ? launch.local->data() : nullptr, 0, nullptr, event.out());
  if (code != CL_SUCCESS)
    return code;
  snapshot.kernel().markOutputsWritten();
  return driver.clWaitForEvents(1, event.out());
}

/// Reads the launch's memory, or tells kloupe why the launch is left to the driver.
bool readInputs(const Snapshot &snapshot, const protocol::ProgramKey &key, launch::Launch &launch) {
  try {
    launch.memory = snapshot.read();
    return true;
  } catch (const std::exception &error) {
    ask(protocol::Skipped{{key, launch.kernel, launch.number}, error.what()});
    return false;
  }
}

cl_int runInKloupe(const Snapshot &snapshot, protocol::Run request) {
  protocol::Message message = std::move(request);
  protocol::Run &run = std::get<protocol::Run>(message);
  if (!readInputs(snapshot, run.key, run.launch))
    return runOnDriver(snapshot, run.launch);
  const auto reply = askWith<protocol::Run>(message);
  if (!reply || !reply->ran)
    return runOnDriver(snapshot, run.launch);
  snapshot.write(run.launch.memory, reply->memory);
  if (!reply->printed.empty()) {
    std::fwrite(reply->printed.data(), 1, reply->printed.size(), stdout);
    std::fflush(stdout);
  }
  return CL_COMPLETE;
}

/// Another thread's launch, recorded or not, must not come between a recorded launch and its
/// inputs. A thread that may not wait does without.
template <typename Lock> Lock lockRecording(std::shared_mutex &mutex) {
  return mayBlock() ? Lock(mutex) : Lock();
}

/// One launch on its way through the layer.
class Enqueue {
public:
  Enqueue(const NdRange &made, protocol::SharedPage &page)
      : call(made), number(++page.launches), generation(page.generation) {
    const StateLock lock;
    kernel = Table<KernelObject>::find(call.kernel);
    queue = Table<QueueObject>::find(call.queue);
    if (kernel && kernel->program && queue)
      build = kernel->program->buildFor(queue->device);
  }

  cl_int run() {
    const protocol::Action action = choose();
    if (action == protocol::Action::Pass)
      return pass(call);
    if (const auto reason = findReasonToSkip(action))
      return skip(*reason);
    return action == protocol::Action::Run ? handOver() : record();
  }

private:
  protocol::Choose identity() const {
    return {build ? build->key : "",
            kernel ? kernel->name
                   : queryText(driver.clGetKernelInfo, call.kernel, CL_KERNEL_FUNCTION_NAME),
            number};
  }

  protocol::Action choose() {
    if (build) {
      const StateLock lock;
      const auto last = build->passes.find(kernel->name);
      if (last != build->passes.end() && last->second.generation == generation &&
          number < last->second.askAgainAt)
        return protocol::Action::Pass;
    }
    const protocol::Choice choice = ask(identity()).value_or(protocol::Choice{});
    if (build && choice.action == protocol::Action::Pass) {
      const StateLock lock;
      build->passes[kernel->name] = {generation, choice.askAgainAt};
    }
    return choice.action;
  }

  cl_int pass(const NdRange &made) const {
    if (!kernel || !queue)
      return made.toDriver();
    const auto between = lockRecording<std::shared_lock<std::shared_mutex>>(recording);
    const std::scoped_lock lock(*queue->order);
    const cl_int code = made.toDriver();
    if (code == CL_SUCCESS)
      kernel->markOutputsWritten();
    return code;
  }

  std::optional<std::string> findReasonToSkip(protocol::Action action) const {
    if (!build)
      return kernel && queue ? "it is a built-in kernel, or its build could not be recorded"
                             : "its kernel or queue was made through an extension";
    if (build->program.device->version < 120)
      return "the layer needs a device of OpenCL 1.2 or later";
    if (const char *malformation = call.findMalformation())
      return malformation;
    if (const char *violation =
            action == protocol::Action::Run ? call.findViolation(*queue, build->program) : nullptr)
      return violation;
    return findObstacle(*kernel);
  }

  /// If the driver refuses the launch, that is a failed call and nothing was skipped.
  cl_int skip(const std::string &reason) const {
    const cl_int code = pass(call);
    if (code == CL_SUCCESS)
      ask(protocol::Skipped{identity(), reason});
    return code;
  }

  launch::Launch describe(const Snapshot &snapshot) const {
    launch::Launch launch = call.shape();
    launch.kernel = kernel->name;
    launch.number = number;
    launch.arguments = snapshot.arguments();
    return launch;
  }

  void returnEvent(Turn &turn, OwnedEvent source, bool sourceIsLaunch) const {
    if (!call.event)
      return;
    disguise(turn.end.get(), call.command, std::move(source), sourceIsLaunch);
    *call.event = turn.end.release();
  }

  cl_int handOver() const {
    auto snapshot = std::make_shared<const Snapshot>(kernel->copy(), queue);
    protocol::Run request{build->key, describe(*snapshot), protocol::currentStack()};
    Turn turn;
    if (const cl_int code = turn.take(call.queue, *queue, {call.waitList, call.waitCount});
        code != CL_SUCCESS)
      return code;
    turn.spend([snapshot = std::move(snapshot), request = std::move(request)] {
      return runInKloupe(*snapshot, request);
    });
    returnEvent(turn, std::move(turn.begin), false);
    return CL_SUCCESS;
  }

  /// Takes one turn before the launch for its inputs, and one after it for its outputs.
  cl_int record() const {
    const auto alone = lockRecording<std::unique_lock<std::shared_mutex>>(recording);
    std::call_once(build->binarySent, [&] {
      ask(protocol::ProgramBinary{build->key, kernel->program->binaryFor(queue->device)});
    });
    const auto snapshot = std::make_shared<const Snapshot>(kernel->copy(), queue);
    Turn before;
    if (const cl_int code = before.take(call.queue, *queue, {call.waitList, call.waitCount});
        code != CL_SUCCESS)
      return code;
    before.spend([snapshot, request = protocol::RecordInputs{build->key, describe(*snapshot),
                                                             protocol::currentStack()}]() mutable {
      if (readInputs(*snapshot, request.key, request.launch))
        ask(std::move(request));
      snapshot->kernel().markOutputsWritten();
      return CL_COMPLETE;
    });

    OwnedEvent launched;
    NdRange gated = call;
    gated.waitCount = 1;
    gated.waitList = before.end.out();
    gated.event = launched.out();
    Turn after;
    std::unique_lock lock(*queue->order);
    cl_int code = gated.toDriver();
    if (code == CL_SUCCESS)
      code = after.take(call.queue, *queue, {launched.out(), 1});
    lock.unlock();
    if (code != CL_SUCCESS) {
      ask(protocol::RecordOutputs{number});
      return code;
    }
    after.spend([snapshot, number = number] {
      try {
        ask(protocol::RecordOutputs{number, snapshot->read()});
      } catch (const std::exception &error) { // The application's launch is none the worse.
        reportTrouble(
            fmt::format("cannot read the outputs of launch {}: {}", number, error.what()));
        ask(protocol::RecordOutputs{number});
      }
      return CL_COMPLETE;
    });
    returnEvent(after, std::move(launched), true);
    return CL_SUCCESS;
  }

  static inline std::shared_mutex recording;

  const NdRange &call;
  const uint64_t number;
  const uint64_t generation;
  std::shared_ptr<KernelObject> kernel;
  std::shared_ptr<QueueObject> queue;
  std::shared_ptr<Build> build;
};

cl_int enqueue(const NdRange &call) {
  protocol::SharedPage *page = sharedPage();
  return page ? Enqueue(call, *page).run() : call.toDriver();
}

/// An application calls an extension's functions directly, past any layer.
void extensionFound(void * /*function*/, cl_platform_id /*platform*/, const char *name) {
  static std::atomic<bool> reported;
  if (std::string_view(name) == "clEnqueueCommandBufferKHR" && !reported.exchange(true))
    ask(protocol::Trouble{"launches in command buffers (cl_khr_command_buffer) run on the driver, "
                          "unseen, and what they write may be taken for uninitialized"});
}

} // namespace

void hookLaunches(cl_icd_dispatch &hooks) {
  observe<&cl_icd_dispatch::clGetExtensionFunctionAddressForPlatform, extensionFound>(hooks);
  hooks.clEnqueueNDRangeKernel = [](auto... arguments) {
    return enqueue({CL_COMMAND_NDRANGE_KERNEL, arguments...});
  };
  hooks.clEnqueueTask = [](cl_command_queue queue, cl_kernel kernel, auto... rest) {
    const size_t one = 1;
    return enqueue({CL_COMMAND_TASK, queue, kernel, 1, nullptr, &one, &one, rest...});
  };
}

} // namespace kloupe::layer
