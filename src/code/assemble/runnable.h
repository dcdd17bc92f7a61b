// AMD assembly as input to the engine: a container, and the line that each instruction came from.
#pragma once

#include "model/line_table.h"
#include "model/part.h"

#include <tuple>

namespace kloupe::assemble {

struct Runnable {
  struct Line {
    std::string function;
    uint64_t offset = 0; ///< In the function's code.
    uint32_t file = 0;
    uint32_t line = 0; ///< For what a macro made, that of its use.
    uint32_t column = 0;

    friend auto fields(Line &all) {
      return std::tie(all.function, all.offset, all.file, all.line, all.column);
    }
  };
  struct Label {
    std::string function;
    uint64_t offset = 0;
    std::string name;

    friend auto fields(Label &all) { return std::tie(all.function, all.offset, all.name); }
  };

  Bytes container;
  std::vector<model::SourceFile> files;
  std::vector<Line> lines; ///< By function and offset.
  std::vector<Label> labels;

  /// Null if no instruction of the text starts there.
  const Line *lineAt(std::string_view function, uint64_t offset) const;
};

/// Whether the part is AMD assembly or a listing.
bool isRunnableText(const model::Part &file);

/// Code that the source does not describe becomes an HSA kernel, as with `asm --format hsa`.
/// `arch` may be empty if the source names its GPU. Throws SourceError. The caller must have no
/// other threads.
Runnable assembleToRun(const std::string &path, const Bytes &text, const std::string &arch);

/// `original` with the text's code in place of its own, as with `asm --into`. Nothing if either is
/// not what that takes, or if the text itself says how its kernels start.
std::optional<Bytes> assembleInPlace(const std::string &path, const Bytes &text,
                                     const std::string &arch, const Bytes &original);

} // namespace kloupe::assemble
