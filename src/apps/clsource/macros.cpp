#include "clsource/macros.h"

#include "clsource/directives.h"
#include "support/text.h"

#include <algorithm>
#include <set>

namespace kloupe::clsource {

class Macros::Expander {
public:
  Expander(const Macros &known, size_t preferred) : macros(known), choice(preferred) {}

  Tokens expand(const Tokens &tokens) {
    Tokens result;
    for (size_t at = 0; at < tokens.size() && budget > 0; ++at) {
      const std::string &name = tokens[at];
      budget -= static_cast<long>(name.size());
      const Definition *definition = find(name);
      std::vector<Tokens> arguments;
      if (!definition || (definition->parameters && !takeArguments(tokens, at, arguments))) {
        result.push_back(name);
        continue;
      }
      const Tokens body = substitute(*definition, arguments);
      active.insert(name);
      const Tokens replacement = expand(body);
      active.erase(name);
      result.insert(result.end(), replacement.begin(), replacement.end());
    }
    return result;
  }

  /// Whether a macro that was used has a later definition than the one taken.
  bool hasMoreChoices = false;

private:
  const Definition *find(const std::string &name) {
    const auto found = macros.definitions.find(name);
    if (found == macros.definitions.end() || active.contains(name) || active.size() >= deepest)
      return nullptr;
    hasMoreChoices |= choice + 1 < found->second.size();
    return &found->second[std::min(choice, found->second.size() - 1)];
  }

  /// Moves `at` from a macro's name to the parenthesis that closes its arguments.
  bool takeArguments(const Tokens &tokens, size_t &at, std::vector<Tokens> &arguments) {
    size_t next = at + (at + 1 < tokens.size() && tokens[at + 1] == " " ? 2 : 1);
    if (next >= tokens.size() || tokens[next] != "(")
      return false;
    arguments.emplace_back();
    for (int depth = 1; ++next < tokens.size() && --budget > 0;) {
      depth += (tokens[next] == "(" ? 1 : 0) - (tokens[next] == ")" ? 1 : 0);
      if (depth == 0) {
        at = next;
        return true;
      }
      if (depth == 1 && tokens[next] == ",")
        arguments.emplace_back();
      else
        arguments.back().push_back(tokens[next]);
    }
    return false;
  }

  Tokens substitute(const Definition &definition, const std::vector<Tokens> &arguments) {
    const Tokens &body = definition.body;
    const Tokens parameters = definition.parameters.value_or(Tokens{});
    budget -= static_cast<long>(parameters.size() + body.size());
    std::string text;
    for (size_t at = 0; at < body.size() && budget > 0; ++at) {
      const size_t index = std::ranges::find(parameters, body[at]) - parameters.begin();
      const std::string before = at > 0 ? body[at - 1] : "";
      std::string piece;
      if (index == parameters.size() || index >= arguments.size())
        piece = body[at] == "#" || body[at] == "##" ? "" : body[at];
      else if (before == "#")
        piece = '"' + spell(arguments[index]) + '"';
      else if (before == "##" || (at + 1 < body.size() && body[at + 1] == "##"))
        piece = spell(arguments[index]);
      else
        piece = spell(expand(arguments[index]));
      budget -= static_cast<long>(piece.size());
      text += piece;
    }
    return splitTokens(text);
  }

  static std::string spell(const Tokens &tokens) { return std::string(trim(join(tokens, ""))); }

  /// The application's thread may have a small stack.
  static constexpr size_t deepest = 64;

  const Macros &macros;
  size_t choice;
  std::set<std::string> active;
  /// In characters and tokens. It bounds time and depth, which macros can make exponential.
  long budget = 8192;
};

void Macros::define(std::string_view text) {
  const Tokens tokens = splitTokens(text);
  if (tokens.empty())
    return;
  Definition definition;
  auto next = tokens.begin() + 1;
  if (next != tokens.end() && *next == "(") {
    const auto close = std::find(next, tokens.end(), ")");
    definition.parameters.emplace();
    std::copy_if(next, close, std::back_inserter(*definition.parameters), isIdentifier);
    next = close == tokens.end() ? close : close + 1;
  }
  for (; next != tokens.end(); ++next) {
    const bool spaceIsMoot = definition.body.empty() || definition.body.back().starts_with('#') ||
                             (next + 1 != tokens.end() && next[1] == "##");
    if (*next != " " || !spaceIsMoot)
      definition.body.push_back(*next);
  }
  definitions[tokens.front()].push_back(std::move(definition));
}

std::vector<std::string> Macros::expansions(std::string_view text) const {
  const Tokens tokens = splitTokens(text);
  std::vector<std::string> results;
  for (size_t choice = 0;; ++choice) {
    Expander expander(*this, choice);
    results.emplace_back(trim(join(expander.expand(tokens), "")));
    if (!expander.hasMoreChoices)
      return results;
  }
}

void Macros::addNamesBehind(std::set<std::string> &names) const {
  std::vector<std::string> open(names.begin(), names.end());
  while (!open.empty()) {
    const auto found = definitions.find(open.back());
    open.pop_back();
    if (found == definitions.end())
      continue;
    for (const Definition &definition : found->second)
      for (const std::string &token : definition.body)
        if (isIdentifier(token) &&
            !(definition.parameters && std::ranges::count(*definition.parameters, token) != 0) &&
            names.insert(token).second)
          open.push_back(token);
  }
}

} // namespace kloupe::clsource
