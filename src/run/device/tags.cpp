#include "device/tags.h"

#include "device/binding.h"

namespace kloupe::engine {

Tags::Tags(const KernelInfo &info, std::span<abi::Object> objects, abi::Context &state)
    : context(state), tagsPerEpoch(info.tagsPerEpoch),
      epochs(info.lanes > 1 ? 2 : 2 * (context.enqueuedItems / context.subGroupSize + 2)) {
  context.epochs = epochs.data();
  for (size_t id = 0; id < info.objects.size(); ++id) {
    const ObjectInfo &described = info.objects[id];
    abi::Object &object = objects[id];
    const launch::Image *image = object.detail->image;
    object.mayChange = object.space != Space::Private && described.usage.changed();
    const uint64_t cells = object.size / (image ? image->pixelSize() : described.usage.granule);
    if (described.hasClaims || (image && object.mayChange)) {
      OfObject &tags = all.emplace_back(OfObject{.claims = Zeroed<uint64_t>(cells / 64 + 2)});
      object.claims = tags.claims.bytes().data();
    } else if (described.hasWriteTags) {
      OfObject &tags = all.emplace_back(OfObject{cells, Zeroed<uint32_t>(cells)});
      if (described.hasReadTags)
        tags.readers = Zeroed<uint32_t>(cells);
      if (described.space != Space::Local)
        tags.pages = Zeroed<uint32_t>((cells >> abi::tagPageShift) + 1);
      object.writeTags = tags.writers.data();
      object.readTags = tags.readers.data();
      object.taggedPages = tags.pages.data();
    }
  }
  // A look-up finds a block of shared virtual memory, and not the arguments that point into it.
  for (abi::Object &block : objects.subspan(info.objects.size()))
    for (const abi::Object &object : objects.first(info.objects.size()))
      block.mayChange |= object.mayChange && object.detail->storage == block.detail->storage;
}

void Tags::advance(std::span<uint32_t> pairs, uint32_t fences) {
  if (ranOut())
    context.stop = 1;
  else
    last += tagsPerEpoch;
  for (size_t index = 0; index < pairs.size(); ++index)
    if (fences & (index % 2 == 0 ? fence::local : fence::global))
      pairs[index] = last;
}

void Tags::startGroup() {
  advance(epochs, fence::all);
  context.firstTag = last;
}

void Tags::barrier(uint32_t fences) { advance(epochs, fences); }

void Tags::subGroupBarrier(uint32_t subGroup, uint32_t fences) {
  advance(std::span(epochs).subspan(2 * (size_t{subGroup} + 1), 2), fences);
}

bool Tags::claim(const abi::Object &object, uint64_t cell) {
  uint8_t &byte = object.claims[cell / 8];
  const uint8_t bit = 1 << cell % 8;
  return (std::exchange(byte, byte | bit) & bit) == 0;
}

bool Tags::OfObject::collidesWith(const OfObject &other) const {
  uint64_t collisions = 0;
  for (size_t word = 0; word < claims.bytes().size() / sizeof(uint64_t); ++word)
    collisions |= claims.data()[word] & other.claims.data()[word];

  const uint32_t *ourReaders = (readers ? readers : writers).data();
  const uint32_t *theirReaders = (other.readers ? other.readers : other.writers).data();
  for (uint64_t page = 0; pages && page << abi::tagPageShift < cells; ++page) {
    // An access marks the page of its first cell, and may reach into the next.
    const auto touches = [&](const OfObject &tags) {
      return tags.pages.data()[page] != 0 || (page > 0 && tags.pages.data()[page - 1] != 0);
    };
    if (!touches(*this) || !touches(other))
      continue;
    const bool startsHere = pages.data()[page] != 0 && other.pages.data()[page] != 0;
    const uint64_t begin = page << abi::tagPageShift;
    const uint64_t end = std::min(
        cells, begin + (startsHere ? uint64_t{1} << abi::tagPageShift : abi::mostTaggedCells));
    for (uint64_t cell = begin; cell < end; ++cell) {
      const uint32_t theirWriter = other.writers.data()[cell];
      collisions |= std::min(writers.data()[cell], theirWriter | theirReaders[cell]) |
                    std::min(theirWriter, ourReaders[cell]);
    }
  }
  return collisions != 0;
}

bool Tags::collidesWith(const Tags &other) const {
  for (size_t index = 0; index < all.size(); ++index)
    if (all[index].collidesWith(other.all[index]))
      return true;
  return false;
}

} // namespace kloupe::engine
