// What to do about each kind of finding, for readers who see one far from the manual.
#include "findings/findings.h"

namespace kloupe::findings {
namespace {

struct Help {
  std::string_view kind;
  std::string_view text;
};

constexpr Help helps[] = {
    {"out-of-bounds-read",
     "Compare the index with the object's size. A global size that was rounded up to a multiple of "
     "the group size needs a test of the id against the real count."},
    {"out-of-bounds-write",
     "On a device this overwrites other data. Compare the index with the object's size, and the "
     "size that the host allocated with the size of the element type."},
    {"null-access", "Check that the argument was set to a buffer, and that a pointer which was "
                    "loaded from memory was stored there for this device."},
    {"invalid-argument", "The message names the rule. Devices differ in what they give for such a "
                         "call, so change the argument or use the builtin that is meant for it."},
    {"fast-math", "Guard the operation so that its result stays finite, or build without "
                  "-cl-fast-relaxed-math and -cl-finite-math-only."},
    {"nan", "The message shows the operands. Guard the operation, or clamp them to its domain."},
    {"misaligned",
     "Use vload and vstore for data that is aligned only to its elements, or give the "
     "object the alignment of the type that it is accessed as."},
    {"read-only-write",
     "Create the buffer with CL_MEM_READ_WRITE, or write somewhere else. A device "
     "may drop the store."},
    {"write-only-read", "Create the buffer with CL_MEM_READ_WRITE. A device may return anything."},
    {"division-by-zero", "Test the divisor first. The result is unspecified, and a CPU may trap."},
    {"barrier-divergence",
     "Every work-item of the group must reach the same barrier equally often. Move it out of the "
     "branch, and do not return before it."},
    {"missing-wait", "Wait for the operation before its result is used or the kernel ends."},
    {"runaway-recursion", "Make the recursion end, or write it as a loop."},
    {"data-race", "Put a barrier with the right fence flag between the two accesses, make both "
                  "atomic, or give each work-item a place of its own."},
    {"uninitialized", "Set the variable, or write the buffer, before it is used. Neither local "
                      "memory nor a new buffer starts as zeros on every device."},
    {"use-after-free", "Keep the memory alive until the last command that uses it is complete."},
    {"assertion", "The message has the condition. Check the inputs of this work-item."},
    {"deadlock", "Each wait needs a work-item that can still end it. Groups need not run at once."},
    {"invalid-free", "Free each allocation once, with the pointer that it was given as."},
    {"wrong-direction", "Swap the pointers, or give the direction that fits them."},
    {"unchecked-error", "Test the status that the call returns, and handle the error."},
    {"leak", "Release the object once for its creation, and once for each retain."},
    {"released-object",
     "Keep a reference until the last use. A kernel keeps none of its arguments."},
    {"wrong-object", "Check the argument's index, and pass the address of the object's handle."},
    {"mapped-buffer", "Enqueue the unmap before the launch, and map again after it."},
    {"constant-limit", "Pass the data as `global const`, or make it smaller."},
    {"image-read-and-written", "Write to a second image, or use one read_write parameter."},
    {"unordered-commands", "Put the first command's event in the second one's wait list, or wait "
                           "for it on the host. clFlush orders nothing."},
    {"transfer-source-changed",
     "Wait for the command's event before the memory is used again, or make the call blocking."},
    {"program-not-built", "List the queue's device in clBuildProgram, or list no devices."},
    {"driver-mismatch", "Rule out rounding and the order of atomics. Then capture the launch, and "
                        "use `kloupe reduce` to make a report for the driver's vendor."},
    {"hazard", "Put s_nop, or independent instructions, between the two."},
    {"undeclared-register", "Raise the count in the kernel's header, or use a lower register."},
    {"illegal-instruction", "Build for this GPU, and check where the branch before it leads."},
};

} // namespace

std::string helpFor(FindingKind kind) {
  for (const Help &help : helps)
    if (help.kind == nameOf(kind))
      return fmt::format("{} {}", summaryOf(kind), help.text);
  return std::string(summaryOf(kind));
}

} // namespace kloupe::findings
