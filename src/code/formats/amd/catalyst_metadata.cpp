// What Catalyst records about a kernel's arguments: as text for OpenCL 1.2, in binary for 2.0.
#include "formats/amd/catalyst.h"
#include "formats/reading.h"
#include "support/text.h"

#include <charconv>

namespace kloupe::formats::amd {
namespace {

/// One line of the text: ";key:field:field". Missing fields are empty.
struct Line {
  std::vector<std::string_view> fields;

  std::string_view operator[](size_t index) const {
    return index < fields.size() ? fields[index] : std::string_view();
  }
  uint64_t number(size_t index) const {
    uint64_t value = 0;
    std::from_chars((*this)[index].begin(), (*this)[index].end(), value);
    return value;
  }
};

constexpr ScalarType scalars[] = {
    {"i8", "char", 1},     {"u8", "uchar", 1},      {"i16", "short", 2}, {"u16", "ushort", 2},
    {"i32", "int", 4},     {"u32", "uint", 4},      {"i64", "long", 8},  {"u64", "ulong", 8},
    {"float", "float", 4}, {"double", "double", 8}, {"half", "half", 2}};

ScalarType scalarType(std::string_view code) {
  auto found = std::ranges::find(scalars, code, &ScalarType::code);
  return found == std::end(scalars) ? ScalarType{code, code, 1} : *found;
}

std::optional<model::Argument> argumentOn(const Line &line) {
  model::Argument argument{.name = std::string(line[1])};
  ScalarType type = scalarType(line[2]);
  if (line[0] == ";value") {
    uint64_t count = line.number(3);
    bool vector = count > 1 && type.name != "struct";
    argument.type = vector ? fmt::format("{}{}", type.name, count) : std::string(type.name);
    argument.size = type.size * (vector && count == 3 ? 4 : count);
    argument.offset = line.number(5);
  } else if (line[0] == ";pointer") {
    argument.type = fmt::format("{}*", type.name);
    argument.space = line[6] == "hl" ? "local" : line[6].ends_with('c') ? "constant" : "global";
    argument.offset = line.number(5);
  } else if (line[0] == ";image") {
    argument.type = fmt::format("image {}", line[2]);
    argument.offset = line.number(6);
  } else if (line[0] == ";counter") {
    argument.type = fmt::format("counter{}_t", line[2]);
    argument.offset = line.number(5);
  } else {
    return std::nullopt;
  }
  return argument;
}

/// A sampler may have a value line as well as its own. One that has none has no offset, and takes
/// the position at which the source's types have a sampler.
void placeSamplers(const std::vector<std::string_view> &samplers,
                   const std::map<uint64_t, std::string_view> &types,
                   std::vector<model::Argument> &arguments) {
  std::map<std::string, bool, std::less<>> listed;
  for (const model::Argument &argument : arguments)
    listed[argument.name] = true;
  auto isSampler = [&](size_t index) {
    return types.contains(index) && types.at(index) == "sampler_t";
  };
  std::vector<model::Argument> merged;
  auto next = arguments.begin();
  for (std::string_view sampler : samplers) {
    if (listed.contains(sampler))
      continue;
    while (next != arguments.end() && !isSampler(merged.size()))
      merged.push_back(*next++);
    merged.push_back({.name = std::string(sampler), .type = "sampler_t"});
  }
  merged.insert(merged.end(), next, arguments.end());
  arguments = std::move(merged);
}

} // namespace

std::span<const ScalarType> scalarTypes() { return scalars; }

void readCatalyst12Metadata(const Bytes &text, model::Function &function, FunctionLayout &layout) {
  std::vector<model::Argument> &arguments = function.arguments;
  std::vector<std::string_view> samplers;
  std::map<uint64_t, std::string_view> types;
  for (std::string_view content : splitLines(text.text())) {
    Line line{split(content, ':')};
    if (line[0] == ";pointer" && line[6] == "hc")
      layout.constantBuffers.emplace(line[1], line.number(7));
    if (std::optional<model::Argument> argument = argumentOn(line))
      arguments.push_back(std::move(*argument));
    else if (line[0] == ";sampler" && line.number(3) == 0)
      samplers.push_back(line[1]);
    else if (line[0] == ";reflection")
      types[line.number(1)] = line[2];
    else if (line[0] == ";cws")
      layout.requireGroupSize({line.number(1), line.number(2), line.number(3)}, function);
    else if (line[0] == ";memory" && line[1] == "hwlocal" && !line[2].empty())
      layout.fields.push_back({Setting::Lds, "the metadata",
                               text.slice(line[2].data() - text.text().data(), line[2].size(), ""),
                               Field::Encoding::Decimal});
  }
  std::ranges::sort(arguments, {}, &model::Argument::offset);
  placeSamplers(samplers, types, arguments);
  // Where a driver left an argument out, positions no longer say whose type is whose.
  if (!types.empty() && types.rbegin()->first + 1 == arguments.size())
    for (const auto &[index, type] : types)
      arguments[index].type = type;
}

void readCatalyst20Metadata(const Bytes &records, bool is64, model::Function &function,
                            FunctionLayout &layout) {
  constexpr std::string_view what = "a kernel's metadata";
  uint64_t wordBytes = elf::wordSize(is64);
  auto word = [&](uint64_t at) { return is64 ? records.u64(at, what) : records.u32(at, what); };
  uint64_t groupSizeAt = is64 ? 56 : 48;
  layout.requireGroupSize(
      {word(groupSizeAt), word(groupSizeAt + wordBytes), word(groupSizeAt + 2 * wordBytes)},
      function);

  uint64_t at = word(0);
  bool hasTypeHint = at >= (is64 ? 0x110 : 0xa4);
  auto takeText = [&](uint64_t length) {
    std::string_view taken = records.slice(at, length, "a name in a kernel's metadata").text();
    at += length + 1;
    return std::string(taken);
  };
  takeText(word(is64 ? 96 : 72));
  takeText(word(is64 ? 104 : 76));
  if (hasTypeHint)
    takeText(word(is64 ? 256 : 156));

  uint64_t count = records.u32(is64 ? 160 : 104, what);
  uint64_t recordBytes = is64 ? 88 : 64;
  uint64_t record = at;
  at += records.table(at, count + 1, recordBytes, "the argument records").size();
  for (; count > 0; --count, record += recordBytes) {
    constexpr std::string_view spaces[] = {"", "", "", "local", "global", "constant"};
    constexpr uint32_t pointerKind = 5;
    model::Argument argument;
    argument.name = takeText(word(record + wordBytes));
    argument.type = takeText(word(record + 2 * wordBytes));
    argument.hidden = argument.name.starts_with("_.");
    uint64_t details = record + 5 * wordBytes;
    uint32_t space = records.u32(details + 24, what);
    if (records.u32(details + 36, what) == pointerKind && space < std::size(spaces))
      argument.space = spaces[space];
    function.arguments.push_back(std::move(argument));
  }
}

} // namespace kloupe::formats::amd
