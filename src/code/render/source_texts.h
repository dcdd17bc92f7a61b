// The text of the source files that a module's line tables name, read when first asked for.
#pragma once

#include "model/module.h"
#include "support/diagnostics.h"

#include <map>
#include <span>

namespace kloupe::render {

/// False for the function in which Clang wraps the body of an OpenCL kernel.
inline bool isInSource(const model::InlinedCall &call) {
  return !call.callee.starts_with("__clang_ocl_kern_imp_");
}

/// The last component of a path that was recorded on Linux or on Windows.
std::string baseName(const std::string &path);

class SourceTexts {
public:
  /// A file that the module does not embed is looked for under its recorded path, and then by its
  /// last component in each of `otherFolders`. One that is there but cannot be shown gets a
  /// warning. The module must outlive this.
  explicit SourceTexts(const model::Module &owner, std::vector<std::string> otherFolders = {},
                       Diagnostics receiver = {})
      : module(owner), folders(std::move(otherFolders)), diagnostics(std::move(receiver)) {}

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
  Diagnostics diagnostics;
  std::map<uint32_t, Text> texts;
};

} // namespace kloupe::render
