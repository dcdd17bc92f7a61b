// The maps of each linker. Whatever a map claims, the pieces of a section must add up to it.
#include "native/map/sizes.h"
#include "target.h"

#include <cstdlib>

void kloupe::fuzz::run(const Bytes &input) {
  native::LinkMap map = native::readLinkMap(input);
  uint64_t total = 0;
  for (const native::Total &object : native::totalsBy(map, native::Grouping::Object))
    total += object.size;
  if (total != native::grandTotal(map).size)
    std::abort();
  native::sizeTree(map, "input");
  for (const native::Inclusion &inclusion : map.inclusions)
    native::chainOf(map, inclusion);
  native::addLinkerLog(map, input.text());
}
