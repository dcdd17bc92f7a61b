// The only file that includes CLI11, which takes many seconds to compile.
#include "cli/parse.h"

#include "cli/program.h"
#include "support/error.h"
#include "support/text.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>
#include <charconv>

namespace kloupe::cli {
namespace {

/// CLI11 has no long options with one dash, such as gdb's -ex; they get a second one.
std::string respellLongOptions(const std::string &names, std::vector<std::string> &words) {
  std::vector<std::string> result;
  for (std::string_view view : split(names, ',')) {
    std::string name(view);
    if (name.size() > 2 && name[0] == '-' && name[1] != '-') {
      std::ranges::replace(words, name, "-" + name);
      name.insert(0, "-");
    }
    result.push_back(name);
  }
  return join(result, ",");
}

/// CLI11 would take the word after `--options=` for its value.
void separateEmptyValues(const ArgumentSpec &spec, std::vector<std::string> &words) {
  if (spec.isPositional() || std::holds_alternative<bool *>(spec.target))
    return;
  for (std::string_view name : split(spec.names, ','))
    for (auto word = words.begin(); word != words.end(); ++word)
      if (*word == std::string(name) + '=') {
        word->pop_back();
        word = words.emplace(word + 1);
      }
}

/// "--output" for "-o,--output".
std::string_view fullName(const ArgumentSpec &spec) { return split(spec.names, ',').back(); }

/// CLI11 would read 010 as eight, and a number that is too large as the largest.
template <typename Number> Number parseNumber(const std::string &word) {
  std::string_view digits = trim(word);
  if (digits.starts_with('-'))
    fail("it cannot be negative");
  digits.remove_prefix(digits.starts_with('+'));
  Number number = 0;
  std::from_chars_result result;
  if constexpr (std::is_floating_point_v<Number>)
    result = std::from_chars(digits.begin(), digits.end(), number);
  else if (digits.starts_with("0x") || digits.starts_with("0X"))
    result = std::from_chars(digits.begin() + 2, digits.end(), number, 16);
  else
    result = std::from_chars(digits.begin(), digits.end(), number);
  if (result.ec == std::errc::result_out_of_range)
    fail("{} is out of range", word);
  if (result.ec != std::errc() || result.ptr != digits.end())
    fail("'{}' is not a {}", word, std::is_floating_point_v<Number> ? "number" : "whole number");
  return number;
}

void store(const ArgumentSpec &spec, const std::vector<std::string> &values) {
  for (const std::string &value : values)
    if (!spec.choices.empty() && std::ranges::count(spec.choices, value) == 0)
      fail("'{}' is not one of {}", value, join(spec.choices, ", "));
  std::visit(
      [&]<typename T>(T *target) {
        if constexpr (std::is_same_v<T, std::vector<std::string>>)
          *target = values;
        else if (values.size() > 1)
          fail("it is given more than once");
        else if constexpr (std::is_same_v<T, std::string>)
          *target = values[0];
        else if constexpr (!std::is_same_v<T, bool>)
          *target = parseNumber<typename T::value_type>(values[0]);
      },
      spec.target);
}

void addOption(CLI::App &app, const ArgumentSpec &spec, const std::string &names) {
  if (bool *const *flag = std::get_if<bool *>(&spec.target)) {
    app.add_flag(names, **flag);
    return;
  }
  CLI::Option *option = app.add_option(names, [&spec](const CLI::results_t &values) {
    withContext(fullName(spec), [&] { store(spec, values); });
    return true;
  });
  option->required(spec.isRequired)->take_all();
  if (spec.isPositional() && std::holds_alternative<std::vector<std::string> *>(spec.target))
    option->expected(1, -1)->allow_extra_args();
}

[[noreturn]] void failOnExtra(const std::string &word, const Arguments &arguments) {
  if (!word.starts_with('-'))
    fail("unexpected argument '{}'{}", word,
         arguments.application ? "; put -- before the application" : "");
  std::vector<std::string> known;
  for (const ArgumentSpec &spec : arguments.specs)
    for (std::string_view name : split(spec.names, ','))
      known.emplace_back(name);
  if (auto nearest = nearestSpelling(word.substr(0, word.find('=')), known))
    fail("unknown option '{}'; did you mean '{}'?", word, *nearest);
  fail("unknown option '{}'", word);
}

} // namespace

bool parseArguments(const std::string &command, Arguments &arguments,
                    std::vector<std::string> words) {
  if (auto dashes = std::ranges::find(words, "--");
      arguments.application && dashes != words.end()) {
    arguments.application->assign(dashes + 1, words.end());
    words.erase(dashes, words.end());
  }
  // Any word can be a value, so only the last option can lack one.
  const std::string last = words.empty() ? "" : words.back();
  CLI::App app;
  app.allow_extras();
  for (const ArgumentSpec &spec : arguments.specs) {
    separateEmptyValues(spec, words);
    addOption(app, spec, respellLongOptions(spec.names, words));
  }
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp &) {
    return false;
  } catch (const CLI::ArgumentMismatch &) {
    fail("{} needs a value; see '{} {} --help'", last, identity().name, command);
  } catch (const CLI::ParseError &error) {
    fail("{}; see '{} {} --help'", error.what(), identity().name, command);
  }
  for (const std::string &extra : app.remaining())
    if (extra != "--")
      failOnExtra(extra, arguments);
  return true;
}

} // namespace kloupe::cli
