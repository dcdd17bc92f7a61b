// What the layer says to kloupe. The layer speaks first, and waits for the Reply of each message.
#pragma once

#include "launch/launch.h"
#include "protocol/call_stack.h"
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
                  it.undefinedMacros);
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

/// The hash of a program's encoding.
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
  /// driver's speed, until Session::reconsider() is called. Zero asks every time.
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

struct RunReply {
  bool ran = false;
  std::string printed;
  std::vector<Memory> memory;
};
inline auto fields(RunReply &it) { return std::tie(it.ran, it.printed, it.memory); }

struct Run {
  using Reply = RunReply;
  ProgramKey key;
  Launch launch;
  HostStack stack;
};
inline auto fields(Run &it) { return std::tie(it.key, it.launch, it.stack); }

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
};
inline auto fields(CallFailed &it) { return std::tie(it.function, it.code, it.stack); }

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

using Message =
    std::variant<ProgramBuilt, ProgramReleased, ProgramBinary, Choose, Skipped, Run, RecordInputs,
                 RecordOutputs, CallFailed, BuildFailedSilently, SaveTemps, Trouble>;

} // namespace kloupe::protocol
