#include "compile/layout/pairing.h"

#include <algorithm>

namespace kloupe::compile::layout {
namespace {

/// The names under which the host may declare a device type.
std::vector<std::string> namesOf(const Type &type) {
  if (type.record != nullptr)
    return type.record->names;
  return {type.name.substr(type.name.rfind(' ') + 1)}; // Without "enum".
}

/// Whether the host ever fills in a vector or typedef: it never does for local memory.
bool comesFromHost(const Type &type, const std::vector<Kernel> &kernels) {
  return std::ranges::any_of(kernels, [&](const Kernel &kernel) {
    return std::ranges::any_of(kernel.arguments, [&](const Argument &argument) {
      const Type *data = argument.type;
      while (data->kind == Kind::Pointer || data->kind == Kind::Array)
        data = data->element;
      return data->name == type.name &&
             argument.type->canonical.find("__local") == std::string::npos;
    });
  });
}

} // namespace

Wanted wantedFromHost(const Types &device, std::span<const NamePair> named) {
  Wanted wanted;
  for (const Type *type : device.reached)
    for (const std::string &name : namesOf(*type))
      wanted.names.insert(name);
  for (const NamePair &pair : named)
    wanted.names.insert(pair.host);
  return wanted;
}

Pairing compareByName(const Types &device, const Types &host, std::span<const NamePair> named) {
  std::vector<TypePair> pairs;
  for (const NamePair &pair : named)
    pairs.push_back({device.byName.at(pair.device), host.byName.at(pair.host)});
  Pairing result;
  for (const Type *type : device.reached) {
    const std::vector<std::string> names = namesOf(*type);
    const auto isPaired = [&](const NamePair &pair) {
      return std::ranges::count(names, pair.device) != 0;
    };
    if (std::ranges::any_of(named, isPaired) ||
        (type->record == nullptr && !comesFromHost(*type, device.kernels)))
      continue;
    const auto name =
        std::ranges::find_if(names, [&](const auto &each) { return host.byName.contains(each); });
    if (name != names.end())
      pairs.push_back({type, host.byName.at(*name)});
    else if (type->record != nullptr && !names.empty())
      result.unmatched.push_back(type);
  }
  result.comparison = compare(pairs);
  // A record that another holds is compared through that one, whatever the host calls it.
  std::erase_if(result.unmatched, [&](const Type *type) {
    return std::ranges::any_of(result.comparison.compared, [&](const TypePair &pair) {
      return pair.device->record == type->record;
    });
  });
  return result;
}

} // namespace kloupe::compile::layout
