// The map of MSVC link and of lld-link /map. It numbers the output sections and lists the groups
// in each, such as .text$mn, and then symbols with no sizes. So a symbol, and with it its object,
// owns the bytes up to the next symbol or the end of the group.
#include "hostcode/map/readers.h"

#include "formats/demangle.h"
#include "hostcode/scan.h"
#include "support/text.h"

#include <algorithm>
#include <map>

namespace kloupe::hostcode {
namespace {

struct Group {
  std::string_view name;
  uint64_t size = 0;
};

struct Named {
  std::string_view name;
  std::string_view object;
};

struct Segment {
  std::optional<uint64_t> address;
  std::map<uint64_t, Group> groups;  ///< By offset.
  std::map<uint64_t, Named> symbols; ///< By offset.
};

/// "LIBCMT:printf.obj" becomes "LIBCMT(printf.obj)".
std::string objectName(std::string_view text) {
  if (text.starts_with('<'))
    return std::string(text == "<common>" ? unknownObject : linkerObject);
  size_t colon = text.find(':');
  if (colon == std::string_view::npos)
    return std::string(text);
  return std::string(text.substr(0, colon)) + "(" + std::string(text.substr(colon + 1)) + ")";
}

/// The linker merges groups such as .idata and .bss into one of the three usual sections.
std::string sectionName(const Segment &segment) {
  auto base = [](std::string_view name) { return name.substr(0, name.find('$')); };
  for (std::string_view usual : {".text", ".rdata", ".data"})
    for (const auto &[offset, group] : segment.groups)
      if (base(group.name) == usual)
        return std::string(usual);
  std::string_view first = base(segment.groups.begin()->second.name);
  if (first == ".xdata" || first == ".idata" || first == ".edata")
    return ".rdata";
  return std::string(first == ".bss" ? ".data" : first);
}

void readRow(std::map<uint64_t, Segment> &segments, std::string_view line, bool amongSymbols) {
  std::string_view place = takeWord(line);
  size_t colon = place.find(':');
  if (colon == std::string_view::npos)
    return;
  std::optional<uint64_t> number = parseHex(place.substr(0, colon));
  std::optional<uint64_t> offset = parseHex(place.substr(colon + 1));
  std::string_view second = takeWord(line);
  // Section 0 holds absolute symbols.
  if (!number || !offset || *number == 0 || second.empty())
    return;
  if (!amongSymbols) {
    std::optional<uint64_t> size = parseHex(second.substr(0, second.size() - 1));
    if (size && *size > 0)
      segments[*number].groups[*offset] = {takeWord(line), *size};
    return;
  }
  std::optional<uint64_t> address = parseHex(takeWord(line));
  while (line.starts_with("f ") || line.starts_with("i "))
    takeWord(line);
  if (address) {
    segments[*number].address = *address - *offset;
    segments[*number].symbols.try_emplace(*offset, Named{second, line});
  }
}

MapSection sectionOf(const Segment &segment, uint64_t address) {
  MapSection section{sectionName(segment), address};
  for (const auto &[start, group] : segment.groups) {
    uint64_t end = start + group.size;
    section.size = std::max(section.size, end);
    auto next = segment.groups.upper_bound(start);
    end = next == segment.groups.end() ? end : std::min(end, next->first);
    std::string name(group.name);
    section.pieces.push_back({name, std::string(unknownObject), address + start, end - start});
    for (auto at = segment.symbols.lower_bound(start);
         at != segment.symbols.end() && at->first < end; ++at)
      section.pieces.push_back({name,
                                objectName(at->second.object),
                                address + at->first,
                                end - at->first,
                                {{formats::demangle(at->second.name), address + at->first}}});
  }
  return section;
}

} // namespace

std::optional<LinkMap> readMsvcMap(Lines lines) {
  constexpr std::string_view preferred = "Preferred load address is ";
  constexpr uint64_t page = 4096;
  Lines top = lines.first(std::min<size_t>(lines.size(), 20));
  auto baseLine =
      std::ranges::find_if(top, [&](auto line) { return trim(line).starts_with(preferred); });
  if (baseLine == top.end())
    return std::nullopt;

  std::map<uint64_t, Segment> segments;
  bool amongSymbols = false;
  for (std::string_view line : lines) {
    amongSymbols |= line.find("Publics by Value") != std::string_view::npos;
    readRow(segments, line, amongSymbols);
  }
  LinkMap map{.linker = "MSVC link"};
  uint64_t next = parseHex(trim(*baseLine).substr(preferred.size())).value_or(0) + page;
  for (const auto &[number, segment] : segments) {
    if (segment.groups.empty())
      continue;
    const MapSection &section =
        map.sections.emplace_back(sectionOf(segment, segment.address.value_or(next)));
    next = (section.address + section.size + page - 1) / page * page;
  }
  return map;
}

} // namespace kloupe::hostcode
