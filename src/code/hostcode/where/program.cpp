#include "hostcode/where/program.h"

#include "formats/demangle.h"
#include "hostcode/where/debug_info.h"
#include "hostcode/where/load_base.h"
#include "hostcode/where/surroundings.h"
#include "hostcode/where/twin.h"
#include "support/error.h"
#include "support/files.h"

#include <algorithm>

namespace kloupe::hostcode {
namespace {

using namespace formats::host;
using isa::host::Reference;

const Piece *pieceOver(const LinkMap &map, uint64_t address) {
  for (const MapSection &section : map.sections) {
    if (!section.loaded || section.name == ".tbss" || address - section.address >= section.size)
      continue;
    // By offset, since a map may claim a section that wraps around the address space.
    auto offsetOf = [&](const Piece &piece) { return piece.address - section.address; };
    return &*std::prev(
        std::ranges::upper_bound(section.pieces, address - section.address, {}, offsetOf));
  }
  return nullptr;
}

/// With -ffunction-sections even a static function leaves its name in the map.
std::string_view functionOfSection(std::string_view section) {
  if (!section.starts_with(".text.") && !section.starts_with(".text$"))
    return {};
  section.remove_prefix(6);
  for (std::string_view kind : {"unlikely", "startup", "hot", "exit"})
    if (section.starts_with(kind) && (section == kind || section[kind.size()] == '.'))
      return section.substr(std::min(section.size(), kind.size() + 1));
  return section;
}

void addOnce(std::vector<std::string> &list, const std::string &entry) {
  if (!entry.empty() && std::ranges::find(list, entry) == list.end())
    list.push_back(entry);
}

void setSymbol(Answer &answer, Basis basis, std::string_view name, uint64_t start) {
  answer.basis = basis;
  answer.symbol = name;
  answer.offset = answer.fileAddress - start;
  answer.frames = {{formats::demangle(name)}};
}

} // namespace

Program::Program(const Bytes &bytes, ProgramOptions chosen)
    : settings(std::move(chosen)), sections(readImage(bytes, Depth::Sections)) {
  // The dynamic loader gives 0 as the base of a file that is where it asks to be.
  if (settings.base == 0)
    settings.base = sections->base;
  if (settings.mapPath.empty())
    return;
  Bytes text = readFile(settings.mapPath);
  withContext(settings.mapPath, [&] {
    map = readLinkMap(text);
    // lld-link's own form gives addresses without the image base.
    if (map->linker == "lld" && sections->format == "pe")
      map->moveBy(sections->base);
    checkMap();
  });
}

void Program::checkMap() const {
  // Windows linkers round sizes in their maps.
  uint64_t slack = sections->format == "pe" ? 512 : 0;
  for (const MapSection &listed : map->sections) {
    auto real = std::ranges::find(sections->sections, listed.name, &Section::name);
    if (real == sections->sections.end() || !real->code)
      continue;
    if (real->address != listed.address || listed.size - real->size + slack > 2 * slack)
      fail("this map is from another link: its {} has {} bytes at {:#x}, the program's {} at {:#x}",
           listed.name, listed.size, listed.address, real->size, real->address);
  }
}

const Image &Program::image() {
  if (!whole)
    whole = readImage(sections->bytes, Depth::Symbols);
  return *whole;
}

isa::host::HostDecoder &Program::decoder() {
  if (!hostDecoder)
    hostDecoder = isa::host::makeHostDecoder(image(), {.effects = false});
  return *hostDecoder;
}

std::span<const model::Instruction> Program::codeOf(const Extent &function) {
  if (std::exchange(decoded, &function) != &function)
    instructions = decoder().decodeAll(image().function(function));
  return instructions;
}

const model::Instruction *Program::instructionOver(uint64_t address) {
  std::optional<Place> place = sections->placeOf(address);
  const Extent *function = place ? image().functionOver(*place) : nullptr;
  if (!function || sections->isa == model::Isa::Unknown)
    return nullptr;
  std::optional<size_t> index = instructionAt(codeOf(*function), address);
  return index ? &instructions[*index] : nullptr;
}

std::optional<uint64_t> Program::addressOf(const std::string &symbol) {
  for (bool exactly : {true, false})
    for (const Symbol &candidate : image().symbols)
      if (candidate.kind != Symbol::Kind::Stub && candidate.kind != Symbol::Kind::Slot &&
          (exactly ? symbol == candidate.name : namesFunction(symbol, candidate.name)))
        return candidate.place.address;
  for (const MapSection &section : map ? std::span(map->sections) : std::span<MapSection>())
    for (const Piece &piece : section.pieces)
      for (const MapSymbol &candidate : piece.symbols)
        if (namesFunction(formats::demangle(symbol), candidate.name))
          return candidate.address;
  return std::nullopt;
}

void Program::nameFromSymbols(Answer &answer, Place place) {
  if (const Symbol *symbol = image().symbolOver(place))
    setSymbol(answer, Basis::Symbols, nameOf(*symbol), symbol->place.address);
}

/// Most maps leave out static functions. The unwind table shows where one starts, so that it is
/// not taken for the end of the function before it.
void Program::nameFromMap(Answer &answer, Place place) {
  const Piece *piece = pieceOver(*map, place.address);
  if (!piece)
    return;
  answer.object = piece->object;
  if (answer.basis != Basis::None)
    return;
  const Extent *function = image().functionOver(place);
  bool startIsKnown = function && !function->leftOver;
  auto after = std::ranges::upper_bound(piece->symbols, place.address, {}, &MapSymbol::address);
  const MapSymbol *symbol = after == piece->symbols.begin() ? nullptr : &*std::prev(after);
  if (symbol && place.address - symbol->address < symbol->size &&
      (!startIsKnown || symbol->address >= function->place.address)) {
    setSymbol(answer, Basis::Map, symbol->name, symbol->address);
    if (function && !startIsKnown && (map->linker == "GNU ld" || map->linker == "gold"))
      answer.notes.emplace_back("the map lists no static functions, so this may be one after it");
  } else if (std::string_view name = functionOfSection(piece->section);
             !name.empty() && startIsKnown && function->place.address == piece->address) {
    setSymbol(answer, Basis::Map, name, piece->address);
  } else if (function) {
    answer.notes.push_back(
        fmt::format("a static function of {}, which the map does not name", piece->object));
  }
}

void Program::addCode(Answer &answer, Place place) {
  if (!instructionOver(place.address))
    return;
  size_t index = *instructionAt(instructions, place.address);
  addNeighbours(answer, instructions, index);

  constexpr size_t reach = 24;
  uint64_t from = instructions[index - std::min(index, reach)].address;
  const model::Instruction &last = instructions[std::min(index + reach, instructions.size() - 1)];
  Extent window{{place.section, from}, last.address + last.size - from};
  for (const Reference &reference : decoder().references(image().function(window))) {
    std::string name = formats::demangle(reference.name);
    if (std::string constant = isa::host::constantAt(image(), reference); !constant.empty())
      addOnce(answer.constants, constant);
    else if (reference.use != Reference::Use::Call && reference.use != Reference::Use::Jump)
      addOnce(answer.globals, name);
    else if (!reference.target || !decoded->contains(*reference.target))
      addOnce(answer.calls, name);
  }
}

void Program::explain(std::span<Answer> answers) {
  std::vector<uint64_t> addresses;
  for (const Answer &answer : answers)
    addresses.push_back(answer.fileAddress);
  auto frames = readFrames({*sections, settings.path, settings.debugFolders, settings.diagnostics},
                           addresses);

  std::vector<Answer *> lineless;
  for (size_t i = 0; i < answers.size(); ++i) {
    Answer &answer = answers[i];
    std::optional<Place> place = sections->placeOf(answer.fileAddress);
    if (!place) {
      answer.failed = true;
      answer.notes.push_back(whyOutside(*sections, answer, settings.base.has_value()));
      continue;
    }
    if (!frames[i].empty()) {
      answer.basis = Basis::DebugInfo;
      answer.frames = std::move(frames[i]);
    } else {
      nameFromSymbols(answer, *place);
    }
    if (map)
      nameFromMap(answer, *place);
    if (answer.basis == Basis::DebugInfo && !settings.alwaysShowCode)
      continue;
    addCode(answer, *place);
    const Extent *function = image().functionOver(*place);
    if (answer.basis == Basis::None) {
      const Section &section = sections->sections[place->section];
      answer.symbol = function ? nameOf(*function) : std::string(section.name);
      answer.offset = place->address - (function ? function->place.address : section.address);
    }
    if (!function)
      answer.notes.emplace_back("this is not the address of an instruction");
    else if (answer.basis != Basis::DebugInfo)
      lineless.push_back(&answer);
  }
  if (!settings.twinPath.empty())
    Twin(image(), decoder(), settings.twinPath, settings.diagnostics).addLines(lineless);
}

std::vector<Answer> Program::locate(std::span<const Query> queries) {
  auto inFile = [&](uint64_t address) {
    return address - settings.base.value_or(sections->base) + sections->base;
  };
  auto isCode = [&](uint64_t address) {
    std::optional<Place> place = sections->placeOf(inFile(address));
    return place && sections->sections[place->section].code;
  };
  std::vector<Answer> answers(queries.size());
  for (size_t i = 0; i < queries.size(); ++i) {
    const Query &query = queries[i];
    Answer &answer = answers[i];
    answer.address = query.value(isCode);
    answer.fileAddress = inFile(answer.address);
    if (query.symbol.empty())
      continue;
    std::optional<uint64_t> start = addressOf(query.symbol);
    if (!start)
      fail("'{}' is neither an address nor a symbol of this file", query.symbol);
    answer.address = answer.fileAddress = *start + query.number;
  }
  if (!settings.base)
    removeUnstatedBase(*this, answers);
  explain(answers);
  return answers;
}

} // namespace kloupe::hostcode
