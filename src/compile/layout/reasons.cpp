#include "compile/layout/reasons.h"

#include "support/text.h"

#include <fmt/core.h>

namespace kloupe::compile::layout {
namespace {

/// The name of a scalar or vector in OpenCL C, whatever typedef the source used.
std::string openclName(const Type &type) {
  if (type.kind == Kind::Vector)
    return openclName(*type.element) + std::to_string(type.count);
  if (type.kind == Kind::Float)
    return type.size == 2 ? "half" : type.size == 4 ? "float" : "double";
  const char *name = type.size == 1   ? "char"
                     : type.size == 2 ? "short"
                     : type.size == 4 ? "int"
                                      : "long";
  return (type.kind == Kind::Signed ? "" : "u") + std::string(name);
}

bool isNumber(const Type &type) {
  return type.kind == Kind::Signed || type.kind == Kind::Unsigned || type.kind == Kind::Float;
}

Reason aboutBool(std::string cause) {
  return {"bool", std::move(cause), "use uchar and cl_uchar, or int and cl_int, in place of bool"};
}

Reason aboutPointer(std::string cause) {
  return {"pointer", std::move(cause),
          "store an index into a buffer (uint and cl_uint), and pass that buffer as an argument"};
}

Reason aboutSizeT(std::string cause) {
  return {"size_t", std::move(cause),
          "use ulong and cl_ulong, or uint and cl_uint, in place of size_t"};
}

std::string sizes(const Type &device, const Type &host) {
  const bool oneName = device.name == host.name;
  return fmt::format("{} takes {} on the device, but {} takes {} on the host",
                     oneName ? device.canonical : device.name, counted(device.size, "byte"),
                     oneName ? host.canonical : host.name, host.size);
}

Reason whyScalarsDiffer(const Type &device, const Type &host) {
  if (device.kind == Kind::Pointer || host.kind == Kind::Pointer)
    return aboutPointer(sizes(device, host) + ", and a host pointer means nothing on the device");
  if (device.kind == Kind::Bool || host.kind == Kind::Bool)
    return aboutBool(sizes(device, host));
  if (device.addressSized || host.addressSized)
    return aboutSizeT(sizes(device, host) + ": size_t is as wide as each side's addresses");
  const std::string fix = fmt::format("use cl_{} on the host", openclName(device));
  if (device.size == 8 && host.size == 4 && host.canonical.ends_with("long"))
    return {"long", "long always has 8 bytes in OpenCL C, but 4 on Windows and on 32-bit hosts",
            fix + ", or a fixed-width type from <stdint.h>"};
  if (device.size == host.size)
    return {"type",
            fmt::format("the device reads {} where the host writes {}", device.canonical,
                        host.canonical),
            fix};
  return {"type", sizes(device, host), fix};
}

} // namespace

const Type &firstScalar(const Type &type) {
  if (type.record != nullptr && !type.record->fields.empty())
    return firstScalar(*type.record->fields.front().type);
  return type.kind == Kind::Array || type.kind == Kind::Vector ? firstScalar(*type.element) : type;
}

const Type &innermost(const Type &type) {
  return type.kind == Kind::Array ? innermost(*type.element) : type;
}

bool differInMeaning(const Type &device, const Type &host) {
  const Type &ours = firstScalar(device);
  const Type &theirs = firstScalar(host);
  // A union has no one meaning, and a host keeps halves in integers.
  const Record *record = innermost(device).record;
  if (record != nullptr || !isNumber(ours) || !isNumber(theirs) ||
      (ours.size == 2 && theirs.size == 2))
    return false;
  const bool ourFloat = ours.kind == Kind::Float;
  return ourFloat != (theirs.kind == Kind::Float) || (ourFloat && ours.size != theirs.size);
}

Reason whyTypesDiffer(const Type &device, const Type &host) {
  const Type &ours = firstScalar(device);
  const Type &theirs = firstScalar(host);
  const Type &element = innermost(device);
  if (element.record == nullptr && (ours.size != theirs.size || differInMeaning(device, host)))
    return whyScalarsDiffer(ours, theirs);
  if (element.kind == Kind::Vector && element.count == 3 && host.size * 4 == device.size * 3) {
    const std::string name = openclName(element);
    return {"float3",
            fmt::format(
                "{} takes {} bytes on the device, as {}4 does, but the host's three {}s take {}",
                name, element.size, openclName(ours), openclName(ours), ours.size * 3),
            fmt::format("use cl_{} on the host; or {}[3] with vload3 and vstore3 in the kernel",
                        name, openclName(ours))};
  }
  if (device.kind == Kind::Array && host.kind == Kind::Array && device.count != host.count &&
      device.element->size == host.element->size)
    return {"array-length",
            fmt::format("the array has {} elements on the device and {} on the host", device.count,
                        host.count),
            "take the length from one macro that both sides share"};
  return {"type", sizes(device, host),
          element.record != nullptr ? "declare the same members on both sides"
                                    : fmt::format("use cl_{} on the host", openclName(element))};
}

Reason whyAlignmentDiffers(const Record &deviceRecord, const Field &device,
                           const Record &hostRecord, const Field &host) {
  if (hostRecord.packed || deviceRecord.packed)
    return {"packing",
            fmt::format("the {}'s struct is packed, so it lacks padding that the {}'s has",
                        hostRecord.packed ? "host" : "device",
                        hostRecord.packed ? "device" : "host"),
            "remove the #pragma pack or packed attribute, or pack both sides alike"};
  const Type &element = innermost(*device.type);
  const std::string cause =
      fmt::format("{} is aligned to {} bytes on the device, but {} to {} on the host",
                  device.type->name, device.align, host.type->name, host.align);
  const std::string realign =
      fmt::format("declare '{}' with alignas({}) on the host", host.name, device.align);
  if (element.kind == Kind::Vector && device.align > host.align)
    return {"vector-alignment", cause + ": a vector is aligned to its whole size",
            host.type->name.starts_with("cl_")
                ? realign
                : fmt::format("use cl_{}, or {}", openclName(element), realign)};
  return {"alignment", cause,
          device.align > host.align
              ? realign
              : fmt::format("declare '{}' with __attribute__((aligned({}))) in the kernel",
                            device.name, host.align)};
}

std::optional<Reason> hazardOf(const Type &device, const Type &host) {
  const Type &ours = innermost(device);
  const Type &theirs = innermost(host);
  if (ours.kind == Kind::Pointer || theirs.kind == Kind::Pointer)
    return aboutPointer(
        "a host pointer means nothing on the device, unless it points into shared virtual memory");
  if (ours.kind == Kind::Bool)
    return aboutBool("OpenCL leaves the size of bool to each device");
  if (ours.addressSized)
    return aboutSizeT("size_t has 4 bytes on devices with 32-bit addresses");
  return std::nullopt;
}

} // namespace kloupe::compile::layout
