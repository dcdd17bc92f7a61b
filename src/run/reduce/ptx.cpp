#include "reduce/ptx.h"

#include "formats/nvidia/ptx_lexer.h"
#include "formats/reading.h"
#include "front/ptx/program.h"
#include "kernel/geometry.h"
#include "reduce/goal.h"
#include "support/text.h"

#include <map>
#include <set>

namespace kloupe::reduce {
namespace {

using namespace formats::nvidia;
using engine::ptx::LinkedProgram;
using PtxToken = formats::nvidia::Token;
using Texts = std::vector<std::string>;

/// Gives the text that takes a token's place. It may take more tokens, which are then left out too.
using Edit = std::function<std::optional<std::string>(const PtxToken &, PtxLexer &)>;

/// Without `keepsComments`, blank lines go too.
std::string rewrite(std::string_view text, bool keepsComments, const Edit &edit) {
  std::string result;
  for (PtxLexer lexer(text); !lexer.atEnd();) {
    const std::string_view gap(lexer.takenEnd(), lexer.peek().text.data());
    const PtxToken token = lexer.take();
    const std::optional<std::string> replacement = edit(token, lexer);
    if (replacement && replacement->empty())
      continue;
    if (keepsComments || gap.empty())
      result += gap;
    else if (!result.empty())
      result += gap.find('\n') == std::string_view::npos ? ' ' : '\n';
    result += replacement ? *replacement : token.text;
  }
  return result + '\n';
}

void skipPast(PtxLexer &lexer, char closer) {
  while (!lexer.atEnd() && !lexer.take().is(closer)) {
  }
}

void skipLine(const PtxToken &first, PtxLexer &lexer) {
  while (!lexer.atEnd() && lexer.peek().line == first.line)
    lexer.take();
}

/// The names that the kernel's text, or any variable's initializer, leads to.
std::set<std::string_view> namesUsedBy(const LinkedProgram &program, std::string_view kernel) {
  std::multimap<std::string_view, std::string_view> textsByName;
  std::vector<std::string_view> pending{kernel};
  for (const engine::ptx::Routine &routine : program.routines)
    textsByName.emplace(routine.function.name, routine.function.code.text());
  for (const engine::ptx::Unit &unit : program.units) {
    for (const auto &[name, variable] : unit.detail->variables)
      pending.push_back(variable.initializer);
    for (const auto &[alias, target] : unit.detail->aliases)
      pending.push_back(target);
  }
  std::set<std::string_view> used;
  while (!pending.empty()) {
    PtxLexer lexer(pending.back());
    for (pending.pop_back(); !lexer.atEnd();)
      if (const std::string_view name = lexer.take().text; used.insert(name).second)
        for (auto [entry, end] = textsByName.equal_range(name); entry != end; ++entry)
          pending.push_back(entry->second);
  }
  return used;
}

/// Each module that the kernel needs, with only the functions that it can reach. Debug information
/// would refer to those that are gone, so only the lines stay.
Texts usedParts(const LinkedProgram &program, std::string_view kernel) {
  const std::set<std::string_view> used = namesUsedBy(program, kernel);
  const auto isUsed = [&](const auto &entry) { return used.contains(entry.first); };
  Texts texts;
  for (const engine::ptx::Unit &unit : program.units) {
    if (std::ranges::none_of(unit.routines, isUsed) &&
        std::ranges::none_of(unit.detail->variables, isUsed))
      continue;
    std::map<const char *, const char *> unused;
    for (const auto &[name, routine] : unit.routines)
      if (const std::string_view code = routine->function.code.text(); !used.contains(name))
        unused[code.data()] = code.data() + code.size();
    std::string text = rewrite(
        formats::beforeNul(unit.detail->text.text()), true,
        [&](const PtxToken &token, PtxLexer &lexer) -> std::optional<std::string> {
          if (const auto function = unused.find(token.text.data()); function != unused.end()) {
            while (!lexer.atEnd() && lexer.takenEnd() < function->second)
              lexer.take();
          } else if (token.text == ".section" && lexer.peek().text != ".debug_str") {
            skipPast(lexer, '}');
          } else if (!token.is(',') || !lexer.accept("debug")) {
            return std::nullopt;
          }
          return "";
        });
    texts.insert(unit.routines.contains(kernel) ? texts.begin() : texts.end(), std::move(text));
  }
  return texts;
}

/// Gives a new name to all that the modules define, and drops comments and source positions.
Texts renamed(const Texts &texts, const LinkedProgram &program, std::string &kernel) {
  std::map<std::string_view, std::string> names;
  const auto add = [&](std::string_view name, char letter) {
    if (!name.starts_with('%'))
      names.try_emplace(name, fmt::format("{}{}_", letter, names.size() + 1));
  };
  for (const engine::ptx::Routine &routine : program.routines) {
    add(routine.function.name, 'f');
    for (const PtxVariable &variable : routine.body.variables)
      if (!variable.numbered && variable.space != PtxSpace::Register)
        add(variable.name, 'v');
    for (const auto &[label, statement] : routine.body.labels)
      add(label, 'L');
  }
  for (const engine::ptx::Unit &unit : program.units) {
    for (const auto &[name, variable] : unit.detail->variables)
      add(name, 'v');
    for (const auto &[alias, target] : unit.detail->aliases)
      add(alias, 'f');
  }
  Texts result;
  for (const std::string &text : texts) {
    result.push_back(rewrite(
        text, false, [&](const PtxToken &token, PtxLexer &lexer) -> std::optional<std::string> {
          if (token.text == ".loc" || token.text == ".file")
            skipLine(token, lexer);
          else if (token.text == ".section")
            skipPast(lexer, '}');
          else if (const auto name = names.find(token.text); name != names.end())
            return name->second;
          else
            return std::nullopt;
          return "";
        }));
  }
  kernel = names.at(kernel);
  return result;
}

class Reducer {
public:
  Reducer(launch::Launch launch, const Options &asked)
      : options(asked), best(std::move(launch)), goal(best, options) {}

  Reproducer reduce() {
    const LinkedProgram program(*best.program);
    const engine::Signature signature = engine::Program(best.program).kernel(best.kernel);
    best.kernel = signature.name;
    std::vector<std::string_view> originals;
    for (const engine::ptx::Unit &unit : program.units)
      originals.push_back(unit.detail->text.text());
    const Size before = sizeOf(best, originals);
    if (!accept(best, usedParts(program, best.kernel)))
      fail("the {} is lost without the functions that the kernel does not name", goal.name());
    if (goal.finding && !signature.requiredCluster)
      reduceBlocks();
    launch::Launch smaller = best;
    keepReadBytes(smaller, last.read);
    if (!accept(std::move(smaller), texts))
      options.diagnostics.warn(
          "all input stays: the {} is lost without the bytes that are unset or were not read",
          goal.name());
    if (options.rename) {
      launch::Launch anonymous = best;
      const Texts anonymousTexts = renamed(texts, LinkedProgram(*best.program), anonymous.kernel);
      if (!accept(std::move(anonymous), anonymousTexts))
        fail("the {} is lost when the identifiers are renamed", goal.name());
    }
    const Size after = sizeOf(best, std::vector<std::string_view>(texts.begin(), texts.end()));
    return {std::move(best), last.finding, before, after};
  }

private:
  bool accept(launch::Launch candidate, Texts modules) {
    launch::Program program = *candidate.program;
    program.binary.assign(modules.front().begin(), modules.front().end());
    program.binaryName = "kernel.ptx";
    program.device.reset();
    program.linked.clear();
    for (size_t index = 1; index < modules.size(); ++index)
      program.linked.push_back({fmt::format("linked{}.ptx", index), modules[index]});
    candidate.program = std::make_shared<const launch::Program>(std::move(program));
    std::optional<Success> success = goal.attempt(
        candidate, {}, [](const findings::Frame &found, const findings::Frame &original) {
          return found.address == original.address;
        });
    if (!success)
      return false;
    best = std::move(candidate);
    texts = std::move(modules);
    last = std::move(*success);
    return true;
  }

  /// The smallest grid with the blocks in which the finding was seen. Literals give the kernel the
  /// answers of the whole launch.
  void reduceBlocks() {
    const engine::Geometry geometry(best);
    const Groups suspects = goal.suspects(best);
    const launch::Size3 first = geometry.groupId(suspects.front());
    const launch::Size3 second = geometry.groupId(suspects.back());
    launch::Launch fewer = best;
    std::map<std::string, uint64_t, std::less<>> answers;
    for (size_t axis = 0; axis < first.size(); ++axis) {
      const uint64_t blocks =
          first[axis] == second[axis] ? 1 : std::max(first[axis], second[axis]) + 1;
      if (blocks == geometry.counts[axis] || geometry.cluster[axis] > 1)
        continue;
      fewer.global[axis] = blocks * geometry.local[axis];
      answers[fmt::format("%nctaid.{}", "xyz"[axis])] = geometry.counts[axis];
      if (blocks == 1)
        answers[fmt::format("%ctaid.{}", "xyz"[axis])] = first[axis];
    }
    if (answers.empty())
      return;
    Texts fixed;
    for (const std::string &text : texts)
      fixed.push_back(rewrite(text, true, [&](const PtxToken &token, PtxLexer &) {
        const auto answer = answers.find(token.text);
        return answer == answers.end()
                   ? std::nullopt
                   : std::optional(fmt::format("{} /* {} */", answer->second, token.text));
      }));
    if (!accept(std::move(fewer), std::move(fixed)))
      options.diagnostics.note(
          "all blocks stay: those that show the finding cannot be launched by themselves");
  }

  const Options &options;
  launch::Launch best;
  Goal goal;
  Texts texts; ///< Of `best`, with the kernel's first.
  Success last;
};

} // namespace

Reproducer reducePtx(launch::Launch launch, const Options &options) {
  return Reducer(std::move(launch), options).reduce();
}

} // namespace kloupe::reduce
