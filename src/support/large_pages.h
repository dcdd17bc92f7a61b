// Memory that is going to be touched throughout is several times quicker to come by in large pages.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace kloupe {

constexpr size_t largePageSize = size_t{2} << 20;

void adviseLargePages(std::span<uint8_t> bytes);
void reserveInLargePages(std::vector<uint8_t> &bytes, size_t size);

} // namespace kloupe
