// The vector unit's common case: whole registers that are set, in the usual modes. Whenever an
// instruction meets anything else, it has done nothing yet, and takes the way of vector_unit.cpp.
#include "front/amd/execute/vector_unit.h"

namespace kloupe::amd {
namespace {

/// As the MODE register has them: all denormals count, or all but those of floats.
constexpr uint32_t allDenormals = 0xf0, flushesFloats = 0xc0;
constexpr uint32_t modeBits = mode::rounding | allDenormals | mode::indexesVgprs;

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
  const uint32_t mode = machine.wave.mode & modeBits;
  const LaneMask exec = machine.exec();
  Shortcut<lanes> shortcut; // NOLINT(cppcoreguidelines-pro-type-member-init)
  if ((mode != allDenormals && mode != flushesFloats) ||
      !shortcut.compute(machine, operation, exec, mode == flushesFloats)) [[unlikely]]
    return runVector(machine, operation);
  shortcut.commit(machine, operation, exec);
}

/// Shorter still, for Meaning::onWords with no modifiers. `vectors` and `scalars` have a
/// bit for each source of that kind.
template <unsigned lanes, unsigned vectors, unsigned scalars>
[[gnu::always_inline]] inline void runOnWords(Machine &machine, const Operation &operation) {
  const Wave &wave = machine.wave;
  const LaneMask exec = lanes == 32 ? wave.scalars[place::exec] : machine.exec();
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init)
  alignas(32) std::array<std::array<uint32_t, blockLanes>, 4> copies;
  std::array<const uint32_t *, 3> in{};
  const ScalarValue mask = operation.mask ? machine.readScalar(operation.mask) : ScalarValue{};
  LaneMask unset = mask.unset;
  for (unsigned index = 0; index < in.size(); ++index) {
    const Operand &source = operation.sources[index];
    if (vectors >> index & 1) {
      in[index] = machine.vectors[source.index].lanes.data();
      unset |= machine.vectors[source.index].unsetLanes;
    } else if (scalars >> index & 1) {
      in[index] = copies[index].data();
      copies[index].fill(source.isScalar() ? wave.scalars[source.index] : source.value);
      unset |= source.isScalar() && wave.scalarUnset[source.index] != 0 ? exec : 0;
    }
  }
  const uint32_t mode = wave.mode & modeBits;
  if ((unset & exec) != 0 || (mode != allDenormals && mode != flushesFloats)) [[unlikely]]
    return runVector(machine, operation);

  const Meaning::OnWords compute = operation.meaning->onWords[mode == flushesFloats];
  VectorRegister &result = machine.vectors[operation.result.index];
  const LaneMask written = operation.result ? exec : 0;
  LaneMask bits = 0;
  for (unsigned first = 0; first < lanes; first += blockLanes) {
    auto at = [&](unsigned index) { return in[index] + (vectors >> index & 1 ? first : 0); };
    const auto block = static_cast<uint32_t>(written >> first);
    uint32_t *to = block == UINT32_MAX ? result.lanes.data() + first : copies[3].data();
    bits |= LaneMask{compute(to, at(0), at(1), at(2), mask.bits >> first)} << first;
    if (block != UINT32_MAX)
      merge(result.lanes.data() + first, copies[3].data(), block);
  }
  result.unsetLanes &= ~written;
  machine.setScalar(operation.bit, bits & exec);
  if (operation.writesExec)
    machine.setScalar(Operand::scalar(place::exec, lanes / 32), bits & exec);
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

using Run = decltype(Operation::run);

template <unsigned lanes, unsigned count, size_t... vectors>
Run onWordsFor(unsigned pattern, std::index_sequence<vectors...>) {
  return std::array{Widest<runOnWords<lanes, vectors, lowBits(count) & ~vectors>>::choose()...}.at(
      pattern);
}

template <unsigned lanes> Run runFor(Operation &operation) {
  if (!hasShortcut(operation))
    return runVector;
  const Meaning &meaning = *operation.meaning;
  const bool takesBit = meaning.sources.at(meaning.sourceCount - 1) == Type::Bit;
  const unsigned count = meaning.sourceCount - takesBit;
  unsigned vectors = 0;
  bool isPlain = operation.isPlain && meaning.onWords[0];
  for (unsigned index = 0; index < count; ++index) {
    vectors |= operation.sources[index].isVector() << index;
    isPlain &= operation.sources[index].kind != Operand::Kind::IsZero;
  }
  if (!isPlain)
    return Widest<runShortcut<lanes>>::choose();
  operation.mask = takesBit ? operation.sources[count] : Operand{};
  return count == 1   ? onWordsFor<lanes, 1>(vectors, std::make_index_sequence<2>())
         : count == 2 ? onWordsFor<lanes, 2>(vectors, std::make_index_sequence<4>())
                      : onWordsFor<lanes, 3>(vectors, std::make_index_sequence<8>());
}

bool readsResultOf(const Operation &reader, const Operation &writer) {
  return std::ranges::any_of(reader.sources, [&](const Operand &source) {
    return source.isVector() && source.index == writer.result.index;
  });
}

} // namespace

void chooseVectorRuns(Step &step, const Target &target) {
  const auto choose = target.lanes == 32 ? runFor<32> : runFor<64>;
  step.operation.run = step.crossesLanes ? runVector : choose(step.operation);
  step.run = runOne;
  if (!step.second)
    return;
  step.second->run = step.crossesLanes ? runVector : choose(*step.second);
  if (readsResultOf(*step.second, step.operation))
    std::swap(step.operation, *step.second);
  step.run = readsResultOf(*step.second, step.operation) ? runVectorPair : runBoth;
}

} // namespace kloupe::amd
