#include "render/picture_files.h"

#include "render/graph/dot.h"
#include "render/graph/graphviz.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

#include <llvm/ADT/StringExtras.h>

#include <algorithm>

namespace kloupe::render {
namespace {

/// In one picture of several functions. Layout takes about a millisecond for each.
constexpr size_t mostNodes = 6000;

} // namespace

size_t extensionAt(const std::string &path) {
  size_t dot = path.find_last_of("./");
  return dot != std::string::npos && path[dot] == '.' ? dot : path.size();
}

void PictureFiles::add(Picture picture, const std::string &name) {
  if (options.split) {
    std::string path = pathFor(name);
    write(path, {&picture, 1});
    return options.diagnostics.note("wrote {}{}{}", path,
                                    picture.folded.empty() ? "" : "; folded: ", picture.folded);
  }
  nodeCount += picture.nodes.size();
  if (!pictures.empty() && !options.unlimited && nodeCount > mostNodes)
    fail("{}: there are more than {} nodes, too many for one picture; use --split, --kernel or "
         "--arch",
         options.inputName, mostNodes);
  pictures.push_back(std::move(picture));
}

void PictureFiles::noteFolding() const {
  constexpr size_t mostNotes = 5;
  size_t folded = 0;
  for (const Picture &picture : pictures)
    if (!picture.folded.empty() && ++folded <= mostNotes)
      options.diagnostics.note("{}: folded: {}", picture.title, picture.folded);
  if (folded > mostNotes)
    options.diagnostics.note("the picture says what was folded in {}",
                             counted(folded - mostNotes, "more function"));
}

/// OUT.NAME.EXT, with only harmless characters of the name, and never the same twice.
std::string PictureFiles::pathFor(const std::string &name) {
  std::string safe = name.substr(0, 100);
  std::ranges::replace_if(safe, [](char each) { return !llvm::isAlnum(each) && each != '-'; }, '_');
  std::string stem = options.outputPath.substr(0, extensionAt(options.outputPath)) + "." + safe;
  std::string unique = stem;
  for (unsigned number = 2; !filesWritten.insert(llvm::StringRef(unique).lower()).second; ++number)
    unique = fmt::format("{}.{}", stem, number);
  return unique + options.outputPath.substr(extensionAt(options.outputPath));
}

void PictureFiles::write(const std::string &path, std::span<const Picture> content) const {
  std::string dot = styledDot(content);
  writeFile(path, options.format == "dot" ? dot : draw(dot, options.format, options.diagnostics));
}
void PictureFiles::finish() {
  if (pictures.empty() && filesWritten.empty()) {
    options.diagnostics.note("{}: no function has a body, so the picture is empty",
                             options.inputName);
    pictures.push_back({.title = options.inputName, .captions = {"no function has a body"}});
  }
  if (pictures.empty())
    return;
  write(options.outputPath, pictures);
  noteFolding();
}

} // namespace kloupe::render
