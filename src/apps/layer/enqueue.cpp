#include "layer/enqueue.h"

#include "layer/argument_rules.h"
#include "layer/hand_over.h"
#include "layer/nd_range.h"
#include "protocol/current_stack.h"

#include <shared_mutex>

namespace kloupe::layer {
namespace {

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
    if (!kernel || !queue)
      return runUnknown();
    command->kernel = kernel->name;
    const bool isBuilt = checkObjects(*kernel, *queue, number);
    const protocol::Action action = choose();
    if (action == protocol::Action::Pass)
      return pass();
    if (const auto reason =
            isBuilt ? findReasonToSkip(action) : "its program was not built for the queue's device")
      return skip(*reason);
    command->stack = protocol::currentStack();
    return action == protocol::Action::Run ? handOver() : record();
  }

private:
  protocol::Choose identity() const { return {build ? build->key : "", command->kernel, number}; }
  std::span<const cl_event> waitList() const {
    return {call.waitList, call.waitList ? call.waitCount : 0};
  }

  /// The driver goes first, since the handles may be no objects at all.
  cl_int runUnknown() const {
    driverMayWaitForHost();
    const cl_int code = call.toDriver();
    if (code != CL_SUCCESS)
      return code;
    if (kernel) {
      for (const KernelArgument &argument : kernel->copy().arguments)
        if (argument.memory)
          argument.memory->markChangesUnseen();
    }
    if (call.event)
      bindEvent(*call.event, nullptr);
    command->kernel = queryText(driver.clGetKernelInfo, call.kernel, CL_KERNEL_FUNCTION_NAME);
    if (choose() != protocol::Action::Pass)
      ask(protocol::Skipped{identity(), "its kernel or queue was made through an extension"});
    return code;
  }

  protocol::Action choose() const {
    if (build) {
      const StateLock lock;
      const auto last = build->choices.find(command->kernel);
      if (last != build->choices.end() && last->second.generation == generation &&
          number < last->second.choice.askAgainAt)
        return last->second.choice.action;
    }
    const protocol::Choice choice = ask(identity()).value_or(protocol::Choice{});
    if (build && (choice.action == protocol::Action::Pass || wishes().runsUnasked)) {
      const StateLock lock;
      build->choices[command->kernel] = {generation, choice};
    }
    return choice.action;
  }

  /// Gives the launch its place in the queue's order, if `toDriver` succeeds.
  template <typename Function> cl_int enter(const Function &toDriver) const {
    const std::scoped_lock lock(*queue->enqueuing);
    queue->order.begin(*command, waitList());
    command->isInCall = true;
    kernel->expectHostWrites(command);
    const cl_int code = toDriver();
    const StateLock state;
    command->isInCall = false;
    if (code == CL_SUCCESS)
      queue->order.add(command);
    return code;
  }

  cl_int pass() const {
    const auto between = lockRecording<std::shared_lock<std::shared_mutex>>(recording);
    kernel->sharesWithHost() ? driverMayWaitForHost() : driverHasWork();
    std::unique_lock lock(*queue->enqueuing);
    const cl_int code = enter([&] { return call.toDriver(); });
    if (code != CL_SUCCESS)
      return code;
    kernel->markOutputsWritten(command);
    lock.unlock();
    if (call.event)
      bindEvent(*call.event, command);
    return code;
  }

  std::optional<std::string> findReasonToSkip(protocol::Action action) const {
    if (!build)
      return "it is a built-in kernel, or its build could not be recorded";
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
    const cl_int code = pass();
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
    bindEvent(turn.end.get(), command);
    disguise(turn.end.get(), call.command, std::move(source), sourceIsLaunch);
    *call.event = turn.end.release();
  }

  /// Where the device shares all of the host's memory, a kernel need not say that it uses that.
  bool mayReachHeap() const {
    return kernel->sharesWithHost() &&
           (query<cl_device_svm_capabilities>(driver.clGetDeviceInfo, queue->device,
                                              CL_DEVICE_SVM_CAPABILITIES) &
            CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) != 0;
  }

  cl_int handOver() const {
    checkUses(*kernel, *queue, number);
    auto snapshot = std::make_shared<const Snapshot>(kernel->copy(), queue);
    protocol::Run request{build->key, describe(*snapshot), {command->stack}};
    request.launch.local = call.localSizeOn(queue->device);
    request.details.subGroupSize =
        call.subGroupSizeOn(queue->device, *build->program.device, *request.launch.local);
    request.details.mayReachHeap = mayReachHeap();

    Turn turn(queue, Turn::Purpose::Run);
    std::unique_lock lock(*queue->enqueuing);
    if (const cl_int code = enter([&] { return turn.take(call.queue, waitList()); });
        code != CL_SUCCESS)
      return code;
    auto launch = std::make_shared<HandOver>(std::move(snapshot), build, command,
                                             std::move(request), call.shape());
    lock.unlock();
    turn.spend([launch = std::move(launch)](bool mayPause) { return launch->run(mayPause); });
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
    Turn before(queue, Turn::Purpose::Record);
    if (const cl_int code = before.take(call.queue, waitList()); code != CL_SUCCESS)
      return code;
    before.spend([snapshot, request = protocol::RecordInputs{build->key, describe(*snapshot),
                                                             command->stack}](bool) mutable {
      if (readInputs(*snapshot, request.key, request.launch))
        ask(std::move(request));
      snapshot->kernel().markOutputsWritten(nullptr);
      return CL_COMPLETE;
    });

    OwnedEvent launched;
    NdRange gated = call;
    gated.waitCount = 1;
    gated.waitList = before.end.out();
    gated.event = launched.out();
    Turn after(queue, Turn::Purpose::Record);
    if (kernel->sharesWithHost())
      driverMayWaitForHost();
    std::unique_lock lock(*queue->enqueuing);
    cl_int code = enter([&] { return gated.toDriver(); });
    if (code == CL_SUCCESS)
      code = after.take(call.queue, {launched.out(), 1});
    lock.unlock();
    if (code != CL_SUCCESS) {
      ask(protocol::RecordOutputs{number});
      return code;
    }
    after.spend([snapshot, number = number](bool) {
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
  const CommandPointer command = std::make_shared<Command>(Command{
      call.command == CL_COMMAND_TASK ? "clEnqueueTask" : "clEnqueueNDRangeKernel", {}, number});
  std::shared_ptr<KernelObject> kernel;
  std::shared_ptr<QueueObject> queue;
  std::shared_ptr<Build> build;
};

cl_int enqueue(const NdRange &call) {
  protocol::SharedPage *page = sharedPage();
  return page ? Enqueue(call, *page).run() : call.toDriver();
}

} // namespace

void hookLaunches(cl_icd_dispatch &hooks) {
  hooks.clEnqueueNDRangeKernel = [](auto... arguments) {
    return enqueue({CL_COMMAND_NDRANGE_KERNEL, arguments...});
  };
  hooks.clEnqueueTask = [](cl_command_queue queue, cl_kernel kernel, auto... rest) {
    const size_t one = 1;
    return enqueue({CL_COMMAND_TASK, queue, kernel, 1, nullptr, &one, &one, rest...});
  };
}

} // namespace kloupe::layer
