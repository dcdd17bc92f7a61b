// What `kloupe map` prints.
#pragma once

#include "hostcode/map/link_map.h"
#include "support/files.h"

namespace kloupe::hostcode {

/// `top` limits each table but that of the sections; 0 is no limit.
void printMap(Output &output, const LinkMap &map, uint64_t top);
void printMapJson(Output &output, const LinkMap &map);
void printDiscarded(Output &output, const LinkMap &map);
/// Why each member whose name holds `member`, or that defines it, was linked. Fails if none does.
void printWhy(Output &output, const LinkMap &map, const std::string &member);

/// Both return whether any size differs.
bool printChanges(Output &output, const LinkMap &before, const LinkMap &after, uint64_t top);
bool printChangesJson(Output &output, const LinkMap &before, const LinkMap &after);

} // namespace kloupe::hostcode
