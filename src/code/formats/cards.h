// Graphics cards and accelerators, by the names on their boxes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kloupe::formats {

/// The GPU in a card: AMD's name or LLVM's for it. Case, spaces, brands, the series ("RX"), the
/// size of the memory and endings such as "Ti" do not matter. Empty for an unknown card.
std::string_view chipOfCard(std::string_view name);

std::vector<std::string> cardNames();

} // namespace kloupe::formats
