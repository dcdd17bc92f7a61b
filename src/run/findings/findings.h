// Findings as text, JSON and SARIF, for every command that runs kernels.
#pragma once

#include "findings/finding.h"
#include "render/json.h"

#include <set>
#include <span>

namespace kloupe::findings {

/// One finding in the manner of a compiler's error, ending in a line feed. Safe for a terminal.
std::string asText(const Finding &finding, bool colour);
/// Where the work-items of a stopped run were, likewise.
std::string asText(std::span<const Position> positions, bool colour);

/// Writes the field "findings" of the open object.
void writeJson(render::Json &json, std::span<const Finding> findings);
/// Writes the field "positions".
void writeJson(render::Json &json, std::span<const Position> positions);

struct SarifRun {
  std::vector<std::string> folders; ///< Where the findings' relative file names start.
  std::string failure;              ///< Why not everything was checked, if that is so.
  std::vector<Position> positions;  ///< Of a launch that was stopped.
};
/// Writes a whole SARIF 2.1.0 log.
void writeSarif(Output &output, std::span<const Finding> findings, const SarifRun &run);
/// The kind's summary, and what to do about it.
std::string helpFor(FindingKind kind);

/// Adds `finding` to the list, or its count to the one there with the same site. True if it is new.
bool merge(std::vector<Finding> &list, Finding finding);

/// Findings that the user has accepted. docs/guides/engine.md gives the format.
class Suppressions {
public:
  /// Adds the rules in `text`. `name` is for errors.
  void parse(std::string_view text, const std::string &name);
  /// Whether a rule matches. That rule then counts as used.
  bool suppresses(const Finding &finding);
  /// "FILE:LINE" of each rule that has matched nothing.
  std::vector<std::string> unused() const;
  /// A file of rules for every finding that suppresses() has been given.
  std::string baseline() const;

private:
  struct Rule {
    std::string place;
    std::string kind;
    std::string kernel;
    std::string function;
    std::string file;
    unsigned line = 0;
    bool used = false;

    bool matches(const Finding &finding) const;
  };
  std::vector<Rule> rules;
  std::set<std::string> seen; ///< As rules.
};

} // namespace kloupe::findings
