#include "inspect/comparison.h"

#include "assemble/container/references.h"
#include "render/difference.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>
#include <deque>

namespace kloupe::inspect {
namespace {

using render::Comparison;

/// The selected code of one file. Only the module last asked for has a decoder.
class File {
public:
  struct Entry {
    const model::Module *module;
    const model::Function *function;
    bool paired = false;
  };

  File(std::span<const model::Module> modules, const ComparisonOptions &options)
      : diagnostics(options.diagnostics) {
    for (const model::Module &module : modules) {
      // A vendor's dump does not say what its kernel is called.
      bool isLoneDump =
          modules.size() == 1 && module.format == "amd-listing" && module.functions.size() <= 1;
      for (const model::Function &function : module.functions)
        if (isLoneDump || !options.wantsFunction || options.wantsFunction(function.name))
          entries.push_back({&module, &function});
    }
  }

  /// False, with a warning, if the module's code cannot be decoded.
  bool decode(Comparison::Side &side) {
    if (std::exchange(current, side.module) != side.module)
      open();
    if (!decoder)
      return false;
    side.code = decoder->decodeAll(*side.function);
    side.relocations = side.function->relocations;
    if (finder) {
      for (model::Relocation &use : finder->pcRelativeUses(*side.function))
        side.relocations.push_back(std::move(use));
      std::ranges::sort(side.relocations, {}, &model::Relocation::address);
    }
    return true;
  }

  std::vector<Entry> entries;

private:
  void open() {
    decoder.reset();
    finder.reset();
    if (current->isa == model::Isa::Amdgcn && current->arch.empty())
      fail("{}: the file does not name its GPU; give --arch", current->name);
    try {
      decoder = isa::makeDecoder(*current,
                                 {.diagnostics = diagnostics, .symbolic = true, .operands = true});
    } catch (const Error &error) {
      return diagnostics.warn("{}; only bytes and resources are compared", error.what());
    }
    if (const auto *layout = formats::amd::Layout::of(*current); layout && layout->object)
      finder.emplace(*current);
  }

  const Diagnostics &diagnostics;
  const model::Module *current = nullptr;
  std::unique_ptr<isa::Decoder> decoder;
  std::optional<assemble::container::ReferenceFinder> finder;
};

using Partners = std::map<const File::Entry *, const File::Entry *>;

/// Pairs, in order, the entries that are still single and have the same key.
void pairBy(const std::function<std::string(const File::Entry &)> &key, File &first, File &second,
            Partners &partners) {
  std::map<std::string, std::deque<File::Entry *>> waiting;
  for (File::Entry &entry : second.entries)
    if (!entry.paired)
      waiting[key(entry)].push_back(&entry);
  for (File::Entry &entry : first.entries) {
    auto found = entry.paired ? waiting.end() : waiting.find(key(entry));
    if (found == waiting.end() || found->second.empty())
      continue;
    entry.paired = found->second.front()->paired = true;
    partners[&entry] = found->second.front();
    found->second.pop_front();
  }
}

/// By name and GPU, then by name alone. Two files of one function each are always a pair.
Partners pairFunctions(File &first, File &second) {
  Partners partners;
  auto nameAndSet = [](const File::Entry &entry) {
    return fmt::format("{} {}", int(entry.module->isa), entry.function->name);
  };
  pairBy([&](const File::Entry &entry) { return entry.module->arch + " " + nameAndSet(entry); },
         first, second, partners);
  pairBy(nameAndSet, first, second, partners);
  if (first.entries.size() == 1 && second.entries.size() == 1)
    pairBy([](const File::Entry &) { return ""; }, first, second, partners);
  return partners;
}

/// How many functions have each status.
using Totals = std::map<std::string_view, unsigned>;

Totals compare(File &first, File &second, const std::function<void(const Comparison &)> &write) {
  Totals totals;
  auto report = [&](const Comparison &comparison) {
    ++totals[comparison.status()];
    write(comparison);
  };
  Partners partners = pairFunctions(first, second);
  for (const File::Entry &entry : first.entries) {
    Comparison comparison{{entry.module, entry.function}};
    if (entry.paired) {
      const File::Entry &partner = *partners[&entry];
      comparison.second = {partner.module, partner.function};
      bool sameTarget = entry.module->arch == partner.module->arch;
      bool sameBytes = entry.function->code.text() == partner.function->code.text() &&
                       entry.function->relocations.empty();
      if (!(sameTarget && sameBytes) && first.decode(comparison.first) &&
          second.decode(comparison.second))
        comparison.code.emplace(comparison.first.version(), comparison.second.version(),
                                sameTarget);
    }
    report(comparison);
  }
  for (const File::Entry &entry : second.entries)
    if (!entry.paired)
      report({.second = {entry.module, entry.function}});
  return totals;
}

} // namespace

Verdict compareFiles(Output &output, std::span<const model::Module> first,
                     std::span<const model::Module> second, const ComparisonOptions &options) {
  File older(first, options), newer(second, options);
  if (older.entries.empty() && newer.entries.empty())
    return Verdict::NothingToCompare;
  Totals totals;
  auto differs = [&] { return totals["changed"] + totals["removed"] + totals["added"] != 0; };
  if (options.json) {
    render::Json::document(output, [&](render::Json &document) {
      document.array("functions", [&] {
        totals = compare(older, newer, [&](const Comparison &comparison) {
          document.object([&] { writeComparison(document, comparison); });
        });
      });
      document.field("same", !differs());
    });
  } else {
    totals = compare(older, newer, [&](const Comparison &comparison) {
      writeComparison(output, comparison, options.context);
    });
    if (differs())
      output.print("{} changed, {} added, {} removed, {} the same\n", totals["changed"],
                   totals["added"], totals["removed"], totals["same"]);
    else
      output.print("no differences in {}\n", counted(totals["same"], "function"));
  }
  return differs() ? Verdict::Different : Verdict::Same;
}

} // namespace kloupe::inspect
