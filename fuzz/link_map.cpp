// The maps of each linker. Whatever a map claims, the pieces of a section must add up to it.
#include "hostcode/map/sizes.h"
#include "target.h"

#include <cstdlib>

void kloupe::fuzz::run(const Bytes &input) {
  hostcode::LinkMap map = hostcode::readLinkMap(input);
  uint64_t total = 0;
  for (const hostcode::Total &object : hostcode::totalsBy(map, hostcode::Grouping::Object))
    total += object.size;
  if (total != hostcode::grandTotal(map).size)
    std::abort();
  hostcode::sizeTree(map, "input");
  for (const hostcode::Inclusion &inclusion : map.inclusions)
    hostcode::chainOf(map, inclusion);
  hostcode::addLinkerLog(map, input.text());
}
