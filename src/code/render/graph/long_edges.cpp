#include "render/graph/long_edges.h"

#include <algorithm>
#include <vector>

namespace kloupe::render {
namespace {

/// Gives each node the length of the longest way down to it.
std::vector<uint32_t> rankNodes(std::span<const Edge> edges, std::span<const uint32_t> places) {
  std::vector<std::pair<uint32_t, uint32_t>> downward;
  for (const Edge &edge : edges)
    if (edge.from != edge.to)
      downward.push_back(edge.upward ? std::pair(edge.to, edge.from)
                                     : std::pair(edge.from, edge.to));
  std::ranges::sort(downward, {}, [&](const auto &edge) { return places[edge.first]; });
  std::vector<uint32_t> rank(places.size());
  for (auto [upper, lower] : downward)
    rank[lower] = std::max(rank[lower], rank[upper] + 1);
  return rank;
}

} // namespace

void markUpward(std::span<Edge> edges, std::span<const uint32_t> places) {
  for (Edge &edge : edges)
    edge.upward = places[edge.to] < places[edge.from];
}

void cutLongEdges(std::span<Edge> edges, std::span<const uint32_t> places, uint32_t many,
                  uint64_t budget) {
  constexpr uint32_t longSpan = 4;
  std::vector<uint32_t> rank = rankNodes(edges, places);
  auto span = [&](const Edge *edge) {
    return std::max(rank[edge->from], rank[edge->to]) - std::min(rank[edge->from], rank[edge->to]);
  };
  std::vector<Edge *> byLength;
  std::vector<uint32_t> longEdgesInto(places.size());
  for (Edge &edge : edges) {
    byLength.push_back(&edge);
    longEdgesInto[edge.to] += span(&edge) >= longSpan;
  }
  std::ranges::sort(byLength, {}, [&](Edge *edge) { return std::pair(span(edge), edge); });
  uint64_t crossed = 0;
  for (Edge *edge : byLength) {
    if (span(edge) < 2)
      continue;
    edge->drawn = longEdgesInto[edge->to] < many && crossed + span(edge) - 1 <= budget;
    crossed += edge->drawn ? span(edge) - 1 : 0;
  }
}

} // namespace kloupe::render
