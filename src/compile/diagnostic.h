// What the compiler has to say, as data. Each diagnostic also carries the text that a person reads.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kloupe::compile {

enum class Severity : uint8_t { Note, Warning, Error };

/// The errors that a build can get past by compiling in another way.
enum class Cause : uint8_t { Other, Redefinition, AsmEscape };

struct Location {
  std::string file; ///< Empty where no place in a source applies.
  unsigned line = 0;
  unsigned column = 0;

  bool operator==(const Location &) const = default;
};

/// Explains the diagnostic that it belongs to.
struct Note {
  Location location;
  std::string message;

  bool operator==(const Note &) const = default;
};

struct Diagnostic {
  Severity severity = Severity::Error;
  Location location;
  std::string message;
  Cause cause = Cause::Other;
  std::string flag;                   ///< The -W option that controls a warning.
  std::vector<Location> includedFrom; ///< The #include lines that lead here, innermost first.
  std::vector<Note> notes;
  /// All of the above with source lines and carets. Ends in a newline and is safe to print.
  std::string text;

  /// A diagnostic with no source line to show.
  static Diagnostic plain(Severity severity, std::string message, Location location = {});
  void addNote(std::string note);

  bool operator==(const Diagnostic &) const = default;
};

std::string_view severityName(Severity severity);
bool hasErrors(std::span<const Diagnostic> diagnostics);
bool hasCause(std::span<const Diagnostic> diagnostics, Cause cause);
/// The texts of all `diagnostics` in a row: a build log.
std::string logText(std::span<const Diagnostic> diagnostics);

} // namespace kloupe::compile
