#include "formats/nvidia/ptx_lines.h"

#include "formats/line_builder.h"
#include "formats/reading.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>

namespace kloupe::formats::nvidia {
namespace {

bool isOctal(std::string_view digits) {
  return digits.size() == 3 && digits.find_first_not_of("01234567") == std::string_view::npos;
}

/// Compilers escape quotes, backslashes and bytes past ASCII; a Windows path may be left as it is.
std::string unquoted(std::string_view token) {
  token.remove_prefix(1);
  if (token.ends_with('"'))
    token.remove_suffix(1);
  std::string text;
  for (size_t at = 0; at < token.size(); ++at) {
    std::string_view next = token.substr(at + 1, 3);
    if (token[at] == '\\' && (next.starts_with('\\') || next.starts_with('"'))) {
      text += token[++at];
    } else if (token[at] == '\\' && isOctal(next)) {
      text += static_cast<char>(std::stoi(std::string(next), nullptr, 8));
      at += 3;
    } else {
      text += token[at];
    }
  }
  return text;
}

/// Stands for a number where files in different folders have one name.
constexpr uint64_t severalFiles = UINT64_MAX;

std::string_view lastPartOf(std::string_view path) {
  return path.substr(path.find_last_of("/\\") + 1);
}

} // namespace

void PtxLines::parseFile(PtxLexer &lexer) {
  uint32_t line = lexer.peek().line;
  std::optional<uint64_t> number = lexer.acceptInteger();
  if (lexer.peek().kind != Token::String)
    return warnings.at(line, ".file needs a number and a quoted path");
  std::string path = unquoted(lexer.take().text);
  if (lexer.peek().kind == Token::String) {
    warnings.at(line, "ptxas rejects .file with a separate folder; give Clang "
                      "-fno-dwarf-directory-asm");
    std::string name = unquoted(lexer.take().text);
    path = name.starts_with('/') || path.empty() ? name : path + "/" + name;
  }
  while (lexer.accept(',')) // time and size
    lexer.acceptInteger();
  if (!number)
    return;
  if (auto [entry, isNew] = filesByName.emplace(lastPartOf(path), *number);
      !isNew && entry->second != severalFiles && files[entry->second] != path)
    entry->second = severalFiles;
  files[*number] = path;
}

void PtxLines::parseSection(PtxLexer &lexer) {
  uint32_t line = lexer.peek().line;
  bool wanted = lexer.take().text == ".debug_str";
  if (!lexer.accept('{'))
    return warnings.at(line, ".section needs its data in braces");
  while (!lexer.accept('}')) {
    if (lexer.atEnd())
      return warnings.at(line, "the section is not closed");
    if (!wanted) {
      lexer.take();
    } else if (std::optional<uint64_t> byte = lexer.acceptInteger()) {
      strings += static_cast<char>(*byte);
    } else if (Token token = lexer.take(); lexer.accept(':')) {
      stringLabels[token.text] = strings.size();
    }
  }
}

PtxLines::Position PtxLines::parsePosition(PtxLexer &lexer) {
  uint32_t textLine = lexer.peek().line;
  std::optional<uint64_t> file = lexer.acceptInteger();
  std::optional<uint64_t> line = lexer.acceptInteger();
  std::optional<uint64_t> column = lexer.acceptInteger();
  if (!column)
    warnings.at(textLine, ".loc needs a file, a line and a column");
  return {file.value_or(0), line.value_or(0), column.value_or(0)};
}

void PtxLines::parseLocation(PtxLexer &lexer, size_t function, uint32_t statement) {
  Location location{function, statement, parsePosition(lexer)};
  while (lexer.accept(',')) {
    if (lexer.accept("function_name")) {
      location.calleeLabel = lexer.take().text;
      if (lexer.accept('+'))
        location.calleeOffset = lexer.acceptInteger().value_or(0);
    } else if (lexer.accept("inlined_at")) {
      location.site = parsePosition(lexer);
    }
  }
  const std::string_view gap(lexer.takenEnd(), lexer.peek().text.data());
  location.remark = gap.substr(0, gap.find('\n'));
  locations.push_back(location);
}

/// Triton states no inlined_at, but LLVM adds a comment: `// a.py:3:1 @[ b.py:9:4 @[ c.py:2:7 ] ]`.
/// This gives those calls, the outermost first.
std::vector<PtxLines::Position> PtxLines::callsIn(std::string_view remark) const {
  constexpr llvm::StringRef opener = " @[ ";
  std::vector<Position> calls;
  for (llvm::StringRef rest = llvm::StringRef(remark).split(opener).second; !rest.empty();
       rest = rest.split(opener).second) {
    Position call;
    auto [name, number] = rest.split(opener).first.rtrim(" ]\r").rsplit(':');
    if (number.getAsInteger(10, call.line))
      return {};
    if (uint64_t line = 0; !name.rsplit(':').second.getAsInteger(10, line)) {
      call.column = std::exchange(call.line, line);
      name = name.rsplit(':').first;
    }
    const auto file = filesByName.find(lastPartOf(name));
    if (file == filesByName.end() || file->second == severalFiles)
      return {};
    call.file = file->second;
    calls.push_back(call);
  }
  std::ranges::reverse(calls);
  return calls;
}

std::string_view PtxLines::calleeName(const Location &location) const {
  constexpr size_t longest = 64 << 10;
  auto label = stringLabels.find(location.calleeLabel);
  if (label == stringLabels.end() || location.calleeOffset >= strings.size() - label->second)
    return {};
  return beforeNul(
      std::string_view(strings).substr(label->second + location.calleeOffset, longest));
}

void PtxLines::apply(model::Module &module) const {
  std::map<uint64_t, uint32_t> indices;
  auto convert = [&](const Position &position) {
    auto [entry, isNew] = indices.emplace(position.file, module.sourceFiles.size());
    if (isNew) {
      auto file = files.find(position.file);
      module.sourceFiles.push_back(
          {file != files.end() ? file->second : fmt::format("(file {})", position.file), {}});
    }
    return model::SourcePosition{entry->second, static_cast<uint32_t>(position.line),
                                 static_cast<uint32_t>(position.column)};
  };

  // inlined_at repeats the position of an earlier .loc, which may itself have been inlined.
  std::map<Position, LineBuilder::Chain> latestCalls;
  LineBuilder builder(module);
  size_t function = 0;
  for (const Location &location : locations) {
    if (location.function >= module.functions.size())
      continue;
    if (std::exchange(function, location.function) != location.function)
      latestCalls.clear();
    LineBuilder::Row row{location.statement, convert(location.position)};
    if (location.site)
      row.inlinedAt =
          builder.nest(calleeName(location), convert(*location.site), latestCalls[*location.site]);
    else
      for (const Position &call : callsIn(location.remark))
        row.inlinedAt = builder.nest("(inlined)", convert(call), row.inlinedAt);
    latestCalls[location.position] = row.inlinedAt;
    builder.add(function, row);
  }
  builder.finish();
}

} // namespace kloupe::formats::nvidia
