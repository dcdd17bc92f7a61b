#include "debug/expression/value.h"

#include "support/error.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>

namespace kloupe::debug {
namespace {

/// Values larger than this stay references to the kernel's memory.
constexpr uint64_t largestFrozen = uint64_t{1} << 20;

void readPart(const Value &value, uint64_t offset, std::span<uint8_t> bytes,
              std::span<uint8_t> unset, Context &context) {
  uint64_t at = value.address + offset;
  if (!value.snapshot)
    return context.read(at, bytes, unset);
  if (at > value.snapshot->bytes.size() || bytes.size() > value.snapshot->bytes.size() - at)
    fail("the index is outside the saved value");
  std::copy_n(value.snapshot->bytes.data() + at, bytes.size(), bytes.data());
  std::copy_n(value.snapshot->unset.data() + at, unset.size(), unset.data());
}

std::span<uint8_t> bytesOf(uint64_t &word, uint64_t count) {
  return {reinterpret_cast<uint8_t *>(&word), count};
}

uint64_t laneOffset(const Value &value, unsigned lane) {
  return (value.swizzled ? value.places[lane] : lane) * value.type->lane().size;
}

} // namespace

Value Value::at(const Type &type, uint64_t address, Space space) {
  Value value(type);
  value.inMemory = true;
  value.address = address;
  value.space = space;
  return value;
}

Value Value::integer(const Type &type, uint64_t number) {
  Value value(type);
  value.loaded = true;
  value.setBits(0, number);
  return value;
}

Value Value::real(const Type &type, double number) {
  Value value(type);
  value.loaded = true;
  value.setNumber(0, number);
  return value;
}

Value Value::of(const Type &type, std::vector<uint8_t> bytes, std::vector<uint8_t> unset) {
  bytes.resize(type.size);
  unset.resize(type.size);
  Value value = at(type, 0, Space::Private);
  value.snapshot = std::make_shared<Snapshot>(Snapshot{std::move(bytes), std::move(unset)});
  return value;
}

std::optional<Value> UserValues::find(std::string_view name) const {
  if (auto variable = variables.find(name); variable != variables.end())
    return variable->second;
  if (!name.starts_with('$'))
    return std::nullopt;
  // $N counts from the first value, and $$N back from the last.
  bool backwards = name == "$" || name.starts_with("$$");
  std::string_view digits = name.substr(name.starts_with("$$") ? 2 : 1);
  size_t number = digits.empty() ? name.size() - 1 : SIZE_MAX;
  if (std::from_chars(digits.begin(), digits.end(), number).ptr != digits.end())
    return std::nullopt;
  if (backwards)
    number = history.size() - std::min(number, history.size());
  if (number == 0 || number > history.size())
    fail("the history has no value {}", name);
  return history[number - 1];
}

double Value::number(unsigned lane) const {
  const Type &scalar = type->lane();
  uint64_t raw = lanes[lane];
  if (!scalar.isFloat())
    return scalar.kind == Type::Kind::Signed ? static_cast<double>(static_cast<int64_t>(raw))
                                             : static_cast<double>(raw);
  if (scalar.size == 2)
    return std::bit_cast<_Float16>(static_cast<uint16_t>(raw));
  return scalar.size == 4 ? std::bit_cast<float>(static_cast<uint32_t>(raw))
                          : std::bit_cast<double>(raw);
}

void Value::setBits(unsigned lane, uint64_t bits) {
  const Type &scalar = type->lane();
  uint64_t spare = 64 - 8 * scalar.size;
  lanes[lane] = scalar.kind == Type::Kind::Signed ? static_cast<int64_t>(bits << spare) >> spare
                                                  : bits << spare >> spare;
}

void Value::setNumber(unsigned lane, double number) {
  uint64_t size = type->lane().size;
  lanes[lane] = size == 2   ? std::bit_cast<uint16_t>(static_cast<_Float16>(number))
                : size == 4 ? std::bit_cast<uint32_t>(static_cast<float>(number))
                            : std::bit_cast<uint64_t>(number);
}

void load(Value &value, Context &context) {
  if (value.loaded)
    return;
  const Type &type = *value.type;
  if (type.isArray() && !value.snapshot) {
    value = Value::integer(context.types().pointer(*type.element, value.space), value.address);
    return;
  }
  if (type.isArray() || type.isRecord() || type.size == 0)
    fail("a value of type {} is not a number or a pointer", typeName(type));
  for (unsigned lane = 0; lane < type.laneCount(); ++lane) {
    uint64_t bits = 0;
    uint64_t unset = 0;
    uint64_t size = type.lane().size;
    readPart(value, laneOffset(value, lane), bytesOf(bits, size), bytesOf(unset, size), context);
    value.setBits(lane, bits);
    value.unsetLanes |= (unset != 0) << lane;
  }
  value.loaded = true;
}

Snapshot copyBytes(const Value &value, Context &context, uint64_t limit) {
  uint64_t size = value.type->size;
  bool fromLanes = value.loaded || value.swizzled;
  if (!fromLanes && std::min(size, limit) > 0) {
    // Fail on a bad extent before making room for it.
    uint64_t last = 0;
    readPart(value, std::min(size, limit) - 1, bytesOf(last, 1), bytesOf(last, 1), context);
    readPart(value, 0, bytesOf(last, 1), bytesOf(last, 1), context);
    size = std::min(size, limit);
  }
  Snapshot copy{std::vector<uint8_t>(size), std::vector<uint8_t>(size)};
  if (!fromLanes) {
    if (size > 0)
      readPart(value, 0, copy.bytes, copy.unset, context);
    return copy;
  }
  Value lanes = value;
  load(lanes, context);
  uint64_t laneSize = value.type->lane().size;
  for (unsigned lane = 0; lane < value.type->laneCount(); ++lane) {
    std::memcpy(&copy.bytes[lane * laneSize], &lanes.lanes[lane], laneSize);
    std::memset(&copy.unset[lane * laneSize], lanes.isUnset(lane) ? 0xff : 0, laneSize);
  }
  return copy;
}

Value freeze(Value value, Context &context) {
  if (!value.type->isArray() && !value.type->isRecord()) {
    load(value, context);
    value.inMemory = value.swizzled = false;
  } else if (value.type->size <= largestFrozen) {
    value.snapshot = std::make_shared<Snapshot>(copyBytes(value, context));
    value.address = 0;
  }
  return value;
}

Value partOf(const Value &whole, const Type &type, uint64_t offset) {
  Value part = Value::at(type, whole.address + offset, whole.space);
  part.snapshot = whole.snapshot;
  return part;
}

Value memberOf(const Value &record, const Member &member, Context &context) {
  const Value part = partOf(record, *member.type, member.offset);
  if (member.bits == 0)
    return part;
  auto field = [&](uint64_t word) { return word >> member.firstBit << (64 - member.bits); };
  const uint64_t size = std::min((member.firstBit + member.bits + 7) / 8, 8);
  uint64_t bits = 0;
  uint64_t unset = 0;
  readPart(part, 0, bytesOf(bits, size), bytesOf(unset, size), context);
  Value value =
      Value::integer(*member.type, member.type->kind == Type::Kind::Signed
                                       ? static_cast<int64_t>(field(bits)) >> (64 - member.bits)
                                       : field(bits) >> (64 - member.bits));
  value.unsetLanes = field(unset) != 0;
  return value;
}

void store(const Value &target, const Value &source, Context &context) {
  if (!target.inMemory || target.snapshot)
    fail("the left side of the assignment is not in the kernel's memory");
  if (source.unsetLanes != 0)
    fail("the right side of the assignment is unset");
  Snapshot copy = copyBytes(source, context);
  if (!target.type->isVector())
    return context.write(target.address, copy.bytes);
  uint64_t size = target.type->lane().size;
  for (unsigned lane = 0; lane < target.type->laneCount(); ++lane)
    context.write(target.address + laneOffset(target, lane), {&copy.bytes[lane * size], size});
}

} // namespace kloupe::debug
