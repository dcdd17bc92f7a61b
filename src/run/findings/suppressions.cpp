// One rule a line: a kind of finding, then any of kernel=, function=, file= and line=.
#include "findings/findings.h"

#include "support/error.h"
#include "support/option_text.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <cstring>

namespace kloupe::findings {
namespace {

void checkKind(const std::string &pattern) {
  std::vector<std::string> names;
  for (const FindingKind kind : allFindingKinds())
    names.emplace_back(nameOf(kind));
  if (std::ranges::any_of(names,
                          [&](const std::string &name) { return matchesGlob(pattern, name); }))
    return;
  if (const std::optional<std::string> nearest = nearestSpelling(pattern, names))
    fail("no kind of finding is called '{}'; did you mean '{}'?", pattern, *nearest);
  fail("no kind of finding is called '{}'; the kinds are {}", pattern, join(names, ", "));
}

unsigned parseLine(std::string_view text) {
  unsigned line = 0;
  if (std::from_chars(text.begin(), text.end(), line).ptr != text.end() || line == 0)
    fail("line= takes a line number, not '{}'", text);
  return line;
}

/// A glob that matches `name`, as one word of a rule.
std::string setting(std::string_view key, std::string name) {
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter < ' ' || std::strchr("\"'\\#[]", letter); },
      '?');
  if (name.find(' ') != std::string::npos)
    name = '"' + name + '"';
  return name.empty() ? "" : fmt::format(" {}={}", key, name);
}

/// Folders are left out of an absolute path, so that the rule holds on other machines.
std::string ruleFor(const Finding &finding) {
  const Frame &frame = finding.stack.front();
  return std::string(nameOf(finding.kind)) + setting("kernel", finding.kernel) +
         setting("function", frame.function) +
         setting("file",
                 frame.file.substr(frame.file.starts_with('/') ? frame.file.rfind('/') + 1 : 0)) +
         (frame.line == 0 ? "" : fmt::format(" line={}", frame.line));
}

} // namespace

bool Suppressions::Rule::matches(const Finding &finding) const {
  const auto fits = [](const std::string &pattern, const std::string &name) {
    return pattern.empty() || matchesGlob(pattern, name);
  };
  const auto isHere = [&](const Frame &frame) {
    return fits(function, frame.function) && (line == 0 || line == frame.line) &&
           (fits(file, frame.file) || matchesGlob("*/" + file, frame.file));
  };
  return fits(kind, std::string(nameOf(finding.kind))) && fits(kernel, finding.kernel) &&
         std::ranges::any_of(finding.stack, isHere);
}

void Suppressions::parse(std::string_view text, const std::string &name) {
  const auto parseRule = [](std::string_view line, Rule &rule) {
    const std::optional<std::vector<std::string>> words = splitOptionWords(line);
    if (!words || words->empty())
      fail("a quote is not closed");
    checkKind(rule.kind = words->front());
    for (const std::string &word : std::span(*words).subspan(1)) {
      const size_t equals = word.find('=');
      const std::string key = word.substr(0, equals);
      const std::string value = equals == std::string::npos ? "" : word.substr(equals + 1);
      std::string *target = key == "kernel"     ? &rule.kernel
                            : key == "function" ? &rule.function
                            : key == "file"     ? &rule.file
                                                : nullptr;
      if (key == "line")
        rule.line = parseLine(value);
      else if (target && !value.empty())
        *target = value;
      else
        fail("expected kernel=, function=, file= or line= with a value, not '{}'", word);
    }
  };

  unsigned number = 0;
  for (const std::string_view whole :
       splitLines(withContext(name, [&] { return plainText(text); }))) {
    Rule rule{fmt::format("{}:{}", name, ++number)};
    const std::string_view line =
        trim(whole.substr(0, std::min(whole.find(" #"), whole.find("\t#"))));
    if (line.empty() || line.starts_with('#'))
      continue;
    withContext(rule.place, [&] { parseRule(line, rule); });
    rules.push_back(std::move(rule));
  }
}

bool Suppressions::suppresses(const Finding &finding) {
  seen.insert(ruleFor(finding));
  bool any = false;
  for (Rule &rule : rules)
    if (rule.matches(finding))
      any = rule.used = true;
  return any;
}

std::vector<std::string> Suppressions::unused() const {
  std::vector<std::string> places;
  for (const Rule &rule : rules)
    if (!rule.used)
      places.push_back(rule.place);
  return places;
}

std::string Suppressions::baseline() const {
  std::string text =
      "# Known findings. Give this file to --suppressions, and only new ones are shown.\n";
  for (const std::string &rule : seen)
    text += rule + "\n";
  return text;
}

} // namespace kloupe::findings
