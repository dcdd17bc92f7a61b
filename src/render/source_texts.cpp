#include "render/source_texts.h"

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

#include <llvm/Support/FileSystem.h>

namespace kloupe::render {
namespace {

/// The path comes from the input, so it may name a device, a pipe or something huge.
bool mayBeSource(const std::string &path) {
  constexpr uint64_t largestSource = uint64_t{16} << 20;
  llvm::sys::fs::file_status status;
  return path != "-" && !llvm::sys::fs::status(path, status) && is_regular_file(status) &&
         status.getSize() > 0 && status.getSize() <= largestSource;
}

} // namespace

const SourceTexts::Text &SourceTexts::load(uint32_t file) {
  auto [entry, added] = texts.try_emplace(file);
  Text &text = entry->second;
  if (!added || file >= module.sourceFiles.size())
    return text;
  const model::SourceFile &source = module.sourceFiles[file];
  if (source.text) {
    text.lines = splitLines(*source.text);
    return text;
  }
  std::vector<std::string> candidates{source.path};
  for (const std::string &folder : folders)
    candidates.push_back(folder + "/" + fileName(file));
  for (const std::string &path : candidates) {
    if (!mayBeSource(path))
      continue;
    try {
      Bytes bytes = readFile(path);
      if (bytes.text().find('\0') == std::string_view::npos)
        return text = {bytes, path, splitLines(plainText(bytes.text()))};
    } catch (const Error &) {
      // Unreadable is as good as missing: the position is then shown without its text.
    }
  }
  return text;
}

std::string_view SourceTexts::line(const model::SourcePosition &position) {
  std::span<const std::string_view> all = lines(position.file);
  return position.line > 0 && position.line <= all.size() ? all[position.line - 1] : "";
}

std::string SourceTexts::fileName(uint32_t file) const {
  if (file >= module.sourceFiles.size())
    return "?";
  const std::string &path = module.sourceFiles[file].path;
  return path.substr(path.find_last_of("/\\") + 1);
}

std::string SourceTexts::location(const model::SourcePosition &position) const {
  return fmt::format("{}:{}", fileName(position.file), position.line);
}

} // namespace kloupe::render
