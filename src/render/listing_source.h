// The source lines that a listing shows between instructions.
#pragma once

#include "model/module.h"
#include "support/diagnostics.h"

#include <map>

namespace kloupe::render {

/// Takes a file's text from the module if that embeds it, and otherwise from the disk.
class SourceLines {
public:
  SourceLines(const model::Module &code, const Diagnostics &receiver)
      : module(code), diagnostics(receiver) {}

  /// "blur.cl:12: sum += in[i];", with the calls that it was inlined at.
  std::string describe(const model::LineRow &row);
  std::string_view path(const model::SourcePosition &position) const;
  /// Trimmed. Empty if the file or the line is not there.
  std::string_view text(const model::SourcePosition &position);

private:
  struct File {
    Bytes contents;
    std::vector<std::string_view> lines;
  };

  std::string place(const model::SourcePosition &position) const;
  File load(const model::SourceFile &source) const;

  const model::Module &module;
  const Diagnostics &diagnostics;
  std::map<uint32_t, File> files;
};

} // namespace kloupe::render
