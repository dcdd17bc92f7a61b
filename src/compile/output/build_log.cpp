#include "compile/output/build_log.h"

#include "support/terminal.h"
#include "support/text.h"

namespace kloupe::compile {
namespace {

void writeLocation(render::Json &json, const Location &place) {
  if (place.file.empty())
    return;
  json.field("file", place.file);
  json.field("line", place.line);
  json.field("column", place.column);
}

} // namespace

std::string logText(std::span<const SharedDiagnostic> diagnostics, size_t targetCount) {
  std::string text;
  for (const auto &[diagnostic, targets] : diagnostics) {
    const bool isCommon = targets.empty() || targets.size() == targetCount;
    const bool isOneLine = diagnostic.text.find('\n') == diagnostic.text.size() - 1;
    if (isOneLine && (!isCommon || targets.size() == 1))
      text += join(targets, ", ") + ": " + diagnostic.text;
    else if (isCommon)
      text += diagnostic.text;
    else
      text += diagnostic.text + "note: only for " + join(targets, ", ") + '\n';
  }
  return text;
}

std::string colouredLog(std::string_view text) {
  constexpr std::pair<std::string_view, Style> words[] = {
      {"error: ", Style::Red}, {"warning: ", Style::Magenta}, {"note: ", Style::Cyan}};
  std::string result;
  for (std::string_view line : splitLines(text)) {
    if (line.starts_with(' ') && line.find_first_not_of(" |~^") == line.npos) {
      result += styled(line, Style::Green, true) + '\n';
      continue;
    }
    for (const auto &[word, style] : words) {
      if (const size_t at = line.find(word); at != line.npos && !line.starts_with(' ')) {
        result += styled(line.substr(0, at), Style::Bold, true) + styled(word, style, true);
        line.remove_prefix(at + word.size());
        break;
      }
    }
    result.append(line).push_back('\n');
  }
  return result;
}

void writeLogJson(render::Json &json, std::span<const SharedDiagnostic> diagnostics) {
  json.array("diagnostics", [&] {
    for (const auto &[diagnostic, targets] : diagnostics) {
      json.object([&] {
        json.field("severity", severityName(diagnostic.severity));
        writeLocation(json, diagnostic.location);
        json.field("message", diagnostic.message);
        if (!diagnostic.flag.empty())
          json.field("flag", diagnostic.flag);
        json.list("targets", targets);
        json.array("included_from", [&] {
          for (const Location &place : diagnostic.includedFrom)
            json.object([&] { writeLocation(json, place); });
        });
        json.array("notes", [&] {
          for (const Note &note : diagnostic.notes) {
            json.object([&] {
              writeLocation(json, note.location);
              json.field("message", note.message);
            });
          }
        });
        json.field("text", diagnostic.text);
      });
    }
  });
}

} // namespace kloupe::compile
