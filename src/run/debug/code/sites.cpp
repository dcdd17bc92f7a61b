#include "debug/code/sites.h"

#include "analysis/dominators.h"
#include "formats/demangle.h"
#include "render/source_texts.h"

#include <llvm/Demangle/Demangle.h>

#include <algorithm>
#include <set>

namespace kloupe::debug {
namespace {

/// An instruction's place in one function of its inline stack.
struct Level {
  std::string callee; ///< Empty for the outermost.
  model::SourcePosition position;
  std::optional<uint32_t> firstScope; ///< Of DWARF: that of the function or the call,
  std::optional<uint32_t> scope;      ///< and the innermost block in it.
};
/// Outermost first. Empty if nothing is known.
using Levels = std::vector<Level>;

class SiteMaker {
public:
  SiteMaker(Symbols &into, uint32_t index, const engine::CodeFunction &function,
            const ModuleLines &module)
      : symbols(into), host(index), first(into.functions[index].firstInstruction), code(function),
        lines(module), graph(function.code), dominators(analysis::immediateDominators(graph)) {}

  void run() {
    std::vector<Levels> all;
    all.reserve(code.code.size());
    for (uint32_t index = 0; index < code.code.size(); ++index)
      all.push_back(levelsOf(index));
    fillGaps(all);
    for (uint32_t index = 0; index < all.size(); ++index)
      add(index, all[index]);
    for (auto &[function, sites] : sitesOf)
      publish(function, sites);
  }

private:
  Levels levelsOf(uint32_t index) {
    const model::LineRow *row = code.function->lines.find(code.code[index].address);
    if (!row || row->position.file >= lines.files.size())
      return {};
    std::optional<uint32_t> scope =
        lines.dwarf.ofInstruction[first + index - lines.firstInstruction];
    // DWARF's scopes have the variables, but the line table has the files of calls.
    Levels levels = levelsOfRow(*row);
    if (Levels scoped = scope ? levelsOfScope(*scope, row->position) : Levels();
        scoped.size() >= levels.size()) {
      for (size_t depth = 0; scoped.size() == levels.size() && depth < levels.size(); ++depth)
        scoped[depth].position = levels[depth].position;
      levels = std::move(scoped);
    }
    // What a toolkit's header does inside a line is no place to stop.
    auto isUsers = [&](const Level &level) {
      return level.position.line != 0 && !lines.isToolkit[level.position.file];
    };
    if (auto last = std::ranges::find_if(levels.rbegin(), levels.rend(), isUsers);
        last != levels.rend())
      levels.erase(last.base(), levels.end());
    return levels;
  }

  Levels levelsOfRow(const model::LineRow &row) const {
    Levels levels{{.position = row.position}};
    for (const model::InlinedCall &call : row.inlinedAt) {
      if (!render::isInSource(call) || call.site.file >= lines.files.size())
        continue;
      levels.back().callee = call.callee.empty() ? "(inlined)" : call.callee;
      levels.push_back({.position = call.site});
    }
    std::ranges::reverse(levels);
    return levels;
  }

  /// DWARF gives a call's file by a number that the line table has not kept. It is the one that the
  /// caller was last seen in.
  Levels levelsOfScope(uint32_t innermost, model::SourcePosition position) {
    Levels levels{{.position = position, .scope = innermost}};
    for (std::optional<uint32_t> at = innermost; at; at = lines.dwarf.scopes[*at].parent) {
      const DwarfScope &scope = lines.dwarf.scopes[*at];
      levels.back().firstScope = at;
      if (!scope.isCall)
        continue;
      levels.back().callee = scope.name;
      levels.push_back({.position = {position.file, scope.callLine}, .scope = scope.parent});
    }
    std::ranges::reverse(levels);
    fileOfScope[levels.back().firstScope] = position.file;
    for (Level &level : levels)
      level.position.file = fileOfScope.try_emplace(level.firstScope, position.file).first->second;
    return levels;
  }

  /// An instruction with no line belongs to the next in its block that has one, or else to the
  /// last.
  void fillGaps(std::vector<Levels> &all) const {
    for (size_t index = all.size() - 1; index-- > 0;)
      if (all[index].empty() && !analysis::endsBlock(code.code[index]))
        all[index] = all[index + 1];
    for (size_t index = 1; index < all.size(); ++index)
      if (all[index].empty())
        all[index] = all[index - 1];
  }

  Position positionOf(const model::SourcePosition &position) const {
    return {lines.files[position.file], position.line};
  }

  uint32_t inlinedCall(uint32_t caller, const Level &call, const Level &callee) {
    auto [known, isNew] = calls.try_emplace(
        {caller, call.position.line, call.position.column, callee.callee, callee.firstScope},
        symbols.functions.size());
    if (isNew) {
      symbols.functions[caller].callees.push_back(known->second);
      symbols.functions.push_back({.name = functionName(callee.callee),
                                   .symbol = callee.callee,
                                   .returns = symbols.types.named("void"),
                                   .scopes = {{}},
                                   .inlinedInto = host});
    }
    return known->second;
  }

  uint32_t scopeIn(uint32_t index, const Level &level, uint32_t scope) {
    if (auto known = scopes.find({index, scope}); known != scopes.end())
      return known->second;
    const DwarfScope &source = lines.dwarf.scopes[scope];
    uint32_t number = 0;
    if (scope != level.firstScope && source.parent) {
      const uint32_t parent = scopeIn(index, level, *source.parent);
      number = symbols.functions[index].scopes.size();
      symbols.functions[index].scopes.push_back({parent});
    }
    Function &function = symbols.functions[index];
    if (number == 0 && !source.name.empty())
      function.name = source.name;
    if (number == 0 && source.returns)
      function.returns = source.returns;
    for (const Variable &variable : source.variables) {
      function.scopes[number].variables.push_back(function.variables.size());
      function.variables.push_back(variable);
    }
    return scopes[{index, scope}] = number;
  }

  void add(uint32_t index, const Levels &levels) {
    if (levels.empty())
      sitesOf[host].push_back({.function = host,
                               .position = symbols.instructions[first + index].textPosition,
                               .instruction = first + index});
    // Only a kernel has to be stepped through if all of it is the toolkit's.
    const bool isToolkits =
        !code.function->kernel && std::ranges::all_of(levels, [&](const Level &level) {
          return lines.isToolkit[level.position.file];
        });
    uint32_t function = host;
    for (size_t depth = 0; depth < levels.size(); ++depth) {
      const Level &level = levels[depth];
      if (depth > 0)
        function = inlinedCall(function, levels[depth - 1], level);
      sitesOf[function].push_back(
          {.function = function,
           .scope = level.scope ? scopeIn(function, level, *level.scope) : 0,
           .position = positionOf(level.position),
           .isSilent = isToolkits,
           .instruction = first + index});
    }
  }

  /// Callers have lower numbers than what was inlined into them, so an instruction gets its sites
  /// outermost first.
  void publish(uint32_t index, std::vector<Site> &sites) {
    Function &function = symbols.functions[index];
    function.declared = sites.front().position;
    function.firstSite = function.entrySite = symbols.sites.size();
    function.endSite = function.firstSite + sites.size();
    // Arguments have no values until the prologue has loaded them.
    auto body = std::ranges::find_if(
        sites, [&](const Site &site) { return site.position != function.declared; });
    if (index == host && !function.variables.empty() && body != sites.end() &&
        graph.blockOf(body->instruction - first) == 0) {
      function.entrySite += body - sites.begin();
      for (Site &site : std::ranges::subrange(sites.begin(), body))
        site.isSilent = true;
    }
    std::map<Position, std::set<analysis::BlockId>> blocksOfLine;
    for (Site &site : sites) {
      std::set<analysis::BlockId> &earlier = blocksOfLine[site.position];
      const analysis::BlockId block = graph.blockOf(site.instruction - first);
      analysis::BlockId above = earlier.empty() ? analysis::noBlock : block;
      while (above != analysis::noBlock && !earlier.contains(above))
        above = dominators[above];
      site.opensLine = above == analysis::noBlock;
      earlier.insert(block);
      symbols.instructions[site.instruction].sites.push_back(symbols.sites.size());
      symbols.sites.push_back(site);
    }
  }

  Symbols &symbols;
  const uint32_t host;
  const uint32_t first;
  const engine::CodeFunction &code;
  const ModuleLines &lines;
  const analysis::FlowGraph graph;
  const std::vector<analysis::BlockId> dominators;
  std::map<uint32_t, std::vector<Site>> sitesOf;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t, std::string, std::optional<uint32_t>>, uint32_t>
      calls;
  std::map<std::pair<uint32_t, uint32_t>, uint32_t> scopes; ///< By function and scope of DWARF.
  std::map<std::optional<uint32_t>, uint32_t> fileOfScope;
};

} // namespace

void addSites(Symbols &symbols, uint32_t index, const engine::CodeFunction &code,
              const ModuleLines &lines) {
  if (!code.code.empty())
    SiteMaker(symbols, index, code, lines).run();
}

std::string functionName(std::string_view symbol) {
  std::string mangled(symbol);
  llvm::ItaniumPartialDemangler demangler;
  // The first test also refuses a name that would unfold into too much.
  if (formats::demangle(symbol) == symbol || demangler.partialDemangle(mangled.c_str()) ||
      !demangler.isFunction())
    return mangled;
  const std::unique_ptr<char, void (*)(void *)> name(demangler.getFunctionName(nullptr, nullptr),
                                                     std::free);
  return name.get();
}

} // namespace kloupe::debug
