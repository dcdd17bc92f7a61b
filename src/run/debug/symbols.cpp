#include "debug/symbols.h"

#include "support/text.h"

namespace kloupe::debug {

const Home *Variable::homeAt(uint32_t instruction) const {
  for (const Home &home : homes)
    if (home.first <= instruction && instruction < home.end)
      return &home;
  return nullptr;
}

bool Function::answersTo(const std::string &pattern) const {
  const std::string plain = name.substr(0, name.find('<'));
  return pattern == name || matchesGlob(pattern, name) || matchesGlob(pattern, symbol) ||
         matchesGlob(pattern, plain) || plain.ends_with("::" + pattern);
}

const Variable *Function::findInCode(std::string_view wanted, uint32_t instruction) const {
  const Variable *innermost = nullptr;
  for (const std::vector<Variable> *list : {&registers, &storage})
    for (const Variable &each : *list)
      if ((each.symbol == wanted || each.name == wanted) && each.homeAt(instruction) &&
          (!innermost || each.homes.front().first >= innermost->homes.front().first))
        innermost = &each;
  return innermost;
}

const Variable *Function::find(std::string_view variable, uint32_t innermost) const {
  for (std::optional<uint32_t> scope = innermost; scope; scope = scopes[*scope].parent)
    for (uint32_t index : scopes[*scope].variables)
      if (variables[index].name == variable)
        return &variables[index];
  return nullptr;
}

Position Symbols::shown(Position position) const {
  for (const Alias &alias : aliases)
    if (position.file == alias.start.file && position.line - alias.start.line < alias.lines)
      return {alias.file, position.line - alias.start.line + 1};
  return position;
}

SourcePlace Symbols::placeOf(Position position) const {
  Position known = shown(position);
  return {&files[known.file], known.line};
}

const Function *Symbols::kernel(std::string_view name) const {
  for (const Function &function : functions)
    if (function.kernel && function.symbol == name)
      return &function;
  return nullptr;
}

std::vector<bool> Symbols::reachableFrom(const Function &kernel) const {
  std::vector<bool> reached(functions.size());
  std::vector<uint32_t> pending{static_cast<uint32_t>(&kernel - functions.data())};
  while (!pending.empty()) {
    uint32_t next = pending.back();
    pending.pop_back();
    if (!reached[next])
      pending.insert(pending.end(), functions[next].callees.begin(), functions[next].callees.end());
    reached[next] = true;
  }
  return reached;
}

} // namespace kloupe::debug
