#include "hostcode/map/sizes.h"

#include "formats/host/image.h"

#include <algorithm>
#include <map>

namespace kloupe::hostcode {
namespace {

/// A tree whose nodes are found by name while it grows.
struct Branch {
  uint64_t bytes = 0;
  std::map<std::string_view, Branch> children;

  Branch &add(std::string_view name, uint64_t size) {
    Branch &child = children[name];
    child.bytes += size;
    return child;
  }

  model::SizeNode finish(std::string name) const {
    model::SizeNode node{std::move(name), bytes};
    uint64_t named = 0;
    for (const auto &[childName, child] : children) {
      node.children.push_back(child.finish(std::string(childName)));
      named += child.bytes;
    }
    if (named > 0 && named < bytes)
      node.children.push_back({"(no symbol)", bytes - named});
    std::ranges::sort(node.children, [](const auto &a, const auto &b) {
      return std::tie(b.bytes, a.name) < std::tie(a.bytes, b.name);
    });
    return node;
  }
};

} // namespace

std::vector<Total> totalsBy(const LinkMap &map, Grouping grouping) {
  std::map<std::string_view, Total> byName;
  for (const MapSection &section : map.sections) {
    auto add = [&](std::string_view name, uint64_t size) {
      Total &total = byName[name];
      total.size += size;
      total.loaded += section.loaded ? size : 0;
    };
    if (grouping == Grouping::Section)
      add(section.name, section.size);
    for (const Piece &piece : section.pieces) {
      if (grouping == Grouping::Object)
        add(piece.object, piece.size);
      else if (grouping == Grouping::Archive && !archiveOf(piece.object).empty())
        add(archiveOf(piece.object), piece.size);
      else if (grouping == Grouping::Symbol)
        for (const MapSymbol &symbol : piece.symbols)
          add(symbol.name, symbol.size);
    }
  }
  std::vector<Total> totals;
  for (const auto &[name, total] : byName)
    totals.push_back({std::string(name), total.size, total.loaded});
  std::ranges::sort(totals, [](const Total &a, const Total &b) {
    return std::tie(b.loaded, b.size, a.name) < std::tie(a.loaded, a.size, b.name);
  });
  return totals;
}

Total grandTotal(const LinkMap &map) {
  Total total{"total"};
  for (const MapSection &section : map.sections) {
    total.size += section.size;
    total.loaded += section.loaded ? section.size : 0;
  }
  return total;
}

std::vector<Change> changesBy(const LinkMap &before, const LinkMap &after, Grouping grouping) {
  auto sizeOf = [&](const Total &t) { return grouping == Grouping::Section ? t.size : t.loaded; };
  std::map<std::string, Change> byName;
  for (const Total &total : totalsBy(before, grouping))
    byName[total.name].before = sizeOf(total);
  for (const Total &total : totalsBy(after, grouping))
    byName[total.name].after = sizeOf(total);
  std::vector<Change> changes;
  for (const auto &[name, change] : byName)
    if (change.before != change.after)
      changes.push_back({name, change.before, change.after});
  auto magnitude = [](const Change &c) {
    return std::max(c.before, c.after) - std::min(c.before, c.after);
  };
  std::ranges::sort(changes, [&](const Change &a, const Change &b) {
    return magnitude(a) != magnitude(b) ? magnitude(a) > magnitude(b) : a.name < b.name;
  });
  return changes;
}

std::vector<const Inclusion *> chainOf(const LinkMap &map, const Inclusion &inclusion) {
  std::vector<const Inclusion *> chain{&inclusion};
  while (true) {
    auto next = std::ranges::find(map.inclusions, chain.back()->by, &Inclusion::member);
    if (next == map.inclusions.end() || std::ranges::find(chain, &*next) != chain.end())
      return chain;
    chain.push_back(&*next);
  }
}

model::SizeNode sizeTree(const LinkMap &map, std::string name) {
  Branch root{grandTotal(map).loaded};
  for (const MapSection &section : map.sections) {
    if (!section.loaded)
      continue;
    Branch &inSection = root.add(section.name, section.size);
    for (const Piece &piece : section.pieces) {
      std::string_view object = piece.object;
      std::string_view archive = archiveOf(object);
      Branch *owner = &inSection.add(archive.empty() ? object : archive, piece.size);
      if (!archive.empty())
        owner = &owner->add(object.substr(archive.size() + 1, object.size() - archive.size() - 2),
                            piece.size);
      for (const MapSymbol &symbol : piece.symbols)
        owner->add(symbol.name, symbol.size);
    }
  }
  return root.finish(std::move(name));
}

std::optional<model::SizeNode> sizeTree(const model::Module &module) {
  const formats::host::Image *image = formats::host::imageOf(module);
  if (!image)
    return std::nullopt;
  return sizeTree(mapOfImage(*image), module.name);
}

} // namespace kloupe::hostcode
