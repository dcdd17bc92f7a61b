#include "cli/messages.h"

#include "cli/program.h"
#include "support/terminal.h"

#include <atomic>
#include <cstdio>

namespace kloupe::cli {
namespace {

std::atomic<bool> damaged;

void print(std::string_view label, Style style, std::string_view message) {
  std::string line = fmt::format("{}: {} {}\n", identity().name,
                                 styled(label, style, wantsColour(2)), printableLines(message));
  std::fputs(line.c_str(), stderr);
}

void report(Severity severity, const std::string &message) {
  switch (severity) {
  case Severity::Note:
    return print("note:", Style::Cyan, message);
  case Severity::Warning:
    return print("warning:", Style::Yellow, message);
  case Severity::Damage:
    damaged = true;
    return printError(message);
  }
}

} // namespace

const Diagnostics &messages() {
  static const Diagnostics diagnostics(report);
  return diagnostics;
}

void printError(std::string_view message) { print("error:", Style::Red, message); }

bool sawDamage() { return damaged; }

} // namespace kloupe::cli
