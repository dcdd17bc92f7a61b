#include "render/listing_source.h"

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

#include <llvm/Support/FileSystem.h>

namespace kloupe::render {

SourceLines::File SourceLines::load(const model::SourceFile &source) const {
  File file;
  try {
    // The path comes from the binary, and must not make us read a device or wait on a pipe.
    if (!source.text && (source.path == "-" || !llvm::sys::fs::is_regular_file(source.path)))
      fail("there is no such file");
    file.contents = source.text ? Bytes::own(*source.text) : readFile(source.path);
    file.lines = splitLines(plainText(file.contents.text()));
  } catch (const Error &error) {
    diagnostics.note("only line numbers are shown for {}: {}", source.path, error.what());
  }
  return file;
}

std::string_view SourceLines::path(const model::SourcePosition &position) const {
  if (position.file >= module.sourceFiles.size())
    return "?";
  return module.sourceFiles[position.file].path;
}

std::string_view SourceLines::text(const model::SourcePosition &position) {
  if (position.file >= module.sourceFiles.size())
    return {};
  auto [entry, isNew] = files.try_emplace(position.file);
  if (isNew)
    entry->second = load(module.sourceFiles[position.file]);
  const std::vector<std::string_view> &lines = entry->second.lines;
  return position.line - 1 < lines.size() ? trim(lines[position.line - 1]) : std::string_view();
}

std::string SourceLines::place(const model::SourcePosition &position) const {
  std::string_view whole = path(position);
  return fmt::format("{}:{}", whole.substr(whole.find_last_of("/\\") + 1), position.line);
}

std::string SourceLines::describe(const model::LineRow &row) {
  std::string description = place(row.position);
  for (const model::InlinedCall &call : row.inlinedAt)
    description += fmt::format(" ({}, inlined at {})", call.callee, place(call.site));
  std::string_view line = text(row.position);
  return line.empty() ? description : fmt::format("{}: {}", description, line);
}

} // namespace kloupe::render
