#include "compile/diagnostic.h"

#include "support/terminal.h"

#include <algorithm>

namespace kloupe::compile {

Diagnostic Diagnostic::plain(Severity severity, std::string message, Location location) {
  Diagnostic result;
  if (!location.file.empty()) {
    result.text = printable(location.file);
    for (const unsigned number : {location.line, location.column}) {
      if (number != 0)
        result.text += ':' + std::to_string(number);
    }
    result.text += ": ";
  }
  result.text += std::string(severityName(severity)) + ": " + printable(message) + '\n';
  result.severity = severity;
  result.location = std::move(location);
  result.message = std::move(message);
  return result;
}

void Diagnostic::addNote(std::string note) {
  text += "note: " + printable(note) + '\n';
  notes.push_back({.location = {}, .message = std::move(note)});
}

std::string_view severityName(Severity severity) {
  switch (severity) {
  case Severity::Note:
    return "note";
  case Severity::Warning:
    return "warning";
  case Severity::Error:
    break;
  }
  return "error";
}

bool hasErrors(std::span<const Diagnostic> diagnostics) {
  return std::ranges::any_of(
      diagnostics, [](const Diagnostic &each) { return each.severity == Severity::Error; });
}

bool hasCause(std::span<const Diagnostic> diagnostics, Cause cause) {
  return std::ranges::find(diagnostics, cause, &Diagnostic::cause) != diagnostics.end();
}

std::string logText(std::span<const Diagnostic> diagnostics) {
  std::string log;
  for (const Diagnostic &diagnostic : diagnostics)
    log += diagnostic.text;
  return log;
}

} // namespace kloupe::compile
