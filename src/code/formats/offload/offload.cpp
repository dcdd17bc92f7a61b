#include "formats/offload/offload.h"

#include "support/error.h"

namespace kloupe::formats::offload {

std::vector<model::Part> findAll(const Bytes &bytes, std::string_view magic, const Format &format,
                                 const ReadOptions &options, uint64_t (*measure)(const Bytes &)) {
  // Programs that handle these formats hold the magic as a string, so a few misses are usual.
  constexpr unsigned mostMisses = 1000;
  std::vector<model::Part> found;
  unsigned misses = 0;
  for (uint64_t at = 0; at < bytes.size();) {
    at = bytes.text().find(magic, at);
    if (at == std::string_view::npos)
      break;
    if (misses == mostMisses) {
      options.diagnostics.damage("at offset {:#x}: the search for '{}' stops after {} false starts",
                                 bytes.origin() + at, format.name, mostMisses);
      break;
    }
    Bytes rest = bytes.from(at, format.description);
    try {
      Bytes container = rest.slice(0, std::min(measure(rest), rest.size()), format.description);
      found.push_back(model::Part::of(fmt::format("{:#x}", container.origin()), container,
                                      std::string(format.name)));
      at += std::max<uint64_t>(container.size(), 1);
    } catch (const Error &) {
      ++misses;
      ++at;
    }
  }
  return found;
}

bool splitSequence(const Bytes &bytes, uint64_t size, const Format &format,
                   const ReadOptions &options, Contents &contents) {
  if (size >= bytes.size() || format.search(bytes.from(size, ""), options).empty())
    return false;
  std::vector<model::Part> parts = format.search(bytes, options);
  if (parts.size() < 2)
    return false;
  contents.parts = std::move(parts);
  return true;
}

} // namespace kloupe::formats::offload
