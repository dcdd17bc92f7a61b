#include "formats/line_builder.h"

#include "support/error.h"

namespace kloupe::formats {

LineBuilder::Chain LineBuilder::nest(std::string_view callee, model::SourcePosition site,
                                     Chain outer) {
  links.push_back(
      {callee, site, outer, links[outer].bytes + sizeof(model::InlinedCall) + callee.size()});
  return links.size() - 1;
}

void LineBuilder::add(size_t function, const Row &row) {
  std::vector<Row> &table = rows[function];
  while (!table.empty() && table.back().address >= row.address)
    table.pop_back();
  table.push_back(row);
}

void LineBuilder::finish() const {
  const uint64_t limit = std::max(uint64_t{512} << 20, 128 * module.bytes.size());
  uint64_t needed = 0;
  for (const std::vector<Row> &table : rows)
    for (const Row &row : table)
      if (needed += links[row.inlinedAt].bytes; needed > limit)
        fail("the records of inlined calls need more than {} MiB", limit >> 20);

  for (size_t function = 0; function < rows.size(); ++function)
    for (const Row &row : rows[function]) {
      model::LineRow spelled{row.address, row.position};
      for (Chain at = row.inlinedAt; at != 0; at = links[at].outer)
        spelled.inlinedAt.push_back({std::string(links[at].callee), links[at].site});
      module.functions[function].lines.rows.push_back(std::move(spelled));
    }
}

} // namespace kloupe::formats
