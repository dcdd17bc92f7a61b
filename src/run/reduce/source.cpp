#include "reduce/source.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <optional>

namespace kloupe::reduce {
namespace {

bool isGlobal(const Token &token) {
  return token.kind == Token::Kind::Identifier && token.role == Token::Role::Global;
}

/// Removes the items that nothing leads to from the kernel. A name that is private to one unit
/// is not looked for in the others.
void dropUnused(std::vector<Source> &units, const std::string &kernel) {
  using Place = std::pair<size_t, const Item *>;
  std::multimap<std::string, Place> declarations;
  std::set<std::pair<size_t, std::string>> privateNames;
  std::vector<Place> pending;
  for (size_t unit = 0; unit < units.size(); ++unit) {
    for (const Item &item : units[unit]) {
      for (const std::string &name : item.declares)
        declarations.emplace(name, Place{unit, &item});
      for (const std::string &name : item.definesPrivately)
        privateNames.emplace(unit, name);
      if (item.alwaysNeeded || item.declares.contains(kernel))
        pending.emplace_back(unit, &item);
    }
  }

  std::set<const Item *> used;
  while (!pending.empty()) {
    auto [unit, item] = pending.back();
    pending.pop_back();
    if (!used.insert(item).second)
      continue;
    for (const Token &token : item->tokens) {
      if (!isGlobal(token))
        continue;
      for (auto [at, end] = declarations.equal_range(token.text); at != end; ++at)
        if (size_t other = at->second.first;
            other == unit || (!privateNames.contains({unit, token.text}) &&
                              !privateNames.contains({other, token.text})))
          pending.push_back(at->second);
    }
  }

  for (Source &unit : units) {
    Source kept;
    for (Item &item : unit)
      if (used.contains(&item))
        kept.push_back(std::move(item));
    unit = std::move(kept);
  }
}

std::string codeOf(const Item &item) {
  std::string code;
  for (const Token &token : item.tokens)
    if (token.kind != Token::Kind::Comment)
      code += token.text + ' ';
  return code;
}

void renameGlobal(Source &unit, const std::string &from, const std::string &to) {
  for (Item &item : unit) {
    for (Token &token : item.tokens)
      if (token.role != Token::Role::Builtin && token.text == from)
        token.text = to;
    for (std::set<std::string> *names : {&item.declares, &item.definesPrivately})
      if (names->erase(from) != 0)
        names->insert(to);
  }
}

/// Units that share a header repeat its definitions, and may use one name for different things.
class Merger {
public:
  void add(Source unit, size_t number) {
    while (std::optional<std::string> name = findClash(unit))
      renameGlobal(unit, *name, fmt::format("{}{}{}", *name, unitSuffix, number));
    std::erase_if(unit, [&](const Item &item) {
      return !item.declares.empty() && codes.contains(codeOf(item));
    });
    for (Item &item : unit) {
      codes.insert(codeOf(item));
      privatelyDefined.insert(item.definesPrivately.begin(), item.definesPrivately.end());
      merged.push_back(std::move(item));
    }
  }

  Source merged;

private:
  std::optional<std::string> findClash(const Source &unit) const {
    for (const Item &item : unit)
      for (const std::string &name : item.definesPrivately)
        if (privatelyDefined.contains(name) && !codes.contains(codeOf(item)))
          return name;
    return std::nullopt;
  }

  std::set<std::string> codes;
  std::set<std::string> privatelyDefined;
};

} // namespace

Rendered render(std::span<const Token> tokens) {
  Rendered rendered;
  size_t line = 0;
  for (const Token &token : tokens) {
    if (!rendered.text.empty()) {
      rendered.text += token.before;
      line += std::ranges::count(token.before, '\n');
    }
    rendered.offsets.push_back(rendered.text.size());
    rendered.text += token.text;
    rendered.origins.resize(line + 1);
    if (token.kind != Token::Kind::Comment)
      rendered.origins[line] = token.line;
    line += std::ranges::count(token.text, '\n');
  }
  rendered.text += '\n';
  return rendered;
}

Rendered render(const Source &source) {
  std::vector<Token> tokens;
  for (const Item &item : source) {
    if (item.tokens.empty())
      continue;
    size_t first = tokens.size();
    tokens.insert(tokens.end(), item.tokens.begin(), item.tokens.end());
    tokens[first].before = tokens[first].before.starts_with("\n\n") ? "\n\n" : "\n";
  }
  return render(tokens);
}

Source mergeUsed(std::vector<Source> units, const std::string &kernel) {
  dropUnused(units, kernel);
  Merger merger;
  for (size_t unit = 0; unit < units.size(); ++unit)
    merger.add(std::move(units[unit]), unit + 1);
  return std::move(merger.merged);
}

bool usesBuiltin(const Source &source, std::string_view name) {
  return std::ranges::any_of(source, [&](const Item &item) {
    return std::ranges::any_of(item.tokens, [&](const Token &token) {
      return token.role == Token::Role::Builtin && token.text == name;
    });
  });
}

} // namespace kloupe::reduce
