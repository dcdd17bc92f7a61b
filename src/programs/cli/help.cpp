#include "cli/help.h"

#include "cli/program.h"
#include "support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace kloupe::cli {
namespace {

/// `text`, which starts at `column`, in lines that fit a terminal of 80 columns.
std::string wrapped(std::string_view text, size_t column) {
  const size_t room = 80 - column;
  std::string result;
  for (size_t end = 0; text.size() > room && (end = text.rfind(' ', room)) != text.npos;) {
    result.append(text.substr(0, end)).append("\n").append(column, ' ');
    text.remove_prefix(end + 1);
  }
  return result.append(text);
}

} // namespace

std::string_view groupTitle(Group group) {
  constexpr std::array titles{"Read compiled code", "Build and change code", "Run, check and debug",
                              "The host program", "Set-up"};
  return titles[static_cast<size_t>(group)];
}

std::string argumentHeading(const ArgumentSpec &spec) {
  if (spec.isPositional()) {
    bool many = std::holds_alternative<std::vector<std::string> *>(spec.target);
    return spec.names + (many ? "..." : "");
  }
  std::string heading;
  for (std::string_view name : split(spec.names, ','))
    heading.append(heading.empty() ? "" : ", ").append(name);
  std::string value = spec.choices.empty() ? spec.valueName : join(spec.choices, "|");
  return value.empty() ? heading : heading + " " + value;
}

std::string usageLine(const CommandInfo &command, const Arguments &arguments) {
  std::string line = fmt::format("{} {} [OPTIONS]", identity().name, command.name);
  std::string_view afterDashes = " -- APP ARG...";
  for (const ArgumentSpec &spec : arguments.specs) {
    if (spec.isPositional()) {
      afterDashes = spec.isRequired ? " [-- ARG...]" : " [-- APP ARG...]";
      line += spec.isRequired ? " " + argumentHeading(spec) : " [" + argumentHeading(spec) + "]";
    } else if (spec.isRequired) {
      line += fmt::format(" {} {}", split(spec.names, ',').front(), spec.valueName);
    }
  }
  if (arguments.application)
    line += afterDashes;
  return line;
}

std::string programHelp() {
  const Identity &program = identity();
  std::string text =
      fmt::format("{0}: {1}\n\nUsage: {0} COMMAND [OPTIONS]\n", program.name, program.tagline);
  if (std::ranges::count(allCommands(), "info", &CommandInfo::name) != 0)
    text += "       kloupe FILE          the same as 'kloupe info FILE'\n";
  std::optional<Group> group;
  for (const CommandInfo &command : allCommands()) {
    if (std::exchange(group, command.group) != command.group)
      text += fmt::format("\n{}:\n", groupTitle(command.group));
    text += fmt::format("  {:<11} {}\n", command.name, command.summary);
  }
  return text + "\n'COMMAND --help' gives the options and an example; '--version' the versions.\n"
                "Exit status: 0 nothing wrong, 1 something was found, 2 wrong usage or input.\n";
}

std::string commandHelp(const CommandInfo &command, const Arguments &arguments) {
  constexpr size_t column = 24;
  std::string text =
      fmt::format("{}.\n\nUsage: {}\n\n", command.summary, usageLine(command, arguments));
  for (const ArgumentSpec &spec : arguments.specs) {
    std::string heading = argumentHeading(spec);
    if (heading.size() >= column)
      text += fmt::format("  {}\n", std::exchange(heading, ""));
    text += fmt::format("  {:<{}}{}\n", heading, column, wrapped(spec.help, column + 2));
  }
  return text + fmt::format("\nExample:\n  {}\n", command.example);
}

} // namespace kloupe::cli
