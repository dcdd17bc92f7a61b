// Two records are walked field by field. The first difference gets its own reason; a later field
// that has merely been pushed along says so and inherits it.
#include "compile/layout/compare.h"

#include "compile/layout/reasons.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace kloupe::compile::layout {
namespace {

uint64_t alignUp(uint64_t value, uint64_t align) { return (value + align - 1) / align * align; }

bool looksLikePadding(const Field &field) {
  std::string name = field.name;
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return char(std::tolower(c)); });
  return std::ranges::any_of(std::array{"pad", "reserved", "unused", "dummy"},
                             [&](const char *word) { return name.find(word) != name.npos; });
}

/// For each device field, the host's: by name, or else the next that no device field names.
std::vector<const Field *> matchFields(const std::vector<Field> &device,
                                       const std::vector<Field> &host) {
  std::vector<const Field *> matches;
  auto next = host.begin();
  for (const Field &field : device) {
    auto found = std::ranges::find(host, field.name, &Field::name);
    if (found == host.end()) {
      found = std::find_if(next, host.end(), [&](const Field &each) {
        return looksLikePadding(field) || !looksLikePadding(each);
      });
      const bool isTaken =
          found != host.end() && std::ranges::count(device, found->name, &Field::name) != 0;
      if (isTaken || (found != host.end() && looksLikePadding(field) != looksLikePadding(*found)))
        found = host.end();
    }
    matches.push_back(found == host.end() ? nullptr : &*found);
    if (found != host.end())
      next = found + 1;
  }
  return matches;
}

class Comparer {
public:
  Comparison result;

  /// Compares the pair once, and gives the reason for its first difference.
  std::optional<Reason> compareTypes(const Type &device, const Type &host) {
    const auto identity = [](const Type &type) {
      return type.record != nullptr ? static_cast<const void *>(type.record) : &type;
    };
    const auto [entry, isNew] = known.try_emplace({identity(device), identity(host)});
    if (!isNew)
      return entry->second;
    result.compared.push_back({&device, &host});
    if (device.record != nullptr && host.record != nullptr)
      return entry->second = Records(*this, device, host).compare();
    if (device.size == host.size && !differInMeaning(device, host))
      return std::nullopt;
    entry->second = whyTypesDiffer(device, host);
    result.mismatches.push_back({displayName(device),
                                 displayName(host),
                                 "",
                                 {0, device.size},
                                 Extent{0, host.size},
                                 *entry->second});
    return entry->second;
  }

private:
  class Records {
  public:
    Records(Comparer &owner, const Type &device, const Type &host)
        : owner(owner), device(device), host(host), deviceFields(visibleFields(device)),
          hostFields(visibleFields(host)), matches(matchFields(deviceFields, hostFields)) {}

    std::optional<Reason> compare() {
      for (size_t i = 0; i < deviceFields.size(); ++i) {
        if (matches[i] != nullptr)
          compareField(deviceFields[i], *matches[i]);
        else if (!isCovered(deviceFields[i]))
          add(deviceFields[i].name, {deviceFields[i].offset, deviceFields[i].size}, std::nullopt,
              {"missing-field",
               fmt::format("the host's type has no field '{}'", deviceFields[i].name),
               "declare the same fields on both sides"});
      }
      if (device.size != host.size)
        compareSizes();
      return first;
    }

  private:
    bool isMatched(const Field &field) const { return std::ranges::count(matches, &field) != 0; }

    /// A field of the device's alone does no harm as padding, or as another view of a union.
    bool isCovered(const Field &field) const {
      return looksLikePadding(field) || std::ranges::any_of(deviceFields, [&](const Field &other) {
               return &other != &field && other.offset <= field.offset &&
                      field.offset < other.offset + other.size;
             });
    }

    /// Whether the host leaves room after a shorter field, as in `float p[3]; float pad;`.
    bool isPaddedTo(const Field &field, uint64_t size) const {
      return field.offset + size <= host.size &&
             std::ranges::none_of(hostFields, [&](const Field &other) {
               return other.offset > field.offset && other.offset < field.offset + size &&
                      isMatched(other);
             });
    }

    void add(const std::string &field, Extent ours, std::optional<Extent> theirs, Reason reason,
             bool isInherited = false) {
      owner.result.mismatches.push_back({displayName(device), displayName(host), field, ours,
                                         theirs, reason, isInherited ? latestField : ""});
      if (!first)
        first = reason;
      if (!isInherited) {
        latest = std::move(reason);
        latestField = field;
      }
    }

    void compareField(const Field &ours, const Field &theirs) {
      Extent deviceExtent{ours.offset, ours.size};
      Extent hostExtent{theirs.offset, theirs.size};
      if (ours.type->kind == Kind::Array && theirs.type->kind == Kind::Array &&
          ours.type->count == theirs.type->count) {
        deviceExtent.stride = ours.type->element->size;
        hostExtent.stride = theirs.type->element->size;
      }
      const Type &ourElement = innermost(*ours.type);
      const Type &theirElement = innermost(*theirs.type);
      std::optional<Reason> inner;
      if (ourElement.record != nullptr && theirElement.record != nullptr)
        inner = owner.compareTypes(ourElement, theirElement);

      const bool isPaddedVector = ours.type->kind == Kind::Vector && ours.type->count == 3 &&
                                  theirs.size * 4 == ours.size * 3 && isPaddedTo(theirs, ours.size);
      const bool typeDiffers =
          !looksLikePadding(ours) && ((ours.size != theirs.size && !isPaddedVector) ||
                                      differInMeaning(*ours.type, *theirs.type));
      if (theirs.bitField) {
        add(ours.name, deviceExtent, hostExtent,
            {"bit-field", "the host's field is a bit-field, which OpenCL C does not have",
             "use a whole integer and masks on both sides"});
      } else if (typeDiffers) {
        add(ours.name, deviceExtent, hostExtent,
            inner && ourElement.size != theirElement.size
                ? *inner
                : whyTypesDiffer(*ours.type, *theirs.type));
      } else if (ours.offset != theirs.offset && !looksLikePadding(ours)) {
        const std::optional<Reason> own = whyMoved(ours, theirs);
        add(ours.name, deviceExtent, hostExtent, own ? *own : *latest, !own);
      } else if (std::optional<Reason> hazard = hazardOf(*ours.type, *theirs.type)) {
        owner.result.hazards.push_back({displayName(device), ours.name, std::move(*hazard)});
      }
      deviceEnd = ours.offset + ours.size;
      hostEnd = theirs.offset + (isPaddedVector ? ours.size : theirs.size);
    }

    /// A host field in [from, to) that the device does not have.
    std::optional<Reason> extraField(uint64_t from, uint64_t to) const {
      for (const Field &field : hostFields)
        if (field.offset >= from && field.offset < to && !isMatched(field))
          return Reason{"extra-field",
                        fmt::format("only the host's type has the field '{}'", field.name),
                        "declare the same fields on both sides"};
      return std::nullopt;
    }

    /// Nothing if an earlier difference explains it.
    std::optional<Reason> whyMoved(const Field &ours, const Field &theirs) const {
      if (host.record->hasVirtualTable && !latest)
        return Reason{"virtual",
                      "the host's class has virtual members, so it starts with a hidden pointer",
                      "send a plain struct with no virtual function or base"};
      const auto isOutOfOrder = [&](const Field *const &other) {
        const bool laterOnDevice = &other - matches.data() > &ours - deviceFields.data();
        return other != nullptr && (other > &theirs) != laterOnDevice;
      };
      if (std::ranges::any_of(matches, isOutOfOrder))
        return Reason{"order", "the fields are declared in a different order",
                      "declare them in the same order on both sides"};
      if (std::optional<Reason> extra = extraField(hostEnd, theirs.offset);
          extra && theirs.offset > ours.offset)
        return extra;
      const uint64_t hostAlign = host.record->packed ? 1 : theirs.align;
      const bool ownAlignmentCounts = alignUp(deviceEnd, hostAlign) != ours.offset;
      if (latest && (!ownAlignmentCounts || ours.align == hostAlign))
        return std::nullopt;
      if (ours.align == hostAlign && !device.record->packed)
        return Reason{"padding", "the two sides have different padding fields before it",
                      "declare the same padding on both sides"};
      return whyAlignmentDiffers(*device.record, ours, *host.record, theirs);
    }

    void compareSizes() {
      const Extent ours{0, device.size};
      const Extent theirs{0, host.size};
      if (latest)
        return add("", ours, theirs, *latest, true);
      if (std::optional<Reason> extra = extraField(hostEnd, host.size);
          extra && host.size > device.size)
        return add("", ours, theirs, *extra);
      // The strictest member sets the alignment, and so the padding at the end.
      for (size_t i = 0; i < deviceFields.size(); ++i) {
        const bool isStrictest = deviceFields[i].align == device.align || device.record->packed;
        if (matches[i] != nullptr && device.align != host.align && isStrictest &&
            (deviceFields[i].align != matches[i]->align ||
             host.record->packed != device.record->packed))
          return add(
              "", ours, theirs,
              whyAlignmentDiffers(*device.record, deviceFields[i], *host.record, *matches[i]));
      }
      add("", ours, theirs,
          {"padding",
           fmt::format("the type is aligned to {} bytes on the device and to {} on the host, and "
                       "ends with different padding",
                       device.align, host.align),
           fmt::format(
               "give it the same alignment and padding on both sides, so that it takes {} bytes",
               device.size)});
    }

    Comparer &owner;
    const Type &device;
    const Type &host;
    const std::vector<Field> deviceFields;
    const std::vector<Field> hostFields;
    const std::vector<const Field *> matches;
    uint64_t deviceEnd = 0;
    uint64_t hostEnd = 0;
    std::optional<Reason> first;
    std::optional<Reason> latest;
    std::string latestField;
  };

  std::map<std::pair<const void *, const void *>, std::optional<Reason>> known;
};

} // namespace

Comparison compare(std::span<const TypePair> pairs) {
  Comparer comparer;
  for (const TypePair &pair : pairs)
    comparer.compareTypes(*pair.device, *pair.host);
  return std::move(comparer.result);
}

} // namespace kloupe::compile::layout
