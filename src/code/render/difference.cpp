#include "render/difference.h"

#include "analysis/mix.h"
#include "analysis/occupancy.h"
#include "render/module_json.h"
#include "support/terminal.h"
#include "support/text.h"

#include <algorithm>
#include <array>
#include <map>

namespace kloupe::render {
namespace {

using Kind = analysis::Edit::Kind;
using Side = Comparison::Side;

struct Change {
  std::string name;
  uint64_t before;
  uint64_t after;
};
using Counts = std::vector<std::pair<std::string, uint64_t>>;

Counts resourcesOf(const Side &side) {
  Counts counts;
  forEachResource(side.function->resources,
                  [&](std::string_view name, uint64_t value) { counts.emplace_back(name, value); });
  return counts;
}

/// Only what both files state can be compared.
std::vector<Change> resourceChanges(const Comparison &comparison) {
  std::vector<Change> changes;
  Counts second = resourcesOf(comparison.second);
  for (const auto &[name, before] : resourcesOf(comparison.first))
    for (const auto &[otherName, after] : second)
      if (name == otherName && before != after)
        changes.push_back({name, before, after});
  auto waves = [](const Side &side) {
    return analysis::occupancy(side.module->arch, side.function->resources);
  };
  if (auto before = waves(comparison.first), after = waves(comparison.second);
      !changes.empty() && before && after && before->waves != after->waves)
    changes.push_back({"occupancy", before->waves, after->waves});
  return changes;
}

std::vector<Change> mixChanges(const Comparison &comparison) {
  analysis::Mix before(comparison.first.code), after(comparison.second.code);
  std::vector<Change> changes{{"code_bytes", comparison.first.function->code.size(),
                               comparison.second.function->code.size()},
                              {"instructions", before.instructions, after.instructions}};
  for (model::Unit unit : analysis::allUnits)
    changes.push_back({std::string(analysis::nameOf(unit)), before.of(unit), after.of(unit)});
  std::erase_if(changes, [](const Change &change) { return change.before == change.after; });
  return changes;
}

/// The largest changes first.
std::vector<Change> mnemonicChanges(const Comparison &comparison) {
  std::map<std::string, std::pair<uint64_t, uint64_t>> counts;
  for (const model::Instruction &instruction : comparison.first.code)
    ++counts[instruction.mnemonic].first;
  for (const model::Instruction &instruction : comparison.second.code)
    ++counts[instruction.mnemonic].second;
  std::vector<Change> changes;
  for (const auto &[name, count] : counts)
    if (count.first != count.second)
      changes.push_back({name, count.first, count.second});
  std::ranges::sort(changes, {}, [](const Change &change) {
    return std::pair(-std::abs(int64_t(change.after - change.before)),
                     std::string_view(change.name));
  });
  return changes;
}

std::string describe(const std::vector<Change> &changes, size_t most = SIZE_MAX) {
  std::vector<std::string> pieces;
  for (const Change &change : std::span(changes).first(std::min(most, changes.size())))
    pieces.push_back(fmt::format("{} {} -> {}", change.name, change.before, change.after));
  if (changes.size() > most)
    pieces.push_back(fmt::format("and {} more", changes.size() - most));
  return join(pieces, ", ");
}

const Side &sideOf(const Comparison &comparison, analysis::Edit edit) {
  return edit.kind == Kind::Removed ? comparison.first : comparison.second;
}

uint64_t offsetOf(const Side &side, analysis::Edit edit) {
  return side.code[edit.index].address - side.function->address;
}

void writeEdits(Output &output, const Comparison &comparison, size_t context) {
  const std::vector<analysis::Edit> &edits = comparison.code->edits;
  size_t written = 0;
  for (size_t index = 0; index < edits.size(); ++index) {
    if (edits[index].kind == Kind::Same)
      continue;
    size_t start = std::max(written, index - std::min(index, context));
    if (start > written)
      output.print("  {}\n", styled("...", Style::Dim, output.colour()));
    for (written = start;
         written < edits.size() && (written <= index || written - index <= context); ++written) {
      analysis::Edit edit = edits[written];
      const Side &side = sideOf(comparison, edit);
      std::string line = fmt::format("{} {:6x}  {}",
                                     edit.kind == Kind::Same    ? ' '
                                     : edit.kind == Kind::Added ? '+'
                                                                : '-',
                                     offsetOf(side, edit),
                                     printable(describeInstruction(side.version(), edit.index)));
      output.print("{}\n", styled(line, edit.kind == Kind::Added ? Style::Green : Style::Red,
                                  edit.kind != Kind::Same && output.colour()));
    }
  }
}

std::string title(const Comparison &comparison) {
  const Side &first = comparison.first.function ? comparison.first : comparison.second;
  const Side &second = comparison.second.function ? comparison.second : comparison.first;
  auto both = [](const std::string &one, const std::string &other) {
    return printable(one == other ? one : one + " -> " + other);
  };
  return fmt::format("{} {} ({})", first.function->kernel ? "kernel" : "function",
                     both(first.function->name, second.function->name),
                     both(first.module->arch, second.module->arch));
}

void writeChanges(Json &json, std::string_view name, const std::vector<Change> &changes) {
  json.object(name, [&] {
    for (const Change &change : changes)
      json.list(change.name, std::array{change.before, change.after});
  });
}

} // namespace

std::string_view Comparison::status() const {
  if (!first.function || !second.function)
    return first.function ? "removed" : "added";
  bool otherCode = code ? code->any() : first.function->code.text() != second.function->code.text();
  return otherCode || !resourceChanges(*this).empty() ? "changed" : "same";
}

void writeComparison(Output &output, const Comparison &comparison, std::optional<size_t> context) {
  constexpr size_t mostMnemonics = 8;
  std::string_view status = comparison.status();
  if (status == "same")
    return;
  output.print("{}: {}\n", styled(title(comparison), Style::Bold, output.colour()), status);
  auto fact = [&](std::string_view name, const std::string &text) {
    if (!text.empty())
      output.print("  {}: {}\n", name, printable(text));
  };
  if (status == "changed") {
    fact("resources", describe(resourceChanges(comparison)));
    fact("mix", describe(mixChanges(comparison)));
    fact("mnemonics", describe(mnemonicChanges(comparison), mostMnemonics));
    if (const auto &code = comparison.code; code && code->any())
      fact("code",
           fmt::format("{} removed, {} added{}", counted(code->removed, "instruction"), code->added,
                       code->reencoded
                           ? fmt::format(", {} the same but for their encoding", code->reencoded)
                           : ""));
    else if (!code &&
             comparison.first.function->code.text() != comparison.second.function->code.text())
      fact("code", "the bytes differ, and cannot be decoded");
    if (comparison.code && context)
      writeEdits(output, comparison, *context);
  }
  output.write("\n");
}

void writeComparison(Json &json, const Comparison &comparison) {
  std::string_view status = comparison.status();
  json.field("name", (status == "added" ? comparison.second : comparison.first).function->name);
  json.field("status", status);
  for (auto [key, side] : {std::pair{"first", &comparison.first}, {"second", &comparison.second}})
    if (side->function)
      json.object(key, [&] {
        json.field("module", side->module->name);
        json.field("arch", side->module->arch);
        writeFunctionFields(json, *side->function);
      });
  if (status != "changed")
    return;
  writeChanges(json, "resources", resourceChanges(comparison));
  writeChanges(json, "mix", mixChanges(comparison));
  writeChanges(json, "mnemonics", mnemonicChanges(comparison));
  if (!comparison.code)
    return;
  json.field("reencoded", comparison.code->reencoded);
  json.array("edits", [&] {
    for (analysis::Edit edit : comparison.code->edits)
      if (edit.kind != Kind::Same)
        json.object([&] {
          const Side &side = sideOf(comparison, edit);
          json.field("change", edit.kind == Kind::Added ? "added" : "removed");
          json.field("offset", offsetOf(side, edit));
          json.field("text", describeInstruction(side.version(), edit.index));
        });
  });
}

} // namespace kloupe::render
