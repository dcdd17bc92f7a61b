#include "launch/file/contents.h"

#include "launch/npy.h"
#include "support/large_pages.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::launch {
namespace {

/// Where the `index`th number of a list goes: it skips the padding of three-lane vectors.
uint64_t slotOf(ElementType type, uint64_t index) {
  return type.lanes == 3 ? index + (index / 3) : index;
}

uint64_t offsetOf(ElementType type, uint64_t index) {
  return slotOf(type, index) * sizeOf(type.scalar);
}

std::vector<uint8_t> readData(const Node &data, ElementType type) {
  const size_t length = data.isList() ? data.length() : 1;
  if (length == 0)
    data.reject("the list is empty");
  if (length % type.lanes != 0)
    data.reject("{} cannot make vectors of {}", counted(length, "number"), type.lanes);
  std::vector<uint8_t> bytes(length / type.lanes * type.size());
  for (size_t index = 0; index < length; ++index)
    (data.isList() ? data.at(index) : data).store(type.scalar, &bytes[offsetOf(type, index)]);
  return bytes;
}

/// In an outline `bytes` is empty, and otherwise it has `size` bytes.
void applyFill(const Node &fill, ElementType type, uint64_t size, std::vector<uint8_t> &bytes) {
  const std::vector<uint8_t> pattern =
      readData(fill, fill.isList() ? type : ElementType{type.scalar});
  if (size % pattern.size() != 0)
    fill.reject("a pattern of {} bytes does not divide {} bytes", pattern.size(), size);
  if (bytes.empty())
    return;
  std::ranges::copy(pattern, bytes.begin());
  for (size_t done = pattern.size(); done < bytes.size(); done *= 2)
    std::memcpy(&bytes[done], bytes.data(), std::min(done, bytes.size() - done));
}

template <typename Number, typename Make>
void generate(ElementType type, std::span<uint8_t> bytes, Make make) {
  const uint64_t length = bytes.size() / type.size() * type.lanes;
  for (uint64_t index = 0; index < length; ++index) {
    const auto number = static_cast<Number>(make(index));
    std::memcpy(&bytes[slotOf(type, index) * sizeof number], &number, sizeof number);
  }
}

void applyRange(const Node &range, ElementType type, std::vector<uint8_t> &bytes) {
  if (range.length() != 2)
    range.reject("expected [start, step], found {}", counted(range.length(), "number"));
  const auto startBits = range.at(0).integerBits();
  const auto stepBits = range.at(1).integerBits();
  if (startBits && stepBits && !isFloating(type.scalar)) {
    const auto bitsAt = [start = *startBits, step = *stepBits](uint64_t index) {
      return start + (index * step);
    };
    switch (sizeOf(type.scalar)) {
    case 1:
      return generate<uint8_t>(type, bytes, bitsAt);
    case 2:
      return generate<uint16_t>(type, bytes, bitsAt);
    case 4:
      return generate<uint32_t>(type, bytes, bitsAt);
    default:
      return generate<uint64_t>(type, bytes, bitsAt);
    }
  }
  const double start = range.at(0).number();
  const double step = range.at(1).number();
  const auto numberAt = [=](uint64_t index) {
    const double distance = step * static_cast<double>(index); // Rounded by itself, as NumPy does.
    return start + distance;
  };
  if (type.scalar == Scalar::Float)
    return generate<float>(type, bytes, numberAt);
  for (uint64_t index = 0; index < bytes.size() / type.size() * type.lanes; ++index)
    storeNumber(type.scalar, numberAt(index), &bytes[offsetOf(type, index)]);
}

Bytes readDataFile(const Node &file, ElementType type, Loader &loader) {
  Bytes bytes = loader.file(file);
  // Raw data can begin with anything, so a capture's .bin files are never taken for arrays.
  if (isNpy(bytes) && !file.text().ends_with(".bin")) {
    try {
      bytes = npyData(bytes, type.scalar, type.lanes);
    } catch (const Error &error) {
      file.reject("{}: {}", file.text(), error.what());
    }
  }
  return bytes;
}

RangeSet readWritten(const Node &written, uint64_t size) {
  RangeSet set;
  uint64_t previous = 0;
  for (const Node &pair : written.items()) {
    if (pair.length() != 2)
      pair.reject("expected [begin, end] in bytes");
    const Range range{pair.at(0).count(previous), pair.at(1).count(pair.at(0).count())};
    if (range.end > size)
      pair.reject("ends at byte {}, but the buffer has {}", range.end, size);
    set.add(range);
    previous = range.end;
  }
  return set;
}

void checkPackedSize(const Node &node, uint64_t size, const RangeSet &written) {
  uint64_t total = 0;
  for (const Range &range : written.ranges())
    total += range.end - range.begin;
  if (total != size)
    node.reject("the written ranges have {} bytes, but the packed contents have {}", total, size);
}

/// Spreads bytes that were stored back to back over the written ranges.
void unpack(const Bytes &packed, Memory &memory) {
  const uint8_t *next = packed.data();
  for (const Range &range : memory.written.ranges()) {
    std::memcpy(&memory.bytes[range.begin], next, range.end - range.begin);
    next += range.end - range.begin;
  }
}

/// The one key that gives the contents, or "" if there is none.
std::string contentKey(const Node &node) {
  std::string found;
  for (const char *key : {"data", "fill", "range", "file"}) {
    if (node.has(key) && !found.empty())
      node.reject("has both \"{}\" and \"{}\"; give one", found, key);
    if (node.has(key))
      found = key;
  }
  return found;
}

void checkListedSize(const Node &listed, uint64_t size, ElementType type,
                     std::optional<uint64_t> count) {
  if (size == 0)
    listed.reject("is empty");
  if (size % type.size() != 0)
    listed.reject("has {} bytes, which is no whole number of {}-byte elements", size, type.size());
  if (count && *count != size / type.size())
    listed.reject("has {} ({} bytes), but there is room for {}",
                  counted(size / type.size(), "element"), size, *count);
}

struct Laid {
  std::vector<uint8_t> bytes;
  size_t alignment = 1;
};

void padTo(std::vector<uint8_t> &bytes, size_t alignment) {
  bytes.resize((bytes.size() + alignment - 1) / alignment * alignment);
}

Laid layOut(const Node &node) {
  if (!node.has("struct")) {
    node.allowKeys({"value", "data"});
    const ElementType type = node.require("value").elementType();
    return {readData(node.require("data"), type), type.size()};
  }
  node.allowKeys({"struct"});
  Laid whole;
  for (const Node &field : node.require("struct").items()) {
    const Laid part = layOut(field);
    padTo(whole.bytes, part.alignment);
    whole.bytes.insert(whole.bytes.end(), part.bytes.begin(), part.bytes.end());
    whole.alignment = std::max(whole.alignment, part.alignment);
  }
  padTo(whole.bytes, whole.alignment);
  return whole;
}

} // namespace

std::vector<std::string> withContentKeys(std::vector<std::string> keys) {
  keys.insert(keys.end(), {"data", "fill", "range", "file", "written", "packed", "output"});
  return keys;
}

Contents readContents(const Node &node, ElementType type, std::optional<uint64_t> count,
                      Loader &loader) {
  const std::string key = contentKey(node);
  const bool listed = key == "data" || key == "file";
  const bool packed = node.has("packed") && node.require("packed").boolean();
  if (packed && !(listed && node.has("written")))
    node.reject(R"("packed" needs "written", and "data" or "file")");

  Bytes given;
  if (listed)
    given = key == "data" ? Bytes::own(readData(node.require(key), type))
                          : readDataFile(node.require(key), type, loader);
  uint64_t size = given.size();
  if (listed && !packed) {
    checkListedSize(node.require(key), size, type, count);
  } else if (!count) {
    node.reject("\"count\" is missing");
  } else {
    if (!node.has("output")) // Otherwise a file of that size vouches for it.
      loader.spend(node, *count, type.size());
    size = *count > UINT64_MAX / type.size() ? UINT64_MAX : *count * type.size();
  }

  Memory memory{.element = type.scalar};
  if (const auto output = node.find("output")) {
    const Bytes expected = readDataFile(*output, type, loader);
    if (expected.size() != size)
      output->reject("has {} bytes, but the buffer has {}", expected.size(), size);
    memory.output.emplace(expected.data(), expected.data() + (loader.keepsContents() ? size : 0));
  }
  if (const auto written = node.find("written"))
    memory.written = readWritten(*written, size);
  else if (!key.empty())
    memory.written = RangeSet::whole(size);
  if (packed)
    checkPackedSize(node, given.size(), memory.written);

  if (loader.keepsContents()) {
    reserveInLargePages(memory.bytes, size);
    if (!packed)
      memory.bytes.assign(given.span().begin(), given.span().end());
    memory.bytes.resize(size);
    if (packed)
      unpack(given, memory);
  }
  if (key == "fill")
    applyFill(node.require(key), type, size, memory.bytes);
  else if (key == "range")
    applyRange(node.require(key), type, memory.bytes);
  return {std::move(memory), size};
}

ValueArgument readValue(const Node &node) {
  ValueArgument value{layOut(node).bytes, std::nullopt};
  if (const auto type = node.find("value"))
    value.element = type->elementType().scalar;
  return value;
}

} // namespace kloupe::launch
