#include "debug/expression/macros.h"

#include "debug/expression/tokens.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::debug {
namespace {

constexpr unsigned deepestExpansion = 100;
/// In all, since a macro that expands to nothing can still take any time.
constexpr size_t mostTokensHandled = 100'000;

struct Word {
  std::string_view text;
  bool isFinal = false; ///< A macro's name, met inside that macro.
};
using Words = std::vector<Word>;

Words wordsOf(std::string_view text) {
  Words words;
  for (const Token &token : tokenize(text))
    if (token.kind != Token::Kind::End)
      words.push_back({token.text});
  return words;
}

/// Takes "(a, b)" off `rest`.
std::vector<Words> takeArguments(std::string_view name, std::span<const Word> &rest) {
  std::vector<Words> arguments(1);
  int depth = 1;
  for (size_t at = 1; at < rest.size(); ++at) {
    depth += (rest[at].text == "(") - (rest[at].text == ")");
    if (depth == 0) {
      rest = rest.subspan(at + 1);
      return arguments;
    }
    if (depth == 1 && rest[at].text == ",")
      arguments.emplace_back();
    else
      arguments.back().push_back(rest[at]);
  }
  fail("expected ')' after the arguments of the macro {}", name);
}

class Expander {
public:
  explicit Expander(Context &names) : context(names) {}

  Words expand(std::span<const Word> rest, unsigned depth) {
    if (depth > deepestExpansion)
      fail("the expression's macros are nested more than {} deep", deepestExpansion);
    Words result;
    while (!rest.empty()) {
      Word word = rest.front();
      rest = rest.subspan(1);
      word.isFinal |= std::ranges::count(active, word.text) != 0;
      const Macro *macro = word.isFinal ? nullptr : macroAt(word.text, rest);
      if (!macro) {
        append(result, {&word, 1});
        continue;
      }
      Words body = substitute(word.text, *macro, rest, depth);
      active.push_back(word.text);
      append(result, expand(body, depth + 1));
      active.pop_back();
      changed = true;
    }
    return result;
  }

  bool changed = false;

private:
  const Macro *macroAt(std::string_view name, std::span<const Word> rest) {
    const Macro *macro = context.macros().find(name);
    if (macro && macro->takesArguments)
      return !rest.empty() && rest.front().text == "(" ? macro : nullptr;
    return macro && !context.lookUp(std::string(name)) ? macro : nullptr;
  }

  /// The macro's body, with the arguments that it takes off `rest`.
  Words substitute(std::string_view name, const Macro &macro, std::span<const Word> &rest,
                   unsigned depth) {
    if (macro.isAmbiguous)
      fail("the program defines the macro {} in more than one way", name);
    if (!macro.parameters.empty() && macro.parameters.back().ends_with("..."))
      fail("the debugger cannot expand the macro {}, which has '...'", name);
    std::vector<Words> arguments;
    if (macro.takesArguments) {
      arguments = takeArguments(name, rest);
      if (macro.parameters.empty() && arguments.front().empty())
        arguments.erase(arguments.begin());
      if (arguments.size() != macro.parameters.size())
        fail("the macro {} takes {}", name, counted(macro.parameters.size(), "argument"));
    }
    for (Words &argument : arguments)
      argument = expand(argument, depth + 1);
    Words result;
    for (const Word &word : wordsOf(macro.body)) {
      if (word.text == "#")
        fail("the debugger cannot expand the macro {}, which has # or ##", name);
      size_t index = std::ranges::find(macro.parameters, word.text) - macro.parameters.begin();
      append(result, index < arguments.size() ? std::span<const Word>(arguments[index])
                                              : std::span(&word, 1));
    }
    return result;
  }

  void append(Words &to, std::span<const Word> words) {
    handled += words.size() + 1;
    if (handled > mostTokensHandled)
      fail("expanding the expression's macros takes more than {} tokens", mostTokensHandled);
    to.insert(to.end(), words.begin(), words.end());
  }

  Context &context;
  std::vector<std::string_view> active;
  size_t handled = 0;
};

} // namespace

void Macros::define(std::string_view head, std::string_view body, bool isCompilers) {
  size_t open = head.find('(');
  Macro macro{open != head.npos, {}, std::string(body), isCompilers};
  if (macro.takesArguments && !head.ends_with("()"))
    for (std::string_view parameter : split(head.substr(open + 1, head.size() - open - 2), ','))
      macro.parameters.emplace_back(parameter);
  Macro &known = byName.try_emplace(std::string(head.substr(0, open)), macro).first->second;
  if (known.isCompilers)
    known = std::move(macro);
  else if (!isCompilers)
    known.isAmbiguous |= std::tie(known.takesArguments, known.parameters, known.body) !=
                         std::tie(macro.takesArguments, macro.parameters, macro.body);
}

const Macro *Macros::find(std::string_view name) const {
  auto found = byName.find(name);
  return found == byName.end() ? nullptr : &found->second;
}

std::string expandMacros(std::string_view text, Context &context) {
  Expander expander(context);
  Words words = expander.expand(wordsOf(text), 0);
  if (!expander.changed)
    return std::string(text);
  std::string result;
  for (const Word &word : words)
    result.append(result.empty() ? "" : " ").append(word.text);
  return result;
}

} // namespace kloupe::debug
