#include "front/ptx/places.h"

#include "formats/demangle.h"
#include "model/toolkit.h"
#include "support/files.h"
#include "support/symbol_marks.h"
#include "support/text.h"

#include <filesystem>

namespace kloupe::engine::ptx {
namespace {

using model::isToolkitFile;

Bytes lineOf(const Bytes &text, std::span<const std::string_view> lines, unsigned number) {
  if (number == 0 || number > lines.size())
    return {};
  return text.slice(lines[number - 1].data() - text.text().data(), lines[number - 1].size(),
                    "a line");
}

Frame frameInText(const Unit &unit, uint32_t line, std::string function) {
  return {.function = std::move(function),
          .file = unit.file,
          .line = line,
          .sourceLine = lineOf(unit.detail->text, unit.lines, line)};
}

/// Compilers give line 0 to code that they have merged. It counts to the line before it.
const model::LineRow *rowOf(const model::LineTable &table, uint32_t statement) {
  auto row = std::ranges::upper_bound(table.rows, statement, {}, &model::LineRow::address);
  while (row != table.rows.begin())
    if ((--row)->position.line != 0)
      return &*row;
  return nullptr;
}

/// The source is only there to be shown, so it is no error if it cannot be read.
Bytes sourceAt(const std::string &path) {
  std::error_code error;
  if (isToolkitFile(path) || !std::filesystem::is_regular_file(path, error) ||
      std::filesystem::is_empty(path, error))
    return {};
  try {
    const Bytes file = readFile(path);
    const size_t size = plainText(file.text()).size();
    return file.slice(file.size() - size, size, "the text");
  } catch (const Error &) {
    return {};
  }
}

} // namespace

std::string sourceName(std::string_view symbol) {
  std::string name = withoutAbiTags(formats::demangle(symbol));
  if (name == symbol)
    return name;
  // Keeps what follows the return type and the enclosing function, and comes before the parameters.
  std::string kept;
  int depth = 0;
  for (size_t at = 0; at < name.size(); ++at) {
    const std::string_view rest = std::string_view(name).substr(at);
    if (kept.ends_with("operator") && depth == 0)
      return kept + std::string(rest.substr(0, rest.find('(', 1)));
    depth += int{rest[0] == '<' || rest[0] == '('};
    if (depth == 0 &&
        (rest[0] == ' ' || (at > 0 && name[at - 1] == ')' && rest.starts_with("::")))) {
      if (rest == " const")
        break;
      kept.clear();
      at += rest[0] == ':' ? 1 : 0;
    } else if (depth == 0) {
      kept += rest[0];
    }
    depth -= int{rest[0] == '>' || rest[0] == ')'};
  }
  return kept.empty() ? name : kept;
}

uint32_t Places::add(Frame frame, uint32_t caller) {
  places.push_back({std::move(frame), caller});
  return places.size() - 1;
}

const std::string &Places::nameOf(const std::string &symbol) {
  const auto [known, isNew] = names.try_emplace(symbol);
  if (isNew)
    known->second = sourceName(symbol);
  return known->second;
}

Frame Places::frameInSource(const Unit &unit, model::SourcePosition position,
                            const std::string &function) {
  const std::string &path = unit.module.sourceFiles[position.file].path;
  const auto [known, isNew] = sources.try_emplace(path);
  Source &source = known->second;
  if (isNew) {
    source.text = sourceAt(path);
    source.lines = splitLines(source.text.text());
  }
  return {nameOf(function), path, position.line, position.column,
          lineOf(source.text, source.lines, position.line)};
}

uint32_t Places::ofDeclaration(const Unit &unit, uint32_t line) {
  return add(frameInText(unit, line, {}), 0);
}

uint32_t Places::ofStatement(const Routine &routine, uint32_t statement) {
  const uint32_t codeLine = routine.body.statements[statement].line;
  const model::LineRow *row = rowOf(routine.function.lines, statement);
  if (!row) {
    Frame frame = frameInText(routine.unit, codeLine, nameOf(routine.function.name));
    frame.address = statement;
    return add(std::move(frame), 0);
  }
  const std::vector<model::InlinedCall> &calls = row->inlinedAt;
  const auto functionAt = [&](size_t depth) -> const std::string & {
    return depth < calls.size() ? calls[depth].callee : routine.function.name;
  };
  const auto [caller, isNew] = callers.try_emplace(row, 0);
  for (size_t depth = isNew ? calls.size() : 0; depth > 0; --depth)
    caller->second =
        add(frameInSource(routine.unit, calls[depth - 1].site, functionAt(depth)), caller->second);
  Frame frame = frameInSource(routine.unit, row->position, functionAt(0));
  frame.address = statement;
  frame.codeLine = codeLine;
  return add(std::move(frame), caller->second);
}

void leaveToolkits(std::vector<Place> &places) {
  std::unordered_map<std::string, bool> known;
  for (Place &place : places) {
    const auto [isToolkit, isNew] = known.try_emplace(place.frame.file);
    if (isNew)
      isToolkit->second = isToolkitFile(place.frame.file);
    // Its caller comes earlier, and so has already been moved as far as it can be.
    const Frame &caller = places[place.caller].frame;
    // With -G, the toolkit's own functions have no lines.
    const bool lacksLines =
        place.frame.address && place.frame.codeLine == 0 && caller.codeLine != 0;
    if (!(isToolkit->second || lacksLines) || place.caller == 0 || known[caller.file])
      continue;
    Place outer = places[place.caller];
    outer.frame.address = place.frame.address;
    outer.frame.codeLine = lacksLines ? place.frame.line : place.frame.codeLine;
    place = std::move(outer);
  }
}

} // namespace kloupe::engine::ptx
