#include "cli/compiling/sources.h"

#include "formats/walk.h"
#include "support/error.h"
#include "support/terminal.h"
#include "support/text.h"

#include <unistd.h>

#include <cstdio>

namespace kloupe::cli {
namespace {

/// Colours the lines that carry a severity, and the carets.
std::string coloured(std::string_view text) {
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

void print(const std::string &text) {
  std::fputs((wantsColour(STDERR_FILENO) ? coloured(text) : text).c_str(), stderr);
}

void writeLocation(render::Json &json, const compile::Location &place) {
  if (place.file.empty())
    return;
  json.field("file", place.file);
  json.field("line", place.line);
  json.field("column", place.column);
}

} // namespace

std::vector<model::Part> readParts(std::span<const std::string> paths) {
  std::vector<model::Part> files;
  for (const std::string &path : paths)
    files.push_back(model::Part::of(path, readFile(path)));
  return files;
}

bool isSourceText(const model::Part &file) {
  if (const formats::Format *format = formats::identify(file))
    return format->name == "text" || format->name == "utf-16";
  return file.size == 0 || file.load().text().find('\0') >= file.size - 1;
}

compile::SourceFile sourceOf(const model::Part &file) {
  const Bytes bytes = file.load();
  std::string_view text = withContext(file.name, [&] { return plainText(bytes.text()); });
  // Applications that save their program often save the string's terminator too.
  if (text.ends_with('\0'))
    text.remove_suffix(1);
  if (const size_t at = text.find('\0'); at != text.npos)
    fail("{}: not source text: byte {} is zero", file.name, at);
  return {file.name == "-" ? "stdin" : file.name, std::string(text)};
}

compile::Request makeProgram(std::span<const model::Part> files, std::string_view options) {
  if (files.size() == 1 && files.front().size == 0)
    fail("{}: the file is empty", files.front().name);
  compile::Request program{.options = compile::parseOptions(options)};
  for (const model::Part &file : files)
    program.sources.push_back(sourceOf(file));
  if (const std::optional<std::string> &path = program.options.sourcePath) {
    if (files.size() == 1) {
      // The source goes by the name that -s gives, and still finds the headers beside it.
      std::string &name = program.sources.front().name;
      program.clangArguments = {"-iquote", name.substr(0, name.rfind('/') + 1) + "."};
      name = *path;
    } else {
      program.options.diagnostics.push_back(compile::Diagnostic::plain(
          compile::Severity::Note, "option '-s' has no effect: each source keeps its own name"));
    }
  }
  return program;
}

compile::Request makeCheckedProgram(std::span<const model::Part> files, std::string_view options) {
  compile::Request program = makeProgram(files, options);
  printLog(program.options.diagnostics);
  if (hasErrors(program.options.diagnostics))
    fail("--options is wrong");
  return program;
}

compile::Target selectOneTarget(const std::string &arch) {
  std::vector<compile::Target> targets = compile::selectTargets(arch);
  if (targets.size() != 1)
    fail("'{}' stands for {} targets; name one ('kloupe build' takes several)", arch,
         targets.size());
  return std::move(targets.front());
}

void printLog(std::span<const compile::Diagnostic> diagnostics) { print(logText(diagnostics)); }

void printLog(std::span<const compile::SharedDiagnostic> diagnostics, size_t targetCount) {
  for (const auto &[diagnostic, targets] : diagnostics) {
    const bool isCommon = targets.empty() || targets.size() == targetCount;
    const bool isOneLine = diagnostic.text.find('\n') == diagnostic.text.size() - 1;
    if (isOneLine && (!isCommon || targets.size() == 1))
      print(join(targets, ", ") + ": " + diagnostic.text);
    else if (isCommon)
      print(diagnostic.text);
    else
      print(diagnostic.text + "note: only for " + join(targets, ", ") + '\n');
  }
}

void writeLogJson(render::Json &json, std::span<const compile::SharedDiagnostic> diagnostics) {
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
          for (const compile::Location &place : diagnostic.includedFrom)
            json.object([&] { writeLocation(json, place); });
        });
        json.array("notes", [&] {
          for (const compile::Note &note : diagnostic.notes) {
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

} // namespace kloupe::cli
