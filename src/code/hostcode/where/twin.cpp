#include "hostcode/where/twin.h"

#include "formats/demangle.h"
#include "formats/host/dwarf.h"
#include "hostcode/where/debug_info.h"
#include "hostcode/where/in_modules.h"
#include "support/error.h"
#include "support/files.h"

#include <algorithm>

namespace kloupe::hostcode {
namespace {

using formats::host::Symbol;

/// Maps hold demangled names, and demanglers differ in their spaces.
std::string comparable(std::string_view name) {
  std::string plain = formats::demangle(name);
  std::erase(plain, ' ');
  return plain;
}

} // namespace

Twin::Twin(const formats::host::Image &original, isa::host::HostDecoder &originalDecoder,
           std::string file, Diagnostics reports)
    : program(original), programDecoder(originalDecoder), path(std::move(file)),
      diagnostics(std::move(reports)) {
  Bytes bytes = readFile(path);
  twin = withContext(path, [&] { return readImage(bytes, formats::host::Depth::Symbols); });
  if (twin->isa != program.isa)
    fail("{}: the twin is for {}, but the program is for {}", path, twin->arch, program.arch);
  decoder = isa::host::makeHostDecoder(*twin, {});
  for (const Extent &function : twin->functions)
    for (const Symbol &symbol : twin->symbolsAt(function.place))
      byName.emplace(comparable(symbol.name), &function);
}

const CodePattern &Twin::patternOf(const Extent &function) {
  return patterns.try_emplace(&function, *twin, function, *decoder).first->second;
}

/// Whether the twin's `function` is the code at `start`, in the program's function `host`.
bool Twin::fits(const Extent &function, const Extent &host, Place start, std::string &objection) {
  if (host.exact && function.exact && host.size != function.size)
    return false;
  const CodePattern &pattern = patternOf(function);
  uint64_t skipped = start.address - host.place.address;
  Bytes code = program.bytesAt(start).slice(0, host.size - skipped, "code");
  if (!pattern.matches(code))
    return false;
  if (!host.leftOver && !formats::host::isPadding(code.from(pattern.size(), "code"), program.isa))
    return false;
  auto used =
      programDecoder.references(program.function({start, std::min(code.size(), function.size)}));
  std::optional<std::string> reason = pattern.objection(program, start.address, used);
  objection = reason.value_or(objection);
  return !reason;
}

Twin::Match Twin::weigh(const Extent &function, Place start) {
  constexpr int farthest = 16;
  Match match{&function, start, {0, !twin->relocatable && start.address == function.place.address}};
  auto index = &function - twin->functions.data();
  for (int step : {-1, 1}) {
    for (auto next = index + step;
         next >= 0 && next < std::ssize(twin->functions) && std::abs(next - index) <= farthest;
         next += step) {
      const Extent &neighbour = twin->functions[next];
      Place there{start.section, start.address + neighbour.place.address - function.place.address};
      if (neighbour.place.section != function.place.section ||
          !patternOf(neighbour).matches(program.bytesAt(there)))
        break;
      ++match.support.first;
    }
  }
  return match;
}

std::vector<Twin::Match> Twin::matchesAt(Place place, const std::vector<const Extent *> &candidates,
                                         std::string &objection) {
  const Extent &host = *program.functionOver(place);
  uint64_t offset = place.address - host.place.address;
  std::vector<Match> matches;
  for (const Extent *function : candidates) {
    // In code with no known boundaries, the function may start anywhere before the address.
    for (uint64_t back = host.leftOver ? 0 : offset; back <= offset && back < function->size;
         ++back)
      if (Place start{place.section, place.address - back}; fits(*function, host, start, objection))
        matches.push_back(weigh(*function, start));
  }
  std::ranges::sort(matches, std::greater(), &Match::support);
  return matches;
}

/// Another function of the program that has as good a claim to the twin's function.
const Twin::Extent *Twin::rivalOf(const Match &match, const std::string &name) {
  const Extent *own = program.functionOver(match.start);
  if (!name.empty() && (!own->symbol || own->symbol->global))
    return nullptr;
  std::string unused;
  for (const Extent &other : program.functions) {
    if (!name.empty() && (!other.symbol || other.symbol->name != own->symbol->name))
      continue;
    for (uint64_t offset = 0; offset < (other.leftOver ? other.size : 1); ++offset) {
      Place start{other.place.section, other.place.address + offset};
      if (start != match.start && fits(*match.function, other, start, unused) &&
          weigh(*match.function, start).support >= match.support)
        return &other;
    }
  }
  return nullptr;
}

std::vector<const Twin::Extent *> Twin::candidatesFor(Place place, const std::string &name) {
  std::vector<const Extent *> candidates;
  if (name.empty()) {
    for (const Extent &function : twin->functions)
      candidates.push_back(&function);
    return candidates;
  }
  std::vector<std::string> names{comparable(name)};
  for (const Symbol &alias : program.symbolsAt(program.functionOver(place)->place))
    names.push_back(comparable(alias.name));
  for (const std::string &wanted : names)
    for (auto [next, end] = byName.equal_range(wanted); next != end; ++next)
      if (std::ranges::find(candidates, next->second) == candidates.end())
        candidates.push_back(next->second);
  if (candidates.empty())
    fail("the twin has no function called {}", formats::demangle(name));
  return candidates;
}

Twin::Match Twin::find(Place place, const std::string &name) {
  std::string objection;
  std::vector<Match> matches = matchesAt(place, candidatesFor(place, name), objection);
  if (matches.empty())
    fail("the code differs in the twin ({}); rebuild from the same source, with the same compiler "
         "and options plus -g",
         !objection.empty() ? objection
         : name.empty()     ? "none of its functions is this one"
                            : "its " + formats::demangle(name) + " has other instructions");
  if (matches.size() > 1 && matches[1].support == matches[0].support)
    fail("the twin's {} and {} both have this code, so the line is uncertain",
         nameOf(*matches[0].function), nameOf(*matches[1].function));
  if (const Extent *rival = rivalOf(matches[0], name))
    fail("the twin's {} has this code, but so has the program at {:#x}, so the line is uncertain",
         nameOf(*matches[0].function), rival->place.address);
  return matches[0];
}

std::vector<std::vector<Frame>> Twin::framesOf(std::span<const Place> places) {
  if (!twin->relocatable) {
    std::vector<uint64_t> addresses;
    for (Place place : places)
      addresses.push_back(place.address);
    return readFrames({*twin, path, {}, diagnostics}, addresses);
  }
  model::Module module;
  for (Place place : places)
    module.functions.push_back(twin->function(*twin->functionOver(place)));
  if (twin->hasDwarf)
    formats::host::addDwarfLines(twin->bytes, module, diagnostics);
  std::vector<std::vector<Frame>> frames;
  for (size_t i = 0; i < places.size(); ++i)
    frames.push_back(framesAt(module, module.functions[i], places[i].address));
  return frames;
}

void Twin::addLines(std::span<Answer *const> answers) {
  auto refuse = [](Answer &answer, std::string_view reason) {
    answer.failed = true;
    answer.notes.emplace_back(reason);
  };
  std::vector<Answer *> matched;
  std::vector<Place> places;
  std::optional<Match> last;
  for (Answer *answer : answers) {
    Place place = *program.placeOf(answer->fileAddress);
    try {
      if (!last || !Extent{last->start, last->function->size}.contains(place))
        last = find(place, answer->basis == Basis::None ? "" : answer->symbol);
    } catch (const Error &error) {
      refuse(*answer, error.what());
      continue;
    }
    const Place &start = last->function->place;
    places.push_back({start.section, start.address + (place.address - last->start.address)});
    matched.push_back(answer);
  }
  std::vector<std::vector<Frame>> frames = framesOf(places);
  for (size_t i = 0; i < matched.size(); ++i) {
    const Extent &function = *twin->functionOver(places[i]);
    Answer &answer = *matched[i];
    if (frames[i].empty()) {
      refuse(answer, fmt::format("the twin's {} has this code, but no line for it; was it built "
                                 "with -g?",
                                 nameOf(function)));
      continue;
    }
    answer.basis = Basis::Twin;
    answer.frames = std::move(frames[i]);
    answer.symbol = nameOf(function);
    answer.offset = places[i].address - function.place.address;
  }
}

} // namespace kloupe::hostcode
