#include "formats/walk.h"

#include "support/error.h"
#include "support/limits.h"

namespace kloupe::formats {
namespace {

void identify(Node &node, const Bytes &bytes) {
  for (const Format &format : allFormats()) {
    std::optional<std::string> evidence;
    if (node.part.format == format.name)
      evidence = "its container says so";
    else if (node.part.format.empty() && format.probe)
      evidence = format.probe(bytes);
    if (evidence) {
      node.format = &format;
      node.evidence = *evidence;
      return;
    }
  }
}

void read(Node &node, const ReadOptions &options) {
  if (node.depth > limits::nesting)
    fail("containers are nested more than {} deep", limits::nesting);
  Bytes bytes = node.part.load();
  if (node.part.searchOnly) {
    for (const Format &format : allFormats())
      if (format.search)
        for (model::Part &found : format.search(bytes, options))
          node.contents.parts.push_back(std::move(found));
    return;
  }
  identify(node, bytes);
  if (node.format && node.format->read)
    node.format->read(bytes, options, node.contents);
}

void walkPart(const model::Part &part, const std::string &path, unsigned depth,
              const ReadOptions &options, const std::function<void(Node &)> &visit) {
  ReadOptions here = options;
  here.diagnostics = options.diagnostics.within(path);
  Contents contents;
  Node node{part, nullptr, {}, depth, contents};
  try {
    read(node, here);
  } catch (const Error &error) {
    here.diagnostics.damage("{}", error.what());
  }
  if (part.searchOnly && contents.parts.empty())
    return;
  if (contents.module)
    contents.module->name = path;
  visit(node);
  for (const model::Part &child : contents.parts)
    walkPart(child, path + "/" + child.name, depth + 1, options, visit);
}

} // namespace

void walk(const model::Part &root, const ReadOptions &options,
          const std::function<void(Node &)> &visit) {
  walkPart(root, root.name, 0, options, visit);
}

} // namespace kloupe::formats
