// The only file that includes CLI11, which takes many seconds to compile.
#include "cli/parse.h"

#include "cli/program.h"
#include "support/error.h"
#include "support/text.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <algorithm>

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

void addOption(CLI::App &app, const ArgumentSpec &spec, const std::string &names) {
  CLI::Option *option = std::visit(
      [&]<typename T>(T *target) {
        if constexpr (std::is_same_v<T, bool>)
          return app.add_flag(names, *target);
        else if constexpr (std::is_same_v<T, std::string>)
          return app.add_option(names, *target);
        else if constexpr (std::is_same_v<T, std::vector<std::string>>)
          return app.add_option_function<T>(names, [target](const T &values) { *target = values; })
              ->allow_extra_args(spec.isPositional());
        else
          return app.add_option(names, *target)->check([](const std::string &value) {
            return std::string(value.starts_with('-') ? "it cannot be negative" : "");
          });
      },
      spec.target);
  option->required(spec.isRequired);
  if (!spec.choices.empty())
    option->check([&spec](const std::string &value) {
      if (std::ranges::count(spec.choices, value) != 0)
        return std::string();
      return fmt::format("'{}' is not one of {}", value, join(spec.choices, ", "));
    });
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
  CLI::App app;
  app.allow_extras();
  for (const ArgumentSpec &spec : arguments.specs)
    addOption(app, spec, respellLongOptions(spec.names, words));
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp &) {
    return false;
  } catch (const CLI::ParseError &error) {
    fail("{}; see '{} {} --help'", error.what(), identity().name, command);
  }
  for (const std::string &extra : app.remaining())
    if (extra != "--")
      failOnExtra(extra, arguments);
  return true;
}

} // namespace kloupe::cli
