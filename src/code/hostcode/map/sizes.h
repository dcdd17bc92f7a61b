// Totals of a link map, the difference between two, and the tree that a treemap draws.
#pragma once

#include "hostcode/map/link_map.h"
#include "model/module.h"
#include "model/size_tree.h"

#include <optional>

namespace kloupe::hostcode {

enum class Grouping : uint8_t { Section, Archive, Object, Symbol };

struct Total {
  std::string name;
  uint64_t size = 0;
  uint64_t loaded = 0; ///< The part of `size` that is in memory when the program runs.
};

/// Largest first, by what is loaded.
std::vector<Total> totalsBy(const LinkMap &map, Grouping grouping);
/// The objects of which the linker kept no code or data, with what it discarded. Largest first.
std::vector<Total> whollyDiscarded(const LinkMap &map);
Total grandTotal(const LinkMap &map);

struct Change {
  std::string name;
  uint64_t before = 0;
  uint64_t after = 0;

  int64_t growth() const { return static_cast<int64_t>(after - before); }
};

/// What differs in size, largest change first. Sections count whole; the rest by what is loaded.
/// The random names of a compiler's temporary objects make no difference.
std::vector<Change> changesBy(const LinkMap &before, const LinkMap &after, Grouping grouping);

/// The references that lead from a plain object to `inclusion`, nearest first.
std::vector<const Inclusion *> chainOf(const LinkMap &map, const Inclusion &inclusion);

/// Loaded sections, then archives and objects, then symbols.
model::SizeNode sizeTree(const LinkMap &map, std::string name);
/// Nothing unless the module is host code.
std::optional<model::SizeNode> sizeTree(const model::Module &module);

} // namespace kloupe::hostcode
