#include "assemble/container/tree.h"

#include "assemble/container/image.h"
#include "formats/amd/layout.h"
#include "formats/offload/offload.h"
#include "formats/reading.h"
#include "formats/walk.h"

namespace kloupe::assemble::container {
namespace {

namespace offload = formats::offload;
using formats::roundUp;
using Node = Tree::Node;

/// Later entries keep the alignment that they have, up to the page size that HIP asks for.
void replaceBundleEntry(std::string &image, uint64_t at, uint64_t oldSize,
                        const std::string &bytes) {
  std::string old = image;
  offload::Bundle bundle(viewOf(old));
  uint64_t next = old.size();
  uint64_t offsets = 4096;
  for (const offload::Bundle::Entry &entry : bundle.entries)
    if (entry.offset >= at + oldSize) {
      next = std::min(next, entry.offset);
      offsets |= entry.offset;
    }
  bool last = offsets == 4096 && next == old.size();
  uint64_t room = last ? oldSize : next - at;
  uint64_t newRoom = last ? bytes.size()
                     : bytes.size() <= room
                         ? room
                         : room + roundUp(bytes.size() - room, offsets & -offsets);
  image.replace(at, room, bytes + std::string(newRoom - bytes.size(), '\0'));
  for (const offload::Bundle::Entry &entry : bundle.entries) {
    if (entry.offset == at && entry.size == oldSize)
      store(image, entry.fieldsAt + 8, 8, bytes.size());
    else if (entry.offset >= at + oldSize)
      store(image, entry.fieldsAt, 8, entry.offset + newRoom - room);
  }
}

/// LLVM puts the image last.
bool replaceOffloadImage(std::string &image, uint64_t at, uint64_t oldSize,
                         const std::string &bytes) {
  Bytes old = viewOf(image);
  uint64_t entry = old.u64(offload::binaryEntryAt, "the offset of the entry");
  if (old.u64(entry + offload::entryImageAt, "the image's offset") != at ||
      roundUp(at + oldSize, 8) < old.size())
    return false;
  image.resize(at);
  image += bytes;
  image.resize(roundUp(image.size(), 8));
  store(image, entry + offload::entryImageAt + 8, 8, bytes.size());
  store(image, offload::binarySizeAt, 8, image.size());
  return true;
}

/// In a host file nothing can move. A linker pads bundles with zeros, which they may take up.
void overwrite(const Node &parent, std::string &image, uint64_t at, const Node &child) {
  const std::string &bytes = *child.newBytes;
  uint64_t room = child.bytes.size();
  if (parent.path.ends_with("/.hip_fatbin") || parent.format == child.format)
    room = std::min(image.find_first_not_of('\0', at + room), image.size()) - at;
  bool statesItsSize = child.format.find("offload") != std::string::npos;
  if (bytes.size() > room || (bytes.size() != room && !statesItsSize))
    fail("{}: this would now take {} bytes, but has room for {} and cannot be moved; patch the "
         "file that 'kloupe extract' writes for it, and link again",
         child.path, bytes.size(), room);
  image.replace(at, room, bytes + std::string(room - bytes.size(), '\0'));
}

void putInto(Node &parent, const Node &child) {
  std::optional<uint64_t> at = positionIn(parent.bytes, child.bytes);
  if (!at && parent.format == offload::compressedBundleFormat.name) {
    parent.newBytes = offload::CompressedBundle(parent.bytes).repack(*child.newBytes);
    return;
  }
  if (!at)
    fail("{}: code inside a {} file cannot be replaced", child.path, parent.format);
  std::string &image =
      parent.newBytes ? *parent.newBytes : parent.newBytes.emplace(parent.bytes.text());
  uint64_t oldSize = child.bytes.size();
  if (child.newBytes->size() == oldSize)
    image.replace(*at, oldSize, *child.newBytes);
  else if (parent.format == offload::bundleFormat.name && child.format != parent.format)
    replaceBundleEntry(image, *at, oldSize, *child.newBytes);
  else if (parent.format != offload::binaryFormat.name || child.format == parent.format ||
           !replaceOffloadImage(image, *at, oldSize, *child.newBytes))
    overwrite(parent, image, *at, child);
}

} // namespace

Tree::Tree(const model::Part &file, const std::string &arch) {
  formats::requireKnown(file);
  std::string damage;
  formats::ReadOptions options;
  options.diagnostics = Diagnostics([&](Severity severity, const std::string &message) {
    if (severity == Severity::Damage && damage.empty())
      damage = message;
  });
  std::string otherCode;
  auto visit = [&](formats::Node &found) {
    Node &node = nodes.emplace_back(Node{std::string(found.formatName()), found.path,
                                         found.bytes.value_or(Bytes()), found.depth});
    std::optional<model::Module> &module = found.contents.module;
    if (module && module->isa == model::Isa::Amdgcn && formats::amd::Layout::of(*module))
      node.module = std::move(module);
    else if (module && module->isa == model::Isa::TeraScale)
      otherCode = "; TeraScale code cannot be assembled";
  };
  formats::walk(file, options, visit);
  if (!nodes.empty() && root().module && root().module->arch.empty() && !arch.empty()) {
    nodes.clear();
    options.arch = arch;
    formats::walk(file, options, visit);
  }
  if (!damage.empty())
    fail("{}; a damaged file cannot be rewritten", damage);
  for (Node &node : nodes)
    if (node.module)
      moduleNodes.push_back(&node);
  if (moduleNodes.empty())
    fail("{}: this holds no GCN, RDNA or CDNA code in an AMD container{}", file.name, otherCode);
}

std::string Tree::assemble() {
  // From the last node back, so that a change moves only what has been dealt with.
  std::vector<size_t> parents(nodes.size());
  std::vector<size_t> lineage;
  for (size_t index = 0; index < nodes.size(); ++index) {
    lineage.resize(nodes[index].depth);
    parents[index] = lineage.empty() ? 0 : lineage.back();
    lineage.push_back(index);
  }
  for (size_t index = nodes.size(); index-- > 1;)
    if (const Node &node = nodes[index]; node.newBytes && *node.newBytes != node.bytes.text())
      putInto(nodes[parents[index]], node);
  return root().newBytes.value_or(std::string(root().bytes.text()));
}

std::optional<uint64_t> positionIn(const Bytes &whole, const Bytes &piece) {
  uint64_t at =
      reinterpret_cast<uintptr_t>(piece.data()) - reinterpret_cast<uintptr_t>(whole.data());
  return whole.holds(at, piece.size()) ? std::optional(at) : std::nullopt;
}

} // namespace kloupe::assemble::container
