#include "compile/large_stack.h"

#include "support/error.h"

#include <exception>

#include <sys/mman.h>
#include <ucontext.h>

namespace kloupe::compile {
namespace {

constexpr size_t stackBytes = size_t{256} << 20;
constexpr size_t guardBytes = 64 << 10;

struct Call {
  const std::function<void()> &function;
  std::exception_ptr thrown;
};

thread_local Call *starting = nullptr;

void enter() {
  Call &call = *starting;
  try {
    call.function();
  } catch (...) {
    call.thrown = std::current_exception();
  }
}

} // namespace

LargeStack::LargeStack()
    : memory(static_cast<char *>(::mmap(nullptr, stackBytes, PROT_READ | PROT_WRITE,
                                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1,
                                        0))) {
  if (memory == MAP_FAILED)
    failWithErrno("there is no memory for Clang's stack");
  ::mprotect(memory, guardBytes, PROT_NONE);
}

LargeStack::~LargeStack() { ::munmap(memory, stackBytes); }

void LargeStack::call(const std::function<void()> &function) const {
  Call call{function};
  ucontext_t caller;
  ucontext_t callee;
  ::getcontext(&callee);
  callee.uc_stack = {.ss_sp = memory, .ss_size = stackBytes};
  callee.uc_link = &caller;
  ::makecontext(&callee, enter, 0);
  starting = &call;
  ::swapcontext(&caller, &callee);
  starting = nullptr;
  if (call.thrown)
    std::rethrow_exception(call.thrown);
}

size_t LargeStack::usedBytes() const {
  return memory + stackBytes - static_cast<const char *>(__builtin_frame_address(0));
}

} // namespace kloupe::compile
