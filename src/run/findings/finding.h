// A bug that the engine found, as plain data.
#pragma once

#include "support/bytes.h"

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace kloupe::findings {

enum class FindingKind : uint8_t {
  OutOfBoundsRead,
  OutOfBoundsWrite,
  NullAccess,
  Misaligned,
  ReadOnlyWrite,
  WriteOnlyRead,
  DivisionByZero,
  BarrierDivergence,
  MissingWait,
  RunawayRecursion,
  DataRace,
  Uninitialized,
  UseAfterFree,
  Assertion,
  Deadlock,
  InvalidFree,
  WrongDirection,
  UncheckedError,
  Leak,
  ReleasedObject,
  WrongObject,
  MappedBuffer,
  ConstantLimit,
  ImageReadAndWritten,
  UnorderedCommands,
  TransferSourceChanged,
  ProgramNotBuilt,
  DriverMismatch,
  Hazard,
  UndeclaredRegister,
  IllegalInstruction,
  InvalidArgument,
  FastMath,
  Nan,
};

/// "out-of-bounds-read".
std::string_view nameOf(FindingKind kind);
/// One sentence on what the kind means.
std::string_view summaryOf(FindingKind kind);
std::vector<FindingKind> allFindingKinds();

struct Frame {
  std::string function;
  std::string file;
  unsigned line = 0;
  unsigned column = 0; ///< In bytes, from 1. Zero if unknown.
  Bytes sourceLine; ///< The text of that line, if it is known. Frames share it, as it may be long.
  /// In PTX or machine code, that of the instruction. Only the innermost frame has it.
  std::optional<uint64_t> address;
  /// The instruction's own line in PTX or assembly text, if `file` and `line` are the user's
  /// source.
  unsigned codeLine = 0;

  bool isAt(const Frame &other) const;
};

/// Innermost first, and never empty.
using CallStack = std::vector<Frame>;

/// Whose words the user thinks in.
enum class Terms : uint8_t { OpenCl, Cuda };

struct WorkItem {
  std::array<uint64_t, 3> global{};
  std::array<uint64_t, 3> local{};
  std::array<uint64_t, 3> group{};
  unsigned dimensions = 1;
  Terms terms = Terms::OpenCl;

  /// The global id: "5" or "(5, 2)".
  std::string describe() const;
  /// "work-item 5", or "thread (1, 0) of block (2, 0)".
  std::string name() const;
};

/// The other access of a race, the origin of an unset value, or another barrier.
struct Related {
  std::string message;
  CallStack stack;
  std::optional<WorkItem> workItem;
};

/// Everything of one kind that went wrong at one place in the source. The details are those of the
/// first time, taking work-groups in order.
struct Finding {
  FindingKind kind = FindingKind::OutOfBoundsRead;
  std::string kernel;
  std::string message;
  CallStack stack;
  WorkItem workItem;
  uint64_t count = 1;
  std::optional<Related> related;
  std::vector<std::string> hints; ///< Likely causes.
  /// One place at which several findings of this kind would be mended. They count as one.
  std::optional<Frame> cause;
  uint64_t memoryAddress = 0; ///< The device address that was accessed, if it is about one.
  bool onHost = false;        ///< No work-item is at fault, and `stack` is that of the host.

  /// For whoever runs an application to fill in: which launch, and the host's call stack.
  uint64_t launch = 0;
  std::vector<std::string> hostStack;

  /// Whether both are of one kind, at one place or with one cause, in one kernel.
  bool sameSite(const Finding &other) const;
};

/// Where work-items of the running groups were when the run was stopped.
struct Position {
  CallStack stack;
  WorkItem first;
  uint64_t count = 0;
  bool waiting = false; ///< At a barrier or collective, rather than in a loop.
};

} // namespace kloupe::findings
