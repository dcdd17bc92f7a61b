#include "device/tags.h"

namespace kloupe::engine {

Tags::Tags(const KernelInfo &info, std::span<abi::Object> objects) {
  for (size_t id = 0; id < info.objects.size(); ++id) {
    const ObjectInfo &described = info.objects[id];
    if (!described.hasWriteTags)
      continue;
    OfObject &tags = all.emplace_back(OfObject{objects[id].size / described.usage.granule});
    tags.writers = Zeroed<uint32_t>(tags.cells);
    if (described.hasReadTags)
      tags.readers = Zeroed<uint32_t>(tags.cells);
    if (described.space != Space::Local)
      tags.pages = Zeroed<uint32_t>((tags.cells >> abi::tagPageShift) + 1);
    objects[id].writeTags = tags.writers.data();
    objects[id].readTags = tags.readers.data();
    objects[id].taggedPages = tags.pages.data();
  }
}

bool Tags::collidesWith(const Tags &other) const {
  for (size_t index = 0; index < all.size(); ++index) {
    const OfObject &ours = all[index];
    const OfObject &theirs = other.all[index];
    const uint32_t *ourReaders = (ours.readers ? ours.readers : ours.writers).data();
    const uint32_t *theirReaders = (theirs.readers ? theirs.readers : theirs.writers).data();
    for (uint64_t page = 0; ours.pages && page << abi::tagPageShift < ours.cells; ++page) {
      // An access marks the page of its first cell, and may reach into the next.
      const auto touches = [&](const OfObject &tags) {
        return tags.pages.data()[page] != 0 || (page > 0 && tags.pages.data()[page - 1] != 0);
      };
      if (!touches(ours) || !touches(theirs))
        continue;
      const bool startsHere = ours.pages.data()[page] != 0 && theirs.pages.data()[page] != 0;
      const uint64_t begin = page << abi::tagPageShift;
      const uint64_t end =
          std::min(ours.cells,
                   begin + (startsHere ? uint64_t{1} << abi::tagPageShift : abi::mostTaggedCells));
      uint32_t collisions = 0;
      for (uint64_t cell = begin; cell < end; ++cell) {
        const uint32_t ourWriter = ours.writers.data()[cell];
        const uint32_t theirWriter = theirs.writers.data()[cell];
        collisions |= std::min(ourWriter, theirWriter | theirReaders[cell]) |
                      std::min(theirWriter, ourReaders[cell]);
      }
      if (collisions != 0)
        return true;
    }
  }
  return false;
}

} // namespace kloupe::engine
