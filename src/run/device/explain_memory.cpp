// Names for the parts of objects, and the findings about single accesses.
#include "device/explain.h"

#include "support/text.h"

namespace kloupe::engine {
namespace {

using Kind = TypeInfo::Kind;

/// Pointers this close to zero came from a null pointer and a subscript.
constexpr uint64_t nullReach = uint64_t{1} << 32;

int64_t floorDivide(int64_t number, uint64_t size) {
  const auto divisor = static_cast<int64_t>(size);
  return number / divisor - (number % divisor < 0 ? 1 : 0);
}

/// Offsets come from faulty kernels, so their sums wrap rather than overflow.
int64_t plus(int64_t offset, uint64_t more) { return static_cast<int64_t>(offset + more); }
int64_t minus(int64_t offset, int64_t less) { return plus(offset, -static_cast<uint64_t>(less)); }

bool holds(int64_t start, uint64_t extent, int64_t offset, uint64_t size) {
  const auto inside = static_cast<uint64_t>(minus(offset, start));
  return inside <= extent && size <= extent - inside;
}

std::string verbOf(const Site &site, bool writes) {
  const std::string subject = site.builtin.empty() ? "" : fmt::format("`{}` ", site.builtin);
  return subject + (writes ? "writes" : "reads");
}

struct HostLayout {
  uint64_t size = 0;
  uint64_t alignment = 1;
};

/// The type's size as a host would lay it out that takes vectors for arrays, or that packs
/// everything. Each type comes after its parts in the table.
uint64_t hostSize(const KernelInfo &info, uint32_t wanted, bool packed) {
  std::vector<HostLayout> layouts;
  for (const TypeInfo &type : std::span(info.types).first(wanted + 1)) {
    HostLayout layout;
    const auto align = [&](uint64_t to) { layout.size = (layout.size + to - 1) / to * to; };
    if (type.kind == Kind::Scalar)
      layout = {type.size, packed ? 1 : std::max<uint64_t>(type.size, 1)};
    else if (type.kind != Kind::Struct)
      layout = {layouts[type.element].size * type.count, layouts[type.element].alignment};
    for (const TypeInfo::Field &field : type.fields) {
      const HostLayout &member = layouts[field.type];
      align(member.alignment);
      layout.size += member.size;
      layout.alignment = std::max(layout.alignment, member.alignment);
    }
    align(layout.alignment);
    layouts.push_back(layout);
  }
  return layouts.back().size;
}

} // namespace

std::string Explainer::nameOf(const abi::Object &object) const {
  const Variable &variable = info.variables[object.variable];
  if (variable.kind == Variable::Kind::Result)
    return fmt::format("(result of {})", variable.name);
  if (!variable.name.empty())
    return variable.name;
  const Storage *storage = object.detail->storage;
  if (storage && !storage->allocation->name.empty())
    return storage->allocation->name;
  if (storage && object.space == Space::Global)
    return fmt::format("({} at {:#x})",
                       binding.geometry.terms == findings::Terms::Cuda ? "allocation"
                                                                       : "shared memory",
                       object.address);
  return object.space == Space::Constant ? "(literal)" : "(temporary)";
}

Explainer::Part Explainer::whole(const abi::Object &object, int64_t offset) const {
  const Variable &variable = info.variables[object.variable];
  Part part{nameOf(object), variable.type, 0, object.detail->size,
            variable.kind == Variable::Kind::Pointee || variable.type == 0};
  if (const uint64_t period = object.detail->period) {
    part.start = static_cast<int64_t>(floorDivide(offset, period) * period);
    part.size = period;
  }
  return part;
}

std::string Explainer::spellElement(const abi::Object &object, uint64_t offset) const {
  const auto at = static_cast<int64_t>(offset);
  const Part part = narrowest(whole(object, at), at, 1);
  return fmt::format("`{}`", part.path);
}

uint32_t Explainer::elementOf(const Part &part) const {
  return part.isBuffer ? part.type : info.types[part.type].element;
}

/// The element, lane or member at the offset. An element may lie outside its array.
std::optional<Explainer::Part> Explainer::child(const Part &part, int64_t offset) const {
  const TypeInfo &type = info.types[part.type];
  const int64_t inside = minus(offset, part.start);
  if (part.isBuffer || type.kind == Kind::Array || type.kind == Kind::Vector) {
    const uint64_t size = std::max<uint64_t>(info.types[elementOf(part)].size, 1);
    const int64_t index = floorDivide(inside, size);
    std::string step = fmt::format("[{}]", index);
    if (!part.isBuffer && type.kind == Kind::Vector && static_cast<uint64_t>(index) < type.count)
      step = type.count <= 4 ? fmt::format(".{}", "xyzw"[index]) : fmt::format(".s{:x}", index);
    return Part{part.path + step, elementOf(part), plus(part.start, index * size), size};
  }
  for (const TypeInfo::Field &field : type.fields)
    if (const uint64_t size = info.types[field.type].size; holds(field.offset, size, inside, 1))
      return Part{part.path + (field.name.empty() ? "" : "." + field.name), field.type,
                  plus(part.start, field.offset), size};
  return std::nullopt;
}

Explainer::Part Explainer::narrowest(Part part, int64_t offset, uint64_t size,
                                     bool arraysOnly) const {
  for (;;) {
    const Kind kind = info.types[part.type].kind;
    if (!part.isBuffer && part.start == offset && part.size == size &&
        (!arraysOnly || kind == Kind::Array || kind == Kind::Vector))
      return part;
    const std::optional<Part> inner = child(part, offset);
    if (!inner || !holds(inner->start, inner->size, offset, size))
      return part;
    part = *inner;
  }
}

/// "`a[3].x`", or "`a[60]` to `a[63]`".
std::string Explainer::spell(const Part &within, int64_t offset, uint64_t size) const {
  // Without a type, a subscript would be taken for one of the source's.
  if (within.type == 0 && (binding.geometry.terms == findings::Terms::Cuda || info.lanes > 1))
    return fmt::format("{} at byte {} of `{}`", counted(size, "byte"), offset, within.path);
  const Part part = narrowest(within, offset, size);
  const TypeInfo &type = info.types[part.type];
  const bool isAllLanes =
      type.kind == Kind::Vector && type.count * info.types[type.element].size == size;
  if (part.start == offset && (part.size == size || isAllLanes) && !part.isBuffer)
    return fmt::format("`{}`", part.path);
  const std::optional<Part> first = child(part, offset);
  const std::optional<Part> last = child(part, plus(offset, size - 1));
  if (first && last)
    return fmt::format("`{}` to `{}`", first->path, last->path);
  return fmt::format("{} at byte {} of `{}`", counted(size, "byte"), minus(offset, part.start),
                     part.path);
}

/// "48 float3", or "12 bytes".
std::string Explainer::contents(const Part &part) const {
  const TypeInfo &element = info.types[elementOf(part)];
  if (element.size == 0 || part.size < element.size)
    return counted(part.size, "byte");
  const std::string elements = fmt::format("{} {}", part.size / element.size, element.name);
  const uint64_t rest = part.size % element.size;
  return rest == 0 ? elements : fmt::format("{} and {} more", elements, counted(rest, "byte"));
}

void Explainer::hintAtLayout(Finding &finding, const Part &buffer, const BadAccess &access) const {
  const TypeInfo &element = info.types[buffer.type];
  if (element.size <= 1 || access.offset < 0)
    return;
  const uint64_t index = access.offset / element.size;
  if (access.object.space == Space::Local) {
    if (index < buffer.size && buffer.size <= binding.geometry.groupSize)
      finding.hints.push_back(
          fmt::format("the size of local memory is given in bytes: {} {} take {}", buffer.size,
                      element.name, buffer.size * element.size));
    return;
  }
  for (const bool packed : {false, true}) {
    const uint64_t size = hostSize(info, buffer.type, packed);
    if (size == 0 || size >= element.size || buffer.size % size != 0 || index >= buffer.size / size)
      continue;
    finding.hints.push_back(fmt::format(
        "the buffer's {} bytes would fit {} {} of {} bytes{}, but in OpenCL C each takes {}",
        buffer.size, buffer.size / size, element.name, size,
        element.kind == Kind::Struct ? " (without padding)" : "", element.size));
    return;
  }
}

FindingKind Explainer::kindOf(const BadAccess &access) const {
  const abi::Object &object = access.object;
  if (object.address == 0)
    return FindingKind::NullAccess;
  if (access.isRetired)
    return FindingKind::UseAfterFree;
  if (access.leftWindow() || !holds(0, access.object.detail->size, access.offset, access.size))
    return access.writes ? FindingKind::OutOfBoundsWrite : FindingKind::OutOfBoundsRead;
  if (access.writes && access.object.detail->storage &&
      (object.writableSize == 0 || object.space == Space::Constant))
    return FindingKind::ReadOnlyWrite;
  return FindingKind::Misaligned;
}

void Explainer::outOfBounds(Finding &finding, const std::string &verb,
                            const BadAccess &access) const {
  Part array = whole(access.object, access.leftWindow() ? access.windowStart : access.offset);
  if (access.leftWindow() && holds(array.start, array.size, access.windowStart, 1)) {
    array = narrowest(array, access.windowStart, access.windowSize, true);
    if (array.start != access.windowStart || array.size != access.windowSize || array.isBuffer) {
      finding.message = fmt::format(
          "{} {} at byte {} of an array of {} in `{}`", verb, counted(access.size, "byte"),
          minus(access.offset, access.windowStart), counted(access.windowSize, "byte"), array.path);
      return;
    }
  }
  finding.message =
      fmt::format("{} {}, and `{}` holds {}", verb, spell(array, access.offset, access.size),
                  array.path, contents(array));
  if (array.isBuffer)
    hintAtLayout(finding, array, access);
}

void Explainer::badAccess(Finding &finding, const Site &site, const BadAccess &access) const {
  const std::string verb = verbOf(site, access.writes);
  const Part object = whole(access.object, access.offset);
  const auto target = [&] { return spell(object, access.offset, access.size); };
  finding.memoryAddress = access.object.address + access.offset;
  if (const Storage *storage = access.object.detail->storage)
    finding.hints = storage->allocation->history;
  switch (finding.kind) {
  case FindingKind::UseAfterFree:
    if (access.object.space != Space::Private) {
      finding.message = fmt::format("{} {}, which has been freed", verb, target());
      return;
    }
    finding.message = fmt::format("{} {}, whose function has returned", verb, target());
    if (const uint32_t place = info.variables[access.object.variable].place)
      finding.related = {fmt::format("`{}` is declared here", object.path), stackOf(place)};
    return;
  case FindingKind::NullAccess:
    if (access.object.detail != binding.objects.front().detail)
      finding.message = fmt::format("{} {}, and `{}` is null", verb, target(), object.path);
    else if (static_cast<uint64_t>(access.offset) + nullReach < 2 * nullReach)
      finding.message = fmt::format("{} through a null pointer, at offset {}", verb, access.offset);
    else
      finding.message =
          fmt::format("{} through the pointer {:#x}, which points into no buffer or variable", verb,
                      static_cast<uint64_t>(access.offset));
    return;
  case FindingKind::ReadOnlyWrite:
    finding.message = fmt::format("{} {}, and `{}` {}", verb, target(), object.path,
                                  access.object.space == Space::Constant ? "is constant memory"
                                                                         : "was created read-only");
    return;
  case FindingKind::Misaligned:
    finding.message = fmt::format("{} {} at byte {} of `{}`, which is not a multiple of {}", verb,
                                  counted(access.size, "byte"), access.offset - object.start,
                                  object.path, site.alignment);
    return;
  default:
    outOfBounds(finding, verb, access);
  }
}

void Explainer::againstAccess(Finding &finding, const Site &site, const abi::Object &object,
                              uint64_t offset, uint64_t size) const {
  const auto at = static_cast<int64_t>(offset);
  finding.message = fmt::format("{} {}, and `{}` was created {}-only",
                                verbOf(site, object.readOnly), spell(whole(object, at), at, size),
                                nameOf(object), object.readOnly ? "read" : "write");
}

} // namespace kloupe::engine
