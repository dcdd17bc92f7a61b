// What the layer does around every OpenCL call: it looks for released objects among the arguments,
// leaves word of the call in case the process dies in it, and reports a failure.
#pragma once

#include "layer/driver.h"
#include "layer/lifetimes.h"
#include "protocol/transport.h"

#include <span>

namespace kloupe::layer {

class Call {
public:
  explicit Call(const char *name) : function(name) {}
  ~Call();
  Call(const Call &) = delete;
  Call &operator=(const Call &) = delete;

  /// Takes each argument in turn.
  template <typename Argument> void note(Argument /*argument*/) {}
  void note(cl_uint value) { number = value; }
  void note(const char *value) { text = value; }
  void note(cl_event *value) { eventOut = value; }
  void note(cl_command_queue handle) { use(ObjectType::Queue, handle); }
  void note(cl_mem handle) { use(ObjectType::Memory, handle); }
  void note(cl_sampler handle) { use(ObjectType::Sampler, handle); }
  void note(cl_event handle) { use(ObjectType::Event, handle); }
  void note(cl_program handle) { use(ObjectType::Program, program = handle); }
  void note(cl_kernel handle) { use(ObjectType::Kernel, kernel = handle); }
  void note(const cl_event *list) { noteList(list); }
  void note(const cl_mem *list) { noteList(list); }
  void note(const cl_program *list) { noteList(list); }

  /// The driver is next.
  void begin() noexcept;
  void end(cl_int code, cl_program made = nullptr) noexcept;

private:
  /// A list's length comes just before it.
  template <typename Handle> void noteList(const Handle *list) {
    for (Handle handle : std::span(list, list ? number : 0))
      note(handle);
  }
  void use(ObjectType type, void *handle) noexcept;
  void reportFailure(cl_int code) const;

  const char *function;
  cl_uint number = 0;
  const char *text = nullptr;
  cl_event *eventOut = nullptr;
  cl_program program = nullptr;
  cl_kernel kernel = nullptr;
  protocol::OpenCall *entry = nullptr;
};

} // namespace kloupe::layer
