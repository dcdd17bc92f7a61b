#include "front/amd/execute/chain.h"

#include "front/amd/execute/links.h"
#include "front/amd/execute/vector_unit.h"
#include "front/amd/memory/octets.h"
#include "front/amd/memory/scalar_loads.h"

#include <bitset>
#include <map>

namespace kloupe::amd {
namespace {

constexpr uint32_t sign = 0x80000000;

bool isScalarOf(const Operand &operand, unsigned bits) {
  return operand.isScalar() && operand.count == wordsOf(bits);
}

/// Keeps each constant once, in all lanes of one register or of two.
class ConstantPool {
public:
  explicit ConstantPool(std::vector<VectorRegister> &kept) : registers(kept) {}

  /// Nothing if there is no room.
  std::optional<uint16_t> placeOf(uint64_t bits, unsigned words) {
    const size_t place =
        Link::firstConstant + registers.size() * sizeof(VectorRegister) / Link::unit;
    if (auto known = places.find({bits, words}); known != places.end())
      return known->second;
    if (place > UINT16_MAX)
      return std::nullopt;
    for (unsigned word = 0; word < words; ++word)
      registers.emplace_back().lanes.fill(bits >> 32 * word);
    return places[{bits, words}] = place;
  }

private:
  std::vector<VectorRegister> &registers;
  std::map<std::pair<uint64_t, unsigned>, uint16_t> places;
};

uint64_t modified(const Operand &constant, unsigned words, bool flushes) {
  const uint64_t top = uint64_t{sign} << 32 * (words - 1);
  const uint64_t bits =
      flushes ? flushedBits(constant.value) : constant.value & lowBits(32 * words);
  return (constant.absolute ? bits & ~top : bits) ^ (constant.negate ? top : 0);
}

/// Makes the links of one step after another, for a full EXEC or for any.
class Linker {
public:
  Linker(std::vector<Link> &chain, ConstantPool &pool, const Target &gpu, Chain::Options given,
         bool forAnyExec)
      : made(chain), constants(pool), target(gpu), options(given), merges(forAnyExec) {}

  /// `isEntered` is for a step that a wave may reach from another than the one before it.
  void add(const Step &step, bool isEntered) {
    if (isEntered)
      flushed.reset();
    blank = {.step = step.index};
    if (!options.tallies.empty())
      for (const LinkRun run : tallyLinks(options.tallies, step.index))
        push(run);
    if (options.onlyCounts || step.isSuspect || step.startsHazard ||
        step.role == Step::Role::Control ||
        (step.role == Step::Role::Branch && step.target == Step::nowhere))
      return addOpaque(links::stop);
    if (step.role == Step::Role::Idle || (step.role == Step::Role::Wait && !options.followsWaits))
      return;
    if (options.followsWaits && !step.uses.empty())
      push(links::guard);
    if (step.role == Step::Role::Branch)
      return addBranch(step);
    const size_t before = made.size();
    if (!addArithmetic(step)) {
      made.resize(before);
      blank.isSecond = 0;
      addOpaque(links::call);
      linkScalarLoad(step, made.back());
      if (!merges)
        linkOctets(step, target, !options.tallies.empty(), made);
      return;
    }
    if (step.writesExec())
      addOpaque(links::readExec(target.lanes));
  }

private:
  Link &push(LinkRun run) {
    made.push_back(blank);
    made.back().run = run;
    return made.back();
  }

  /// One after which nothing is known about the registers.
  void addOpaque(LinkRun run) {
    push(run);
    flushed.reset();
  }

  void addBranch(const Step &step) {
    const Operand &condition = step.operation.sources[1];
    const bool isMask = condition.kind == Operand::Kind::IsZero;
    push(links::branch(isMask ? target.lanes : 32, step.branchesIf == isMask)).sources[0] =
        condition ? condition.index : place::zero;
  }

  bool addArithmetic(const Step &step) {
    const Operation &operation = step.operation;
    if (!operation.hasLink)
      return false;
    if (operation.isUniform)
      return operation.savesExec ? addSaving(operation) : addScalar(operation);
    if (step.run == runVectorPair || !addVector(operation))
      return false;
    blank.isSecond = step.second.has_value();
    return !step.second || (step.second->hasLink && addVector(*step.second));
  }

  bool addScalar(const Operation &operation) {
    const Meaning &meaning = *operation.meaning;
    Link &link = push(meaning.linkFor({}));
    for (unsigned index = 0; index < meaning.sourceCount; ++index) {
      const Operand &source = operation.sources[index];
      const unsigned bits = bitsOf(meaning.sources[index]);
      const auto constant = static_cast<int32_t>(source.value);
      link.sources.at(index) = source.isScalar() ? source.index : place::zero;
      if (source.kind == Operand::Kind::Constant && index < link.constants.size() &&
          (bits < 64 || constant == static_cast<int64_t>(source.value)))
        link.constants.at(index) = constant;
      else if (!isScalarOf(source, bits))
        return false;
    }
    return place(operation.result, bitsOf(meaning.result), link.result) &&
           place(operation.bit, 1, link.bit);
  }

  /// s_and_saveexec and its kin.
  bool addSaving(Operation operation) {
    const Operand exec = operation.sources[1], result = std::exchange(operation.result, exec);
    const Operand old = Operand::scalar(place::spare, exec.count);
    const Meaning *move = findMeaning(exec.count == 1 ? "s_mov_b32" : "s_mov_b64");
    return exec.count * 32U == target.lanes &&
           addScalar({.meaning = move, .result = old, .sources = {exec}}) && addScalar(operation) &&
           addScalar({.meaning = move, .result = result, .sources = {old}});
  }

  static bool place(const Operand &result, unsigned bits, uint16_t &at) {
    at = result.isScalar() ? result.index : place::nowhere;
    return !result.isScalar() || isScalarOf(result, bits);
  }

  bool addVector(const Operation &operation) {
    const Meaning &meaning = *operation.meaning;
    Link link = blank;
    if (!meaning.linkFor || !place(operation.bit, target.lanes, link.bit))
      return false;
    LinkForm form{target.lanes, options.flushesFloats};
    // Backwards, as the first source can stay a scalar only if no other is a constant.
    for (unsigned index = meaning.sourceCount; index-- > 0;) {
      const Operand &source = operation.sources[index];
      const bool isBit = meaning.sources[index] == Type::Bit;
      if (source.kind == Operand::Kind::IsZero || (isBit && !isScalarOf(source, target.lanes)))
        return false;
      if (index == 0 && form.sources == LinkForm::Sources::Vectors && addAsScalar(operation, link))
        form.sources = LinkForm::Sources::FirstIsScalar;
      else
        link.sources.at(index) = isBit ? source.index : addSource(operation, index);
      if (link.sources.at(index) >= Link::firstConstant)
        form.sources = LinkForm::Sources::SomeAreConstants;
    }
    link.run = meaning.linkFor(form);
    if (meaning.result == Type::None) {
      // A comparison has a second place for its mask.
      link.result = operation.writesExec ? place::exec : place::nowhere;
      made.push_back(link);
      return true;
    }
    link.result = Link::offsetOf(merges ? Wave::spareResult : operation.result.index);
    made.push_back(link);
    for (int word = 0; word < static_cast<int>(wordsOf(meaning.result)); ++word) {
      flushed[operation.result.index + word] = meaning.result == Type::Float32;
      if (!merges)
        continue;
      Link &merge = push(links::merge(target.lanes));
      merge.sources[0] = Link::offsetOf(Wave::spareResult + word);
      merge.result = Link::offsetOf(operation.result.index + word);
    }
    return true;
  }

  bool flushesSource(const Operation &operation, unsigned index) const {
    const Operand &source = operation.sources[index];
    return options.flushesFloats && operation.meaning->sources[index] == Type::Float32 &&
           !(operation.meaning->traits & trait::keepsDenormals) &&
           !(source.isVector() && flushed[source.index]);
  }

  /// False unless the first source is a scalar that the link can take as it is.
  bool addAsScalar(const Operation &operation, Link &link) const {
    const Operand &source = operation.sources[0];
    const unsigned bits = bitsOf(operation.meaning->sources[0]);
    const bool flushes = flushesSource(operation, 0);
    if (source.kind == Operand::Kind::Constant && bits == 32) {
      link.sources[0] = place::zero;
      link.constants[0] = static_cast<int32_t>(modified(source, 1, flushes));
      return true;
    }
    link.sources[0] = source.index;
    return isScalarOf(source, bits) && !source.negate && !source.absolute && !flushes;
  }

  /// Gives where the source's lanes are, after its modifiers.
  uint16_t addSource(const Operation &operation, unsigned index) {
    const Operand &source = operation.sources[index];
    const Type type = operation.meaning->sources[index];
    const bool flushes = flushesSource(operation, index);
    if (source.isVector() && !source.negate && !source.absolute && !flushes)
      return Link::offsetOf(source.index);
    const int spare = Wave::spareSource(index), words = static_cast<int>(wordsOf(type));
    if (!source.isVector() && !source.isScalar())
      if (const auto kept = constants.placeOf(modified(source, words, flushes), words))
        return *kept;
    for (int word = 0; word < words; ++word) {
      const bool isTop = word == words - 1;
      const uint32_t kept = isTop && source.absolute ? ~sign : ~0U;
      const uint32_t flipped = isTop && source.negate ? sign : 0;
      const uint16_t to = Link::offsetOf(spare + word);
      // One scalar register that stands for two has zeros above it.
      const bool isRegister = source.isScalar() && (word == 0 || source.count > 1);
      if (!source.isVector()) {
        const uint32_t constant = source.isScalar() ? 0 : source.value >> 32 * word;
        Link &link = push(links::spread(target.lanes, flushes));
        link.sources[0] = isRegister ? source.index + word : place::zero;
        link.constants[0] = static_cast<int32_t>(isRegister ? 0 : (constant & kept) ^ flipped);
        link.result = to;
      }
      if (source.isVector() || (isRegister && (kept != ~0U || flipped != 0))) {
        Link &link = push(links::modify(target.lanes, flushes));
        link.sources[0] = source.isVector() ? Link::offsetOf(source.index + word) : to;
        link.constants = {static_cast<int32_t>(kept), static_cast<int32_t>(flipped)};
        link.result = to;
      }
    }
    return Link::offsetOf(spare);
  }

  std::vector<Link> &made;
  ConstantPool &constants;
  const Target &target;
  const Chain::Options options;
  const bool merges;
  Link blank;
  /// The vector registers that hold no denormal in an active lane, if floats are flushed.
  std::bitset<512> flushed;
};

} // namespace

Chain::Chain(std::span<const Step> steps, uint32_t entry, const Target &target, Options options)
    : starts(steps.size() + 1) {
  const std::vector<bool> isEntered = findEntered(steps, entry);
  ConstantPool pool(constants);
  for (const bool forAnyExec : {false, true}) {
    Linker linker(links, pool, target, options, forAnyExec);
    for (const Step &step : steps) {
      starts[step.index][forAnyExec] = links.size();
      linker.add(step, isEntered[step.index]);
    }
  }
  for (uint32_t at = 0; at < links.size(); ++at) {
    Link &link = links[at];
    const Step &step = steps[link.step];
    auto distanceTo = [&](uint32_t to) { return static_cast<int32_t>(to - at); };
    if (link.run == links::readExec(target.lanes))
      link.constants = {distanceTo(starts[step.index + 1][0]),
                        distanceTo(starts[step.index + 1][1])};
    else if (step.role == Step::Role::Branch && step.target != Step::nowhere)
      links::aim(link, step, steps[step.target],
                 distanceTo(starts[step.target][at >= starts[0][1]]));
  }
}

bool Chain::run(Machine &machine) const {
  Wave &wave = machine.wave;
  // Links count no steps. Only a branch that is taken makes up for those that it skips or repeats.
  wave.executed -= wave.next;
  wave.clock -= machine.steps[wave.next].statesBefore;
  const LaneMask exec = machine.exec();
  const Link *link = &links[starts[wave.next][exec != machine.allLanes]];
  wave.constants = constants.data();
  link = link->run(link, wave, exec, machine);
  if (link)
    machine.current = &machine.steps[link->step];
  const Step &last = *machine.current;
  if (link && link->isSecond) [[unlikely]]
    runVector(machine, *last.second);
  const bool isDone = !link || link->isSecond;
  wave.next = last.index + isDone;
  wave.executed += wave.next;
  wave.clock += last.statesBefore + (isDone ? last.waitStates : 0);
  return !isDone;
}

} // namespace kloupe::amd
