// What the layer says to kloupe. The layer speaks first, and waits for the Reply of each message.
#pragma once

#include "launch/launch.h"
#include "protocol/call_stack.h"
#include "protocol/patch.h"
#include "support/wire.h"

namespace kloupe::launch {

inline const std::vector<Range> &toPlain(const RangeSet &set) { return set.ranges(); }
inline void fromPlain(RangeSet &set, const std::vector<Range> &ranges) {
  for (const Range &range : ranges) {
    if (!set.empty() && range.begin < set.ranges().back().end)
      fail("a message has ranges that are out of order");
    set.add(range);
  }
}
inline auto fields(SourceFile &it) { return std::tie(it.name, it.text); }
inline auto fields(Unit &it) {
  return std::tie(it.sources, it.options, it.directory, it.headers, it.sealed);
}
inline auto fields(Device &it) {
  return std::tie(it.name, it.driver, it.version, it.extensions, it.imageSupport, it.macros,
                  it.undefinedMacros, it.addressBits);
}
inline auto fields(Program &it) { return std::tie(it.units, it.linkOptions, it.device, it.binary); }
inline auto fields(Image &it) {
  return std::tie(it.type, it.order, it.channelType, it.width, it.height, it.depth, it.arraySize);
}
inline auto fields(Sampler &it) { return std::tie(it.normalized, it.addressing, it.filter); }
inline auto fields(Memory &it) {
  return std::tie(it.bytes, it.written, it.element, it.svmAddress, it.output);
}
inline auto fields(BufferArgument &it) {
  return std::tie(it.memory, it.offset, it.size, it.pointerOffset, it.access);
}
inline auto fields(ImageArgument &it) {
  return std::tie(it.memory, it.offset, it.image, it.access);
}
inline auto fields(ValueArgument &it) { return std::tie(it.bytes, it.element); }
/// Without its program, which messages name by a key.
inline auto fields(Launch &it) {
  return std::tie(it.kernel, it.dimensions, it.global, it.local, it.offset, it.arguments, it.memory,
                  it.number);
}

} // namespace kloupe::launch

namespace kloupe::protocol {

using launch::Launch;
using launch::Memory;
using launch::Program;

inline auto fields(HostFrame &it) {
  return std::tie(it.module, it.address, it.function, it.file, it.line);
}

inline auto fields(Patch &it) { return std::tie(it.ranges, it.bytes); }

/// Names one build of one program object, which has program-scope variables of its own.
using ProgramKey = std::string;

/// A reply needs at least one byte, or nobody would wait for it.
struct Done {
  uint8_t mark = 0;
};

struct ProgramBuilt {
  using Reply = Done;
  ProgramKey key;
  Program program;
};
inline auto fields(ProgramBuilt &it) { return std::tie(it.key, it.program); }

/// Once for each ProgramBuilt.
struct ProgramReleased {
  using Reply = Done;
  ProgramKey key;
};
inline auto fields(ProgramReleased &it) { return std::tie(it.key); }

/// Comes before a program's first RecordInputs.
struct ProgramBinary {
  using Reply = Done;
  ProgramKey key;
  std::vector<uint8_t> binary;
};
inline auto fields(ProgramBinary &it) { return std::tie(it.key, it.binary); }

enum class Action : uint8_t {
  Pass,   ///< The driver runs the launch.
  Run,    ///< kloupe runs it.
  Record, ///< The driver runs it, and kloupe sees its memory before and after.
};

struct Choice {
  static constexpr uint64_t never = UINT64_MAX;

  Action action = Action::Pass;
  /// After Pass, this kernel's launches with lower numbers pass without a question, and so at the
  /// driver's speed, until Session::reconsider() is called. Zero asks every time. With
  /// Wishes::runsUnasked, the same holds after Run.
  uint64_t askAgainAt = never;
};
inline auto fields(Choice &it) { return std::tie(it.action, it.askAgainAt); }

struct Choose {
  using Reply = Choice;
  ProgramKey key;
  std::string kernel;
  uint64_t number = 0;
};
inline auto fields(Choose &it) { return std::tie(it.key, it.kernel, it.number); }

struct Skipped {
  using Reply = Done;
  Choose launch;
  std::string reason;
};
inline auto fields(Skipped &it) { return std::tie(it.launch, it.reason); }

struct MemoryResult {
  Patch changes;
  launch::RangeSet written;             ///< As Memory::written, but empty if that has not changed.
  std::optional<launch::RangeSet> read; ///< If RunDetails::wantsReads.
};
inline auto fields(MemoryResult &it) { return std::tie(it.changes, it.written, it.read); }

enum class Verdict : uint8_t {
  HandedBack, ///< The driver runs the launch after all.
  Ran,
  Compare, ///< The driver runs it too. Its results count, and go to kloupe as RecordOutputs.
};

struct RunReply {
  Verdict verdict = Verdict::HandedBack;
  std::string printed;
  std::vector<MemoryResult> memory;
};
inline auto fields(RunReply &it) { return std::tie(it.verdict, it.printed, it.memory); }

/// What the layer knows of a launch beyond what a Launch holds.
struct RunDetails {
  HostStack stack;
  uint32_t subGroupSize = 0; ///< As the driver tells the host. Zero if it does not.
  bool wantsReads = false;   ///< Another command's use of the memory may clash with them.
  bool mayReachHeap = false; ///< Pointers in its memory may lead to any of the host's.
};
inline auto fields(RunDetails &it) {
  return std::tie(it.stack, it.subGroupSize, it.wantsReads, it.mayReachHeap);
}

/// How one memory of a Run travels.
struct MemoryNote {
  /// Not zero if kloupe is to keep the bytes, as a mirror of this number. Later launches then come
  /// without them, and with a `refresh` of what others may have written since.
  uint64_t mirror = 0;
  Patch refresh;
  bool exact = false; ///< Somebody else may be writing to the bytes that the kernel leaves alone.
};
inline auto fields(MemoryNote &it) { return std::tie(it.mirror, it.refresh, it.exact); }

struct Run {
  using Reply = RunReply;
  ProgramKey key;
  Launch launch;
  RunDetails details;
  std::vector<MemoryNote> notes;
  std::vector<uint64_t> droppedMirrors;
};
inline auto fields(Run &it) {
  return std::tie(it.key, it.launch, it.details, it.notes, it.droppedMirrors);
}

struct RecordInputs {
  using Reply = Done;
  ProgramKey key;
  Launch launch;
  HostStack stack;
};
inline auto fields(RecordInputs &it) { return std::tie(it.key, it.launch, it.stack); }

struct RecordOutputs {
  using Reply = Done;
  uint64_t number = 0;
  std::optional<std::vector<Memory>> memory; ///< None if the driver failed.
};
inline auto fields(RecordOutputs &it) { return std::tie(it.number, it.memory); }

struct CallFailed {
  using Reply = Done;
  std::string function; ///< "clSetKernelArg".
  int32_t code = 0;
  HostStack stack;
  std::string kernel;               ///< That the call is about, or asks for.
  std::optional<uint32_t> argument; ///< That it sets.
  std::string log;                  ///< Of a build.
};
inline auto fields(CallFailed &it) {
  return std::tie(it.function, it.code, it.stack, it.kernel, it.argument, it.log);
}

struct BuildFailedSilently {
  using Reply = Done;
  Program program;
};
inline auto fields(BuildFailedSilently &it) { return std::tie(it.program); }

/// The layer has written `stem`.bin for -save-temps.
struct SaveTemps {
  using Reply = Done;
  std::string stem;
};
inline auto fields(SaveTemps &it) { return std::tie(it.stem); }

/// Something that went wrong in the layer itself.
struct Trouble {
  using Reply = Done;
  std::string text;
};
inline auto fields(Trouble &it) { return std::tie(it.text); }

struct Parameter {
  enum class Kind : uint8_t {
    Value,
    Global,
    Constant,
    Local,
    ReadImage,
    WriteImage,
    ReadWriteImage,
    Sampler,
    Other
  };
  Kind kind = Kind::Other;
  std::string declaration; ///< "global float *out".
};
inline auto fields(Parameter &it) { return std::tie(it.kind, it.declaration); }

/// Drivers describe a kernel's parameters only on request at build time, so kloupe is asked.
struct DescribeKernel {
  using Reply = std::vector<Parameter>; ///< Empty if kloupe cannot, or need not, tell.
  ProgramKey key;
  std::string kernel;
};
inline auto fields(DescribeKernel &it) { return std::tie(it.key, it.kernel); }

enum class Rule : uint8_t {
  ReleasedObject,
  WrongObject,
  MappedBuffer,
  ConstantLimit,
  ImageReadAndWritten,
  UnorderedCommands,
  TransferSourceChanged,
  ProgramNotBuilt,
};

/// The host's code has broken a rule of OpenCL.
struct RuleBroken {
  using Reply = Done;
  Rule rule = Rule::ReleasedObject;
  std::string message;
  HostStack stack;
  std::string kernel;
  std::string note; ///< About another call, if there is one.
  HostStack noteStack;
  uint64_t launch = 0;
};
inline auto fields(RuleBroken &it) {
  return std::tie(it.rule, it.message, it.stack, it.kernel, it.note, it.noteStack, it.launch);
}

/// Only with Wishes::objects.
struct ObjectMade {
  using Reply = Done;
  uint64_t handle = 0;
  std::string type; ///< "memory object".
  HostStack stack;
};
inline auto fields(ObjectMade &it) { return std::tie(it.handle, it.type, it.stack); }

/// The application has given up its last reference.
struct ObjectReleased {
  using Reply = Done;
  uint64_t handle = 0;
};
inline auto fields(ObjectReleased &it) { return std::tie(it.handle); }

/// A program binary whose source is not known is the contents of this file.
struct CachedBinary {
  using Reply = Done;
  std::string path;
};
inline auto fields(CachedBinary &it) { return std::tie(it.path); }

/// The application has, or may have, made launches that the layer cannot hand over or count.
struct Unseen {
  using Reply = Done;
  std::string text;
};
inline auto fields(Unseen &it) { return std::tie(it.text); }

using Message =
    std::variant<ProgramBuilt, ProgramReleased, ProgramBinary, Choose, Skipped, Run, RecordInputs,
                 RecordOutputs, CallFailed, BuildFailedSilently, SaveTemps, Trouble, DescribeKernel,
                 RuleBroken, ObjectMade, ObjectReleased, CachedBinary, Unseen>;

} // namespace kloupe::protocol
