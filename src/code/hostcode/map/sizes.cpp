#include "hostcode/map/sizes.h"

#include "formats/host/image.h"

#include <fmt/core.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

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

/// Compilers that link in one step give their objects random names. Clang and nvcc keep the
/// source's name in them; GCC's can only be told apart by their order.
class SteadyNames {
public:
  explicit SteadyNames(const LinkMap &map) {
    for (const MapSection &section : map.sections)
      for (const Piece &piece : section.pieces)
        if (!names.contains(piece.object))
          names.emplace(piece.object, choose(piece.object));
  }

  const std::string &operator[](const std::string &object) const { return names.at(object); }

private:
  std::string choose(const std::string &object) {
    static const llvm::Regex gcc(R"(/cc[A-Za-z0-9]{6}(\.ltrans[0-9]+\.ltrans)?\.o$)");
    static const llvm::Regex clang(R"(/([^/]+)-[0-9a-f]{6}\.o$)");
    static const llvm::Regex nvcc(R"(/tmpxft_[0-9a-f]+_[0-9a-f]+-[0-9]+_([^/]+)\.o$)");
    llvm::SmallVector<llvm::StringRef, 2> parts;
    if (object.starts_with('/') && (clang.match(object, &parts) || nvcc.match(object, &parts)))
      return parts[1].str() + ".o (temporary)";
    return object.starts_with('/') && gcc.match(object)
               ? fmt::format("(temporary object {})", ++unnamed)
               : object;
  }

  std::map<std::string, std::string> names;
  unsigned unnamed = 0;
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

std::vector<Total> whollyDiscarded(const LinkMap &map) {
  std::map<std::string_view, uint64_t> discarded;
  for (const Piece &piece : map.discarded)
    if (!piece.section.starts_with(".note"))
      discarded[piece.object] += piece.size;
  for (const MapSection &section : map.sections) {
    // Linkers merge these from every object, used or not.
    bool isMerged = section.name.starts_with(".eh_frame") || section.name.starts_with(".note") ||
                    section.name == ".sframe";
    for (const Piece &piece : section.pieces)
      if (section.loaded && !isMerged)
        discarded.erase(piece.object);
  }
  std::vector<Total> totals;
  for (const auto &[object, size] : discarded)
    totals.push_back({std::string(object), size});
  std::ranges::sort(totals, [](const Total &a, const Total &b) {
    return std::tie(b.size, a.name) < std::tie(a.size, b.name);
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
  auto add = [&](const LinkMap &map, uint64_t Change::*side) {
    const SteadyNames steady(map);
    for (const Total &total : totalsBy(map, grouping))
      byName[grouping == Grouping::Object ? steady[total.name] : total.name].*side += sizeOf(total);
  };
  add(before, &Change::before);
  add(after, &Change::after);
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
