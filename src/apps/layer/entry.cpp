// A call passes through three tables. The front one reports failures and stops exceptions. The
// hooks do the layer's work, for the functions that need any. `driver` is whatever lies below the
// layer.
#include "layer/entry.h"

#include "layer/calls.h"
#include "layer/effects.h"
#include "layer/enqueue.h"
#include "layer/events.h"
#include "layer/extensions.h"
#include "layer/functions.h"
#include "layer/kernels.h"
#include "layer/link.h"
#include "layer/memory.h"
#include "layer/programs.h"
#include "layer/queue.h"

#pragma GCC visibility push(default)
#include <CL/cl_layer.h>
#pragma GCC visibility pop

namespace kloupe::layer {
namespace {

cl_icd_dispatch hooks;
cl_icd_dispatch front;

template <typename... Args> constexpr bool endsWithErrorCode = false;
template <typename First, typename... Rest>
constexpr bool endsWithErrorCode<First, Rest...> =
    sizeof...(Rest) == 0 ? std::is_same_v<First, cl_int *> : endsWithErrorCode<Rest...>;

template <auto slot> struct Front {
  static inline const char *name;

  /// Calls the hook. If there is none, or it throws, `code` says so and the result is zero.
  template <typename Result, typename... Args> static Result attempt(cl_int &code, Args... args) {
    try {
      if (driver.*slot)
        return (hooks.*slot)(args...);
      code = CL_INVALID_OPERATION;
    } catch (const std::exception &error) {
      reportTrouble(std::string(name) + ": " + error.what());
      code = CL_OUT_OF_HOST_MEMORY;
    }
    return Result();
  }

  template <typename Result, typename... Args> static Result call(Args... args) {
    Call current(name);
    (current.note(args), ...);
    current.begin();
    cl_int code = CL_SUCCESS;
    if constexpr (std::is_same_v<Result, cl_int>) {
      const cl_int result = attempt<Result>(code, args...);
      code = code == CL_SUCCESS ? result : code;
      current.end(code);
      return code;
    } else if constexpr (endsWithErrorCode<Args...>) {
      cl_int *wanted = std::exchange(std::get<sizeof...(Args) - 1>(std::tie(args...)), &code);
      const Result result = attempt<Result>(code, args...);
      if constexpr (std::is_same_v<Result, cl_program>)
        current.end(code, result);
      else
        current.end(code);
      if (wanted)
        *wanted = code;
      return result;
    } else {
      return attempt<Result>(code, args...);
    }
  }

  template <typename Result, typename... Args>
  static void install(Result (*&entry)(Args...), const char *function) {
    name = function;
    entry = &call<Result, Args...>;
  }
};

} // namespace

const cl_icd_dispatch &startLayer(const cl_icd_dispatch &below) {
  static std::atomic<bool> started;
  if (started.exchange(true))
    return below;
  front = hooks = driver = below;
  hookMemory(hooks);
  hookCommands(hooks);
  hookExtensions(hooks);
  hookPrograms(hooks);
  hookKernels(hooks);
  hookEvents(hooks);
  hookQueues(hooks);
  hookLaunches(hooks);
#define KLOUPE_INSTALL(name, count) Front<&cl_icd_dispatch::name>::install(front.name, #name);
  KLOUPE_OPENCL_FUNCTIONS(KLOUPE_INSTALL)
  openLink();
  return front;
}

} // namespace kloupe::layer

extern "C" cl_int clGetLayerInfo(cl_layer_info name, size_t room, void *value, size_t *size) {
  constexpr cl_layer_api_version version = CL_LAYER_API_VERSION_100;
  constexpr char title[] = "kloupe";
  if (name == CL_LAYER_API_VERSION)
    return kloupe::layer::answerQuery(&version, sizeof version, room, value, size);
  return name == CL_LAYER_NAME ? kloupe::layer::answerQuery(title, sizeof title, room, value, size)
                               : CL_INVALID_VALUE;
}

extern "C" cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *countReturned,
                              const cl_icd_dispatch **layer) {
  if (!target || !countReturned || !layer)
    return CL_INVALID_VALUE;
  // The loader's table may be older or newer than ours, and so shorter or longer.
  static cl_icd_dispatch below;
  *countReturned = std::min<cl_uint>(count, sizeof below / sizeof(void *));
  std::memcpy(&below, target, *countReturned * sizeof(void *));
  *layer = &kloupe::layer::startLayer(below);
  return CL_SUCCESS;
}
