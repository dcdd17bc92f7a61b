// The race check against a plain vector-clock checker that forgets nothing, on random programs.
//
// A random program nearly always races, and one race hides the rest. So the access at which the
// oracle first finds one is left out and the program runs again, until none is left. The programs
// on the way have ever fewer and subtler races. RACE_PROGRAMS sets how many are run.
#include "scripts.h"

#include <gtest/gtest.h>

#include <random>

namespace kloupe::engine::test {
namespace {

class Oracle final : public Observer {
public:
  explicit Oracle(const Script &steps) : script(steps), items(steps.items.size()) {
    for (size_t item = 0; item < items.size(); ++item) {
      items[item].clocks.fill(std::vector<uint32_t>(items.size()));
      tick(item);
    }
  }

  std::optional<uint32_t> firstRace; ///< The step of the later access.

  void accessed(uint32_t item, uint32_t number, bool changes) override {
    const Step &step = script.steps[number];
    const bool atomic = isAtomic(step.site.operation);
    const bool writes = isStore(step.site.operation) && (changes || !atomic);
    const uint32_t memory = step.isLocal ? fence::local : fence::global;
    const uint32_t fences = step.site.fences.value_or(memory);
    Cell &cell = memoryCells[{step.isLocal ? item / script.groupSize + 1 : 0, step.cell}];
    Item &own = items[item];

    if (atomic && step.kind != Step::Store) {
      for (Release release : cell.releases) {
        release.scope = std::min(release.scope, step.site.scope);
        own.seen.push_back(release);
        if (step.site.acquires)
          acquire(item, release, Scope::Device, fences);
      }
    }
    const std::vector<uint32_t> &clock = own.clocks[step.isLocal ? 0 : 1];
    for (const Access &earlier : cell.accesses) {
      const bool isSameValue = !atomic && writes && !changes && !earlier.atomic && earlier.writes;
      const bool inScope = atomic && earlier.atomic &&
                           reaches(std::min(earlier.scope, step.site.scope), earlier.item, item);
      if ((writes || earlier.writes) && !isSameValue && !inScope &&
          earlier.time > clock[earlier.item] && !firstRace)
        firstRace = number;
    }
    if (atomic && writes && step.site.acquires && countsTickets(step.isLocal))
      std::erase_if(cell.accesses,
                    [](const Access &earlier) { return earlier.atomic && earlier.writes; });
    cell.accesses.push_back({item, clock[item], writes, atomic, step.site.scope});
    if (!atomic || !writes)
      return;

    // A store ends the release sequence, but for what the same work-item has released in it.
    if (step.kind == Step::Store) {
      std::erase_if(cell.releases, [&](const Release &release) {
        return release.item != item || cell.head != item;
      });
      cell.head = item;
    }
    for (const Release &fence : own.fences)
      cell.releases.push_back({item, std::min(fence.scope, step.site.scope), fence.clocks});
    if (step.site.releases)
      cell.releases.push_back(release(item, step.site.scope, fences));
  }

  void fenced(uint32_t item, uint32_t number) override {
    const Site &site = script.steps[number].site;
    if (site.acquires)
      for (const Release &release : items[item].seen)
        acquire(item, release, site.scope, *site.fences);
    if (site.releases)
      items[item].fences.push_back(release(item, site.scope, *site.fences));
  }

  void passed(uint32_t, uint32_t number) override {
    if (!passedBarriers.insert(number).second)
      return;
    const Site &site = script.steps[number].site;
    std::vector<uint32_t> members;
    for (uint32_t item = 0; item < items.size(); ++item)
      if (std::ranges::count(script.items[item], number) != 0)
        members.push_back(item);
    std::vector<Release> knowledge;
    std::vector<Release> wideFences;
    for (const uint32_t item : members) {
      if (site.acquires)
        for (const Release &release : items[item].seen)
          acquire(item, release, site.scope, *site.fences);
      knowledge.push_back(release(item, Scope::Device, *site.fences));
      std::ranges::copy_if(
          items[item].fences, std::back_inserter(wideFences), [&](const Release &fence) {
            return fence.scope > Scope::Group && !std::ranges::count(wideFences, fence);
          });
    }
    for (const uint32_t item : members) {
      for (const Release &release : knowledge)
        acquire(item, release, Scope::Device, *site.fences);
      std::ranges::copy(wideFences, std::back_inserter(items[item].fences));
    }
    for (const uint32_t item : members)
      if (site.releases)
        items[item].fences.push_back(release(item, site.scope, *site.fences));
  }

private:
  /// For local and for global memory.
  using Clocks = std::array<std::vector<uint32_t>, 2>;
  struct Release {
    uint32_t item;
    Scope scope;
    Clocks clocks;

    bool operator==(const Release &) const = default;
  };
  struct Access {
    uint32_t item;
    uint32_t time;
    bool writes;
    bool atomic;
    Scope scope;
  };
  struct Cell {
    std::vector<Access> accesses;
    std::vector<Release> releases;
    std::optional<uint32_t> head;
  };
  struct Item {
    Clocks clocks;
    std::vector<Release> fences;
    std::vector<Release> seen;
  };

  bool reaches(Scope scope, uint32_t one, uint32_t other) const {
    const uint32_t size = script.groupSize;
    const bool sameGroup = one / size == other / size;
    const bool sameSubGroup = sameGroup && one % size / subGroupSize == other % size / subGroupSize;
    return one == other || scope == Scope::Device || (scope == Scope::Group && sameGroup) ||
           (scope == Scope::SubGroup && sameSubGroup);
  }

  /// The manual's rule for the last ticket: an update that acquires follows all earlier ones.
  bool countsTickets(bool isLocal) const {
    const auto isNarrow = [&](const Step &step) {
      return isAtomic(step.site.operation) &&
             step.site.scope < (isLocal ? Scope::Group : Scope::Device);
    };
    return std::ranges::any_of(script.steps, [](const Step &step) { return step.site.releases; }) &&
           std::ranges::none_of(script.steps, isNarrow);
  }

  void tick(uint32_t item) {
    for (std::vector<uint32_t> &clock : items[item].clocks)
      ++clock[item];
  }

  Release release(uint32_t item, Scope scope, uint32_t fences) {
    Release made{item, scope, items[item].clocks};
    for (size_t memory = 0; memory < 2; ++memory)
      if ((fences >> memory & 1) == 0)
        std::ranges::fill(made.clocks[memory], 0);
    tick(item);
    return made;
  }

  void acquire(uint32_t item, const Release &release, Scope scope, uint32_t fences) {
    if (!reaches(std::min(scope, release.scope), release.item, item))
      return;
    for (size_t memory = 0; memory < 2; ++memory)
      for (size_t other = 0; (fences >> memory & 1) != 0 && other < items.size(); ++other)
        items[item].clocks[memory][other] =
            std::max(items[item].clocks[memory][other], release.clocks[memory][other]);
  }

  const Script &script;
  std::vector<Item> items;
  std::map<std::pair<uint32_t, uint32_t>, Cell> memoryCells;
  std::set<uint32_t> passedBarriers;
};

class Generator {
public:
  explicit Generator(uint32_t seed) : random(seed) {}

  Script make() {
    script.groups = 1 + below(4);
    script.groupSize = 1 + below(8);
    script.items.resize(size_t{script.groups} * script.groupSize);
    const uint32_t phases = 1 + below(5);
    for (uint32_t group = 0; group < script.groups; ++group) {
      for (uint32_t phase = 0; phase < phases; ++phase) {
        for (uint32_t count = below(3 * script.groupSize); count-- > 0;)
          addWork(group * script.groupSize + below(script.groupSize));
        addBarrier(group);
      }
    }
    return script;
  }

private:
  uint32_t below(uint32_t end) { return random() % end; }
  bool often() { return below(4) != 0; }
  uint32_t anyFences() { return often() ? fence::all : 1 + below(2); }
  Scope anyScope() {
    constexpr Scope narrow[] = {Scope::Item, Scope::SubGroup, Scope::Group, Scope::Group};
    return !hasScopes || often() ? Scope::Device : narrow[hasSubGroups ? below(4) : 2];
  }

  void add(uint32_t item, const Step &step) {
    script.items[item].push_back(script.steps.size());
    script.steps.push_back(step);
  }

  Step plain() {
    const bool writes = below(writeOdds) == 0;
    return {writes ? Step::Write : Step::Read,
            {.operation = writes ? Operation::Write : Operation::Read},
            below(2) == 0,
            below(dataCells),
            1 + below(2)};
  }

  Step atomic(Step::Kind kind, bool isLocal, uint32_t cell) {
    const bool reads = kind != Step::Store;
    const bool writes = kind != Step::Load && kind != Step::Await;
    return {kind,
            {.operation = writes ? Operation::AtomicWrite : Operation::AtomicRead,
             .acquires = hasOrders && reads && often(),
             .releases = hasOrders && writes && often(),
             .scope = anyScope(),
             .fences = often() ? std::optional(fence::all) : std::nullopt},
            isLocal,
            cell,
            1};
  }

  void addWork(uint32_t item) {
    const uint32_t choice = below(10);
    const bool isLocal = below(4) == 0;
    if (choice < 4 || !hasAtomics)
      return add(item, plain());
    if (choice < 7) {
      constexpr Step::Kind kinds[] = {Step::Load, Step::Store, Step::Add, Step::Add, Step::Await};
      // Now and then, on a cell that plain accesses use too.
      return add(item, atomic(kinds[below(hasWaits ? 5 : 4)], isLocal, often() ? 4 + below(2) : 0));
    }
    if (choice == 7 && hasOrders)
      return add(item, {Step::Fence,
                        {.operation = Operation::Fence,
                         .acquires = often(),
                         .releases = often(),
                         .scope = anyScope(),
                         .fences = anyFences()}});
    const uint32_t lock = 6 + below(2);
    add(item, atomic(Step::Lock, isLocal, lock));
    add(item, plain());
    if (hasWaits && below(8) == 0)
      add(item, atomic(Step::Await, false, 4));
    Step unlock = atomic(Step::Store, isLocal, lock);
    unlock.value = 0;
    add(item, unlock);
  }

  void addBarrier(uint32_t group) {
    Step step{Step::Barrier, {.operation = Operation::Barrier, .fences = anyFences()}};
    uint32_t begin = 0;
    uint32_t end = script.groupSize;
    if (hasSubGroups && below(2) == 0) {
      step.site.party = Party::SubGroup;
      begin = below(script.groupSize) / subGroupSize * subGroupSize;
      end = std::min(end, begin + subGroupSize);
    }
    if (step.site.party == Party::SubGroup && below(3) == 0) {
      step.site.operation = Operation::Meet;
      step.site.party = Party::Lanes;
      step.mask = 1 + below((1 << (end - begin)) - 1);
    } else {
      step.site.acquires = step.site.releases = hasOrders && below(4) == 0;
    }
    for (uint32_t item = begin; item < end; ++item)
      if (step.mask == 0 || (step.mask >> (item - begin) & 1) != 0)
        script.items[group * script.groupSize + item].push_back(script.steps.size());
    script.steps.push_back(step);
  }

  std::mt19937 random;
  Script script;
  // What a kernel lacks decides how much the check remembers, so each mix must occur.
  const bool hasAtomics = often();
  const bool hasOrders = hasAtomics && often();
  const bool hasScopes = below(2) == 0;
  const bool hasSubGroups = below(2) == 0;
  const bool hasWaits = below(4) == 0;
  const uint32_t dataCells = 1 + below(4);
  const uint32_t writeOdds = 2 + below(12);
};

TEST(RaceCheck, GivesTheVerdictOfAPlainVectorClockChecker) {
  const char *setting = std::getenv("RACE_PROGRAMS");
  const uint64_t wanted = setting ? std::stoull(setting) : 2000;
  uint64_t programs = 0;
  uint64_t clean = 0;
  for (uint32_t seed = 1; programs < wanted; ++seed) {
    Script script = Generator(seed).make();
    for (bool races = true; races; ++programs) {
      Oracle oracle(script);
      const Result result = run(script, oracle);
      races = oracle.firstRace.has_value();
      ASSERT_EQ(std::ranges::count(result.findings, FindingKind::DataRace, &Finding::kind) != 0,
                races)
          << "seed " << seed << ", step " << oracle.firstRace.value_or(0);
      ASSERT_EQ(std::ranges::count(result.findings, FindingKind::BarrierDivergence, &Finding::kind),
                0)
          << "seed " << seed;
      if (races)
        script.steps[*oracle.firstRace].isLeftOut = true;
    }
    ++clean;
  }
  EXPECT_GT(clean, programs / 50);
  EXPECT_LT(clean, programs / 2);
  fmt::print("{} programs, of which {} have no race\n", programs, clean);
}

} // namespace
} // namespace kloupe::engine::test
