#include "front/amd/execute/vector_unit.h"

#include "front/amd/execute/waits.h"

#include <cfenv>
#include <cstring>

namespace kloupe::amd {
namespace {

using model::AmdPart;
using Rest = model::AmdOperands::Rest;

constexpr Lanes zeros{};

struct Field {
  explicit Field(AmdPart part)
      : shift(part <= AmdPart::Byte3      ? 8 * static_cast<unsigned>(part)
              : part == AmdPart::HighHalf ? 16
                                          : 0),
        width(part <= AmdPart::Byte3   ? 8
              : part == AmdPart::Whole ? 32
                                       : 16) {}

  unsigned shift;
  unsigned width;
};

/// Bit 0 is set if denormal sources count, and bit 1 if denormal results do.
unsigned denormalsOf(Type type, uint32_t mode) {
  return mode >> (type == Type::Float32 ? 4 : 6) & 3;
}

void flush(Type type, std::array<Lanes, 2> &words, unsigned lanes) {
  const uint32_t sign = type == Type::Float16 ? 0x8000 : 0x80000000;
  const uint32_t exponent = type == Type::Float16   ? 0x7c00
                            : type == Type::Float32 ? 0x7f800000
                                                    : 0x7ff00000;
  Lanes &top = words[type == Type::Float64];
  if (type == Type::Float64)
    forAllLanes(lanes,
                [&](size_t lane) { words[0][lane] &= (top[lane] & exponent) == 0 ? 0 : ~0U; });
  forAllLanes(lanes, [&](size_t lane) { top[lane] &= (top[lane] & exponent) == 0 ? sign : ~0U; });
}

/// One Operation on its way. Its arrays are only filled as far as they are needed.
class Computation { // NOLINT(cppcoreguidelines-pro-type-member-init)
public:
  Computation(Machine &owner, const Operation &what)
      : machine(owner), operation(what), meaning(*what.meaning), dpp(owner.current->operands->dpp),
        lanes(owner.target.lanes), mode(owner.wave.mode),
        active(what.isUniform ? 1 : owner.exec()) {
    if (dpp.kind != model::AmdDpp::Kind::None) [[unlikely]]
      planDpp();
    bool mayBeUnset = false;
    for (unsigned index = 0; index < meaning.sourceCount; ++index)
      mayBeUnset |= fetch(index);
    evaluate(sources, results);
    if (mayBeUnset) [[unlikely]]
      findUnset();
  }

  void commit() {
    const Operand &result = operation.result;
    if (result.isVector() && result.part == AmdPart::Whole && !hasUnset) [[likely]] {
      for (unsigned word = 0; word < wordsOf(meaning.result); ++word) {
        VectorRegister &to = machine.vectors[result.index + word];
        merge(to.lanes.data(), results.words[word].data(), active);
        to.unsetLanes &= ~active;
      }
    } else if (result.isVector()) {
      for (unsigned word = 0; word < wordsOf(meaning.result); ++word)
        commitPart(word);
    } else if (result) {
      machine.writeScalar(result, {results.words[0][0], hasUnset ? unset.words[0][0] : 0}, origin);
    }
    if (!meaning.givesBit)
      return;
    const ScalarValue mask{maskOf(results.bits, lanes) & active,
                           hasUnset ? maskOf(unset.bits, lanes) & active : 0};
    machine.writeScalar(operation.bit, mask, origin);
    if (operation.writesExec)
      machine.writeScalar(machine.target.exec(), mask, origin);
  }

private:
  static constexpr uint8_t noLane = 255;

  void planDpp() {
    const LaneMask exec = active;
    for (unsigned lane = 0; lane < lanes; ++lane) {
      std::optional<unsigned> from = dppSourceOf(dpp, lane);
      const bool exists = from && *from < lanes && (dpp.fetchInactive || (exec >> *from & 1));
      dppLanes[lane] = exists ? *from : noLane;
      if ((!exists && !dpp.zeroIfMissing) || !(dpp.rowMask >> lane / 16 & 1) ||
          !(dpp.bankMask >> lane / 4 % 4 & 1))
        active &= ~(LaneMask{1} << lane);
    }
  }

  /// What DPP and a part do, to values and to unset bits alike.
  void rearrange(unsigned index, Lanes &words) const {
    const Operand &source = operation.sources[index];
    if (index == 0 && dpp.kind != model::AmdDpp::Kind::None) {
      const Lanes before = words;
      for (unsigned lane = 0; lane < lanes; ++lane)
        words[lane] = dppLanes[lane] == noLane ? 0 : before[dppLanes[lane]];
    }
    if (source.part == AmdPart::Whole)
      return;
    const Field field(source.part);
    const unsigned above = 32 - field.shift - field.width, rest = 32 - field.width;
    if (source.signExtend)
      forAllLanes(lanes, [&](size_t lane) {
        words[lane] = static_cast<int32_t>(words[lane] << above) >> rest;
      });
    else
      forAllLanes(lanes, [&](size_t lane) { words[lane] = words[lane] << above >> rest; });
  }

  void modify(unsigned index) {
    const Operand &source = operation.sources[index];
    const Type type = meaning.sources[index];
    for (unsigned word = 0; word < wordsOf(type); ++word)
      rearrange(index, copies[index][word]);
    Lanes &top = copies[index][wordsOf(type) - 1];
    if (source.isHalf)
      for (unsigned lane = 0; lane < lanes; ++lane)
        top[lane] = std::bit_cast<uint32_t>(static_cast<float>(fromHalf(top[lane])));
    const uint32_t sign = bitsOf(type) == 16 ? 0x8000 : 0x80000000;
    const uint32_t kept = source.absolute ? ~sign : ~0U, flipped = source.negate ? sign : 0;
    if (source.absolute || source.negate)
      forAllLanes(lanes, [&](size_t lane) { top[lane] = (top[lane] & kept) ^ flipped; });
  }

  /// Gives whether the source may have unset bits.
  bool fetch(unsigned index) {
    const Operand &source = operation.sources[index];
    const Type type = meaning.sources[index];
    const bool flushes = isFloat(type) && (denormalsOf(type, mode) & 1) == 0 &&
                         !(meaning.traits & trait::keepsDenormals);
    std::array<Lanes, 2> &copy = copies[index];
    sources[index] = {copy[0].data(), copy[1].data()};
    bool mayBeUnset = false;
    if (source.isVector()) {
      for (unsigned word = 0; word < wordsOf(type); ++word) {
        const VectorRegister &from = machine.vectors[source.index + word];
        mayBeUnset |= (from.unsetLanes & (operation.isPlain ? active : machine.allLanes)) != 0;
        if (operation.isPlain && !flushes)
          sources[index][word] = from.lanes.data();
        else
          merge(copy[word].data(), from.lanes.data(), machine.allLanes);
      }
    } else {
      const ScalarValue value = machine.readScalar(source);
      mayBeUnset = value.unset != 0;
      if (type == Type::Bit) {
        spread(value.bits, copy[0], lanes);
        return (value.unset & active) != 0;
      }
      for (unsigned word = 0; word < wordsOf(type); ++word)
        forAllLanes(lanes, [&, bits = static_cast<uint32_t>(value.bits >> 32 * word)](size_t lane) {
          copy[word][lane] = bits;
        });
    }
    if (!operation.isPlain)
      modify(index);
    if (flushes)
      flush(type, copy, lanes);
    return mayBeUnset;
  }

  void scaleAndClamp(LaneResults &out) const {
    static constexpr double scales[] = {1, 2, 4, 0.5};
    // Before gfx11, the hardware ignores the scale in these modes.
    const bool ignoresScale = machine.target.generation < 11 &&
                              ((mode & mode::ieee) || (denormalsOf(meaning.result, mode) & 2));
    const double scale = scales[ignoresScale ? 0 : operation.outputScale];
    forEachLane(active, [&](unsigned lane) {
      uint32_t &low = out.words[0][lane], &high = out.words[1][lane];
      double value = meaning.result == Type::Float16 ? fromHalf(low)
                     : meaning.result == Type::Float32
                         ? std::bit_cast<float>(low)
                         : std::bit_cast<double>(uint64_t{high} << 32 | low);
      value *= scale;
      if (operation.clamp && (!std::isnan(value) || (mode & mode::clampsNan)))
        value = value > 0 ? std::min(value, 1.0) : 0;
      const uint64_t bits = meaning.result == Type::Float16 ? toHalf(value)
                            : meaning.result == Type::Float32
                                ? std::bit_cast<uint32_t>(static_cast<float>(value))
                                : std::bit_cast<uint64_t>(value);
      low = bits;
      high = bits >> 32;
    });
  }

  void evaluate(const LaneSources &in, LaneResults &out) const {
    static constexpr int directions[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const bool givesFloat = isFloat(meaning.result);
    const unsigned rounding =
        givesFloat ? mode >> (meaning.result == Type::Float32 ? 0 : 2) & 3 : 0;
    if (rounding != 0) [[unlikely]]
      std::fesetround(directions[rounding]);
    for (unsigned first = 0; first < lanes; first += blockLanes)
      meaning.onLanes(in, &out, first);
    if (givesFloat && (operation.clamp || operation.outputScale != 0))
      scaleAndClamp(out);
    if (rounding != 0) [[unlikely]]
      std::fesetround(FE_TONEAREST);
    if (givesFloat && (denormalsOf(meaning.result, mode) & 2) == 0)
      flush(meaning.result, out.words, lanes);
  }

  Lanes unsetOf(unsigned index, unsigned word) const {
    const Operand &source = operation.sources[index];
    Lanes bits{};
    if (meaning.sources[index] == Type::Bit) {
      spread(machine.readScalar(source).unset, bits, lanes);
      return bits;
    }
    bits = machine.readVector(source.word(word)).unset;
    rearrange(index, bits);
    if (source.isHalf)
      forAllLanes(lanes, [&](size_t lane) { bits[lane] = bits[lane] != 0 ? ~0U : 0; });
    return bits;
  }

  [[gnu::noinline]] void findUnset() {
    std::array<std::array<Lanes, 2>, 4> unsetSources{}, changed{};
    LaneMask affected = 0;
    for (unsigned index = 0; index < meaning.sourceCount; ++index)
      for (unsigned word = 0; word < wordsOf(meaning.sources[index]); ++word) {
        unsetSources[index][word] = unsetOf(index, word);
        affected |= maskOf(unsetSources[index][word], lanes) & active;
      }
    if (affected == 0)
      return;
    unset = {};
    LaneSources in = sources;
    LaneResults out{};
    for (unsigned trial = 0; trial < unsetTrials; ++trial) {
      for (unsigned index = 0; index < meaning.sourceCount; ++index)
        for (unsigned word = 0; word < wordsOf(meaning.sources[index]); ++word) {
          const uint32_t other = trialBits(trial, operation.sources[index]) >> 32 * word;
          for (unsigned lane = 0; lane < lanes; ++lane) {
            const uint32_t free = unsetSources[index][word][lane];
            changed[index][word][lane] = (sources[index][word][lane] & ~free) | (other & free);
          }
          in[index][word] = changed[index][word].data();
        }
      evaluate(in, out);
      noteDifferences(out, affected);
    }
    hasUnset = true;
    origin =
        machine.originOf(operation, machine.current->crossesLanes ? machine.allLanes : affected);
    origin.isComputed |= (meaning.traits & trait::moves) == 0;
  }

  void noteDifferences(const LaneResults &other, LaneMask affected) {
    const unsigned words = meaning.result == Type::None ? 0 : wordsOf(meaning.result);
    forEachLane(affected, [&](unsigned lane) {
      for (unsigned word = 0; word < words; ++word)
        unset.words[word][lane] |= other.words[word][lane] ^ results.words[word][lane];
      if (isFloat(meaning.result) && (unset.words[0][lane] | unset.words[1][lane]) != 0)
        unset.words[0][lane] = unset.words[1][lane] = lowBits(bitsOf(meaning.result));
      // No trial would hit on the one value that an unset register is compared with.
      if (meaning.givesBit)
        unset.bits[lane] |= words == 0 || other.bits[lane] != results.bits[lane];
    });
  }

  void commitPart(unsigned word) {
    const Operand &result = operation.result;
    const Field field(result.part);
    const uint32_t mask = lowBits(field.width) << field.shift;
    const uint32_t kept = operation.rest == Rest::Keep ? ~mask : 0;
    const unsigned above = 32 - field.width;
    auto insert = [&](Lanes &old, const Lanes &part) {
      if (operation.rest == Rest::SignExtend)
        forAllLanes(lanes, [&](size_t lane) {
          old[lane] = static_cast<int32_t>(part[lane] << above) >> above << field.shift;
        });
      else
        forAllLanes(lanes, [&](size_t lane) {
          old[lane] = (part[lane] << field.shift & mask) | (old[lane] & kept);
        });
    };
    VectorValue value = machine.readVector(result.word(word));
    insert(value.bits, results.words[word]);
    insert(value.unset, hasUnset ? unset.words[word] : zeros);
    machine.writeVector(result.index + word, value, active,
                        hasUnset ? origin : machine.vectors[result.index + word].origin);
  }

  Machine &machine;
  const Operation &operation;
  const Meaning &meaning;
  const model::AmdDpp &dpp;
  const unsigned lanes;
  const uint32_t mode;
  LaneMask active;
  bool hasUnset = false;
  Origin origin;
  LaneSources sources{{{zeros.data(), zeros.data()},
                       {zeros.data(), zeros.data()},
                       {zeros.data(), zeros.data()},
                       {zeros.data(), zeros.data()}}};
  std::array<uint8_t, mostLanes> dppLanes;
  std::array<std::array<Lanes, 2>, 4> copies;
  LaneResults results;
  LaneResults unset;
};

/// With s_set_gpr_idx_on, M0 moves some of the operands.
void runIndexed(Machine &machine, Operation operation) {
  const uint32_t m0 = machine.wave.scalars[place::m0];
  for (unsigned index = 0; index < 4; ++index) {
    Operand &operand = index < 3 ? operation.sources[index] : operation.result;
    if (!operand.isVector() || (m0 >> (12 + index) & 1) == 0)
      continue;
    std::optional<Operand> moved = indexed(machine, operand, m0 & 255);
    if (!moved)
      return machine.report(
          findings::FindingKind::UndeclaredRegister, std::nullopt, [&](auto &finding) {
            finding.message = fmt::format("the index {} leads past the last VGPR", m0 & 255);
          });
    operand = *moved;
  }
  checkIndexedUses(machine, operation.sources, operation.result);
  runOperation(machine, operation);
}

} // namespace

void runOperation(Machine &machine, const Operation &operation) {
  Computation(machine, operation).commit();
}

void runVector(Machine &machine, const Operation &operation) {
  if (machine.wave.mode & mode::indexesVgprs) [[unlikely]]
    runIndexed(machine, operation);
  else
    runOperation(machine, operation);
}

void runVectorPair(Machine &machine, const Step &step) {
  if (machine.wave.mode & mode::indexesVgprs) [[unlikely]]
    machine.refuse("a packed instruction while registers are indexed");
  Computation first(machine, step.operation), second(machine, *step.second);
  first.commit();
  second.commit();
}

} // namespace kloupe::amd
