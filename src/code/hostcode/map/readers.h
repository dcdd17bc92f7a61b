// The readers of each linker's map. Private to this folder.
#pragma once

#include "hostcode/map/link_map.h"

#include <optional>
#include <span>

namespace kloupe::hostcode {

using Lines = std::span<const std::string_view>;

/// Each gives nothing if the text is not of its kind.
std::optional<LinkMap> readGnuMap(Lines lines);
std::optional<LinkMap> readLldMap(Lines lines);
std::optional<LinkMap> readMsvcMap(Lines lines);

/// Makes each section's pieces tile it, and gives each symbol a size.
void settle(LinkMap &map);

} // namespace kloupe::hostcode
