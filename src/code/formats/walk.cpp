#include "formats/walk.h"

#include "formats/arch.h"
#include "formats/budget.h"
#include "formats/reading.h"
#include "support/limits.h"

#include <map>

namespace kloupe::formats {
namespace {

const Format *formatNamed(std::string_view name) {
  for (const Format &format : allFormats())
    if (format.name == name)
      return &format;
  return nullptr;
}

const Format *probe(const Bytes &bytes, std::string &evidence) {
  for (const Format &format : allFormats())
    if (std::optional<std::string> found = format.probe ? format.probe(bytes) : std::nullopt) {
      evidence = *found;
      return &format;
    }
  return nullptr;
}

/// The module of a part that stays packed, from what its container says.
std::optional<model::Module> announcedModule(const model::Part &part) {
  model::Module module{.format = part.format, .arch = part.arch};
  if (part.format == "ptx")
    module.isa = model::Isa::Ptx;
  else if (part.format == "cubin")
    module.isa = model::Isa::Sass;
  else
    return std::nullopt;
  return module;
}

/// The containers within other data, in order. What one format has claimed is not searched again,
/// so the format that the data starts with goes first: usually little else is left.
std::vector<model::Part> search(const Bytes &bytes, const ReadOptions &options) {
  std::vector<const Format *> formats;
  for (const Format &format : allFormats())
    if (format.search)
      formats.insert(format.probe(bytes) ? formats.begin() : formats.end(), &format);
  std::map<uint64_t, model::Part> found;
  std::vector<Bytes> unclaimed{bytes};
  for (const Format *format : formats)
    for (const Bytes &stretch : std::exchange(unclaimed, {})) {
      uint64_t done = 0;
      attempt(options.diagnostics, [&] {
        for (model::Part &part : format->search(stretch, options)) {
          uint64_t at = part.load().origin() - stretch.origin();
          unclaimed.push_back(stretch.slice(done, at - done, "the data between containers"));
          done = at + part.size;
          found.emplace(stretch.origin() + at, std::move(part));
        }
      });
      unclaimed.push_back(stretch.from(done, "the data after a container"));
    }
  std::vector<model::Part> parts;
  for (auto &entry : found)
    parts.push_back(std::move(entry.second));
  return parts;
}

class Walker {
public:
  Walker(const model::Part &root, const ReadOptions &readOptions,
         const std::function<void(Node &)> &visitor)
      : options(readOptions), visit(visitor), budget(root.size) {}

  void walk(const model::Part &part, const std::string &path, unsigned depth) {
    if (budget.exhausted() || !archSelects(options.arch, part.arch))
      return;
    ReadOptions here = options;
    here.nested = depth > 0;
    here.diagnostics = options.diagnostics.within(path);
    Contents contents;
    Node node{part, nullptr, {}, depth, contents, path};
    attempt(here.diagnostics, [&] { read(node, here); });
    if (contents.module)
      attempt(here.diagnostics, [&] {
        for (const model::Function &function : contents.module->functions)
          budget.spendOnCode(function.code.size());
      });
    if (budget.exhausted() || (part.searchOnly && contents.parts.empty()))
      return;
    if (contents.module) {
      contents.module->name = path;
      // Only a fatbin knows the "f" of "sm_100f".
      if (part.arch.starts_with(contents.module->arch) && part.arch.starts_with("sm_"))
        contents.module->arch = part.arch;
    }
    visit(node);
    contents.module.reset();
    for (const model::Part &child : contents.parts)
      walk(child, path + "/" + child.name, depth + 1);
  }

private:
  void read(Node &node, const ReadOptions &here) {
    const model::Part &part = node.part;
    if (node.depth > limits::nesting)
      fail("containers are nested more than {} deep", limits::nesting);
    if (!part.format.empty()) {
      node.format = formatNamed(part.format);
      node.evidence = node.depth == 0 ? "it was asked for" : "its container says so";
      if (here.brief && !part.arch.empty()) {
        node.contents.module = announcedModule(part);
        if (node.contents.module || !node.format || !node.format->read)
          return;
      }
    }
    budget.spendOnPart(part.size);
    node.bytes = part.load();
    budget.spendOnContents(*node.bytes);
    if (part.searchOnly) {
      node.contents.parts = search(*node.bytes, here);
      return;
    }
    if (part.format.empty())
      node.format = probe(*node.bytes, node.evidence);
    if (node.format && node.format->read)
      node.format->read(*node.bytes, here, node.contents);
  }

  const ReadOptions &options;
  const std::function<void(Node &)> &visit;
  ReadingBudget budget;
};

} // namespace

std::string_view Node::formatName() const {
  if (format)
    return format->name;
  return part.format.empty() ? "data" : std::string_view(part.format);
}

void walk(const model::Part &root, const ReadOptions &options,
          const std::function<void(Node &)> &visit) {
  Walker(root, options, visit).walk(root, root.name, 0);
}

const Format *identify(const model::Part &part) {
  std::string evidence;
  return part.format.empty() ? probe(part.load(), evidence) : formatNamed(part.format);
}

const Format &requireKnown(const model::Part &part) {
  const Format *format = identify(part);
  if (format && (format->name == "utf-16" || format->name == "utf-32"))
    fail("{}: this is {}; save it as UTF-8", part.name, format->description);
  if (format && format->name == "text")
    fail("{}: this is text, but neither PTX, AMD assembly nor a listing; for OpenCL source name a "
         "GPU, as in --arch gfx1100, and for other assembly use 'kloupe asm'",
         part.name);
  if (format)
    return *format;
  if (part.size == 0)
    fail("{}: the file is empty", part.name);
  std::string start;
  for (uint8_t byte : part.load().span().first(std::min<uint64_t>(part.size, 8)))
    start += fmt::format(" {:02X}", byte);
  fail("{}: at offset 0x0: expected the header of a known format, but found{}; for bare machine "
       "code, give --raw and --arch",
       part.name, start);
}

} // namespace kloupe::formats
