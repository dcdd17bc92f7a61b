#include "render/source_texts.h"

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

#include <llvm/Support/FileSystem.h>

namespace kloupe::render {
namespace {

/// The path comes from the input, so it may name a device, a pipe, or a file of /proc, which has
/// no size.
bool isOrdinaryFile(const std::string &path) {
  llvm::sys::fs::file_status status;
  return path != "-" && !llvm::sys::fs::status(path, status) && is_regular_file(status) &&
         status.getSize() > 0;
}

std::vector<std::string_view> linesOf(std::string_view contents) {
  constexpr uint64_t largestSource = uint64_t{16} << 20;
  if (contents.size() > largestSource)
    fail("it has more than {} MiB", largestSource >> 20);
  std::string_view text = plainText(contents);
  if (size_t at = text.find('\0'); at != std::string_view::npos)
    fail("it is no text: it has a NUL byte at offset {}", at);
  return splitLines(text);
}

} // namespace

std::string baseName(const std::string &path) { return path.substr(path.find_last_of("/\\") + 1); }

const SourceTexts::Text &SourceTexts::load(uint32_t file) {
  auto [entry, added] = texts.try_emplace(file);
  Text &text = entry->second;
  if (!added || file >= module.sourceFiles.size())
    return text;
  const model::SourceFile &source = module.sourceFiles[file];
  std::vector<std::string> candidates{source.path};
  for (const std::string &folder : folders)
    candidates.push_back(folder + "/" + baseName(source.path));

  std::string refusal;
  for (const std::string &path : candidates) {
    try {
      if (source.text)
        return text = {.lines = withContext(source.path, [&] { return linesOf(*source.text); })};
      if (!isOrdinaryFile(path))
        continue;
      Bytes bytes = readFile(path);
      return text = {bytes, path, withContext(path, [&] { return linesOf(bytes.text()); })};
    } catch (const Error &error) {
      if (refusal.empty())
        refusal = error.what();
    }
  }
  if (!refusal.empty())
    diagnostics.warn("a source file is not shown: {}", refusal);
  return text;
}

std::string_view SourceTexts::line(const model::SourcePosition &position) {
  std::span<const std::string_view> all = lines(position.file);
  return position.line > 0 && position.line <= all.size() ? all[position.line - 1] : "";
}

std::string SourceTexts::fileName(uint32_t file) const {
  return file < module.sourceFiles.size() ? baseName(module.sourceFiles[file].path) : "?";
}

std::string SourceTexts::location(const model::SourcePosition &position) const {
  return fmt::format("{}:{}", fileName(position.file), position.line);
}

} // namespace kloupe::render
