// The text of the source files that a module's line tables name, read when first asked for.
#pragma once

#include "model/module.h"

#include <map>
#include <span>

namespace kloupe::render {

class SourceTexts {
public:
  /// A file that the module does not embed is looked for under its recorded path, and then by its
  /// last component in each of `otherFolders`. The module must outlive this.
  explicit SourceTexts(const model::Module &owner, std::vector<std::string> otherFolders = {})
      : module(owner), folders(std::move(otherFolders)) {}

  /// Empty if the file is not to be had, or is no text. Line n is at index n - 1.
  std::span<const std::string_view> lines(uint32_t file) { return load(file).lines; }
  /// Where `lines` came from; empty if the module embeds them or there are none.
  const std::string &pathRead(uint32_t file) { return load(file).pathRead; }
  /// Empty if it is not to be had.
  std::string_view line(const model::SourcePosition &position);
  /// "blur.cl".
  std::string fileName(uint32_t file) const;
  /// "blur.cl:12".
  std::string location(const model::SourcePosition &position) const;

private:
  struct Text {
    Bytes bytes;
    std::string pathRead;
    std::vector<std::string_view> lines;
  };
  const Text &load(uint32_t file);

  const model::Module &module;
  std::vector<std::string> folders;
  std::map<uint32_t, Text> texts;
};

} // namespace kloupe::render
