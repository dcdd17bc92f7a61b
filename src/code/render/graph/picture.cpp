#include "render/graph/picture.h"

#include "render/graph/wording.h"
#include "support/text.h"

namespace kloupe::render {

std::string Picture::nameUndrawnEdges(size_t columns) {
  std::vector<std::vector<std::string>> targets(nodes.size());
  std::vector<uint32_t> arrivals(nodes.size());
  size_t undrawn = 0;
  for (const Edge &edge : edges) {
    if (edge.drawn)
      continue;
    const Node &target = nodes[edge.to];
    targets[edge.from].push_back(target.blocks.empty() ? target.title
                                                       : blockList(target.blocks, 1));
    ++arrivals[edge.to];
    ++undrawn;
  }
  for (size_t index = 0; index < nodes.size(); ++index) {
    std::vector<Row> &rows = nodes[index].rows;
    if (!targets[index].empty())
      rows.push_back(
          {RowKind::Note, shortened("→ also to " + join(targets[index], ", "), columns)});
    if (arrivals[index] > 0)
      rows.insert(rows.begin(),
                  {RowKind::Note, "← " + counted(arrivals[index], "edge") + " not drawn"});
  }
  return undrawn > 0 ? counted(undrawn, "long edge") + " named instead of drawn" : "";
}

} // namespace kloupe::render
