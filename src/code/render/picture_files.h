// Writes pictures of graphs: all in one file, or each in a file of its own.
#pragma once

#include "render/graph/picture.h"
#include "support/diagnostics.h"

#include <set>
#include <span>

namespace kloupe::render {

/// Where the path's extension starts, with its dot; its length if it has none.
size_t extensionAt(const std::string &path);

class PictureFiles {
public:
  struct Options {
    std::string inputName;
    std::string outputPath;
    std::string format; ///< "dot", "svg", "png" or "pdf".
    bool split = false;
    bool unlimited = false; ///< One picture may have any number of nodes.
    Diagnostics diagnostics;
  };

  explicit PictureFiles(Options chosen) : options(std::move(chosen)) {}

  /// `name` goes into the name of its file, if it gets one of its own.
  void add(Picture picture, const std::string &name);
  void finish();

private:
  std::string pathFor(const std::string &name);
  void write(const std::string &path, std::span<const Picture> content) const;
  void noteFolding() const;

  Options options;
  std::vector<Picture> pictures;
  size_t nodeCount = 0;
  std::set<std::string> filesWritten;
};

} // namespace kloupe::render
