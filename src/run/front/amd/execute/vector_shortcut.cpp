// The vector unit's common case: whole registers that are set, in the usual modes. Whenever an
// instruction meets anything else, it has done nothing yet, and takes the way of vector_unit.cpp.
#include "front/amd/execute/vector_unit.h"

#include <algorithm>

namespace kloupe::amd {
namespace {

template <unsigned lanes> class Shortcut { // NOLINT(cppcoreguidelines-pro-type-member-init)
public:
  [[gnu::always_inline]] bool compute(const Machine &machine, const Operation &operation,
                                      LaneMask exec, bool flushes) {
    const Meaning &meaning = *operation.meaning;
    const bool flushesSources = flushes && !(meaning.traits & trait::keepsDenormals);
    LaneSources sources; // NOLINT(cppcoreguidelines-pro-type-member-init)
    for (unsigned index = 0; index < meaning.sourceCount; ++index) {
      const Operand &source = operation.sources[index];
      const Type type = meaning.sources[index];
      if (!fetch(machine, source, type, exec, copies[index], sources[index]))
        return false;
      const bool flushesThis = flushesSources && type == Type::Float32;
      if (source.negate || source.absolute || flushesThis) {
        const unsigned top = bitsOf(type) == 64;
        modify(source, flushesThis, sources[index][top], copies[index][2].data());
        sources[index][top] = copies[index][2].data();
      }
    }
    // A LaneNumber is read like a last source, and then ignored.
    if (meaning.sourceCount < sources.size())
      sources[meaning.sourceCount].fill(results.bits.data());
    for (unsigned first = 0; first < lanes; first += blockLanes)
      meaning.onLanes(sources, &results, first);
    if (flushes && meaning.result == Type::Float32)
      for (unsigned lane = 0; lane < lanes; ++lane)
        results.words[0][lane] = flushedBits(results.words[0][lane]);
    return true;
  }

  [[gnu::always_inline]] void commit(Machine &machine, const Operation &operation, LaneMask exec) {
    const Meaning &meaning = *operation.meaning;
    if (meaning.result != Type::None)
      put(machine.vectors[operation.result.index], results.words[0], exec);
    if (bitsOf(meaning.result) == 64)
      put(machine.vectors[operation.result.index + 1], results.words[1], exec);
    if (!meaning.givesBit)
      return;
    const LaneMask mask = maskOf(results.bits, lanes) & exec;
    machine.setScalar(operation.bit, mask);
    if (operation.writesExec)
      machine.setScalar(Operand::scalar(place::exec, lanes / 32), mask);
  }

private:
  [[gnu::always_inline]] static bool fetch(const Machine &machine, const Operand &source, Type type,
                                           LaneMask exec, std::array<Lanes, 3> &copy,
                                           std::array<const uint32_t *, 2> &words) {
    const unsigned top = bitsOf(type) == 64;
    if (source.isVector()) {
      const VectorRegister *from = machine.vectors + source.index;
      words = {from[0].lanes.data(), from[top].lanes.data()};
      return ((from[0].unsetLanes | from[top].unsetLanes) & exec) == 0;
    }
    const ScalarValue value = machine.readScalar(source);
    words = {copy[0].data(), copy[1].data()};
    if (type == Type::Bit) {
      spread(value.bits, copy[0], lanes);
      return (value.unset & exec) == 0;
    }
    std::fill_n(copy[0].begin(), lanes, value.bits);
    if (top != 0)
      std::fill_n(copy[1].begin(), lanes, value.bits >> 32);
    return value.unset == 0;
  }

  [[gnu::always_inline]] static void modify(const Operand &source, bool flushes,
                                            const uint32_t *__restrict from,
                                            uint32_t *__restrict to) {
    constexpr uint32_t sign = 0x80000000;
    const uint32_t kept = source.absolute ? ~sign : ~0U, flipped = source.negate ? sign : 0;
    const uint32_t keptIfTiny = flushes ? sign & kept : kept;
    for (unsigned lane = 0; lane < lanes; ++lane)
      to[lane] = (from[lane] & ((from[lane] & 0x7f800000) == 0 ? keptIfTiny : kept)) ^ flipped;
  }

  [[gnu::always_inline]] static void put(VectorRegister &to, const Lanes &from, LaneMask exec) {
    if (exec == lowBits(lanes))
      std::memcpy(to.lanes.data(), from.data(), lanes * sizeof(uint32_t));
    else
      merge(to.lanes.data(), from.data(), exec);
    to.unsetLanes &= ~exec;
  }

  /// For each source, the two words of a scalar, and the top word with its modifiers.
  alignas(32) std::array<std::array<Lanes, 3>, 4> copies;
  LaneResults results;
};

template <unsigned lanes>
[[gnu::always_inline]] inline void runShortcut(Machine &machine, const Operation &operation) {
  if (!mode::isUsual(machine.wave.mode)) [[unlikely]]
    return runVector(machine, operation);
  const LaneMask exec = machine.exec();
  Shortcut<lanes> shortcut; // NOLINT(cppcoreguidelines-pro-type-member-init)
  if (!shortcut.compute(machine, operation, exec, mode::flushesFloats(machine.wave.mode)))
      [[unlikely]]
    return runVector(machine, operation);
  shortcut.commit(machine, operation, exec);
}

void runOne(Machine &machine, const Step &step) { step.operation.run(machine, step.operation); }

/// The second does not read what the first writes.
void runBoth(Machine &machine, const Step &step) {
  if (machine.wave.mode & mode::indexesVgprs) [[unlikely]]
    return runVectorPair(machine, step);
  step.operation.run(machine, step.operation);
  step.second->run(machine, *step.second);
}

bool hasShortcut(const Operation &operation) {
  const Meaning &meaning = *operation.meaning;
  auto isWhole = [](const Operand &operand) { return operand.part == model::AmdPart::Whole; };
  return !operation.isUniform && !operation.clamp && operation.outputScale == 0 &&
         (meaning.result == Type::None || operation.result.isVector()) &&
         bitsOf(meaning.result) != 16 && isWhole(operation.result) &&
         std::ranges::all_of(operation.sources, isWhole) &&
         std::ranges::none_of(meaning.sources, [](Type type) { return bitsOf(type) == 16; });
}

decltype(Operation::run) runFor(Operation &operation, unsigned lanes) {
  if (!hasShortcut(operation))
    return runVector;
  operation.hasLink = true;
  return lanes == 32 ? Widest<runShortcut<32>>::choose() : Widest<runShortcut<64>>::choose();
}

bool readsResultOf(const Operation &reader, const Operation &writer) {
  return std::ranges::any_of(reader.sources, [&](const Operand &source) {
    return source.isVector() && source.index == writer.result.index;
  });
}

} // namespace

void chooseVectorRuns(Step &step, const Target &target) {
  step.operation.run = step.crossesLanes ? runVector : runFor(step.operation, target.lanes);
  step.run = runOne;
  if (!step.second)
    return;
  step.second->run = step.crossesLanes ? runVector : runFor(*step.second, target.lanes);
  if (readsResultOf(*step.second, step.operation))
    std::swap(step.operation, *step.second);
  step.run = readsResultOf(*step.second, step.operation) ? runVectorPair : runBoth;
}

} // namespace kloupe::amd
