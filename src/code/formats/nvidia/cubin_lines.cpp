// DWARF line programs as ptxas writes them. LLVM's reader cannot serve: it drops the extended
// opcode that carries inlining, and knows none of the relocations that alone say which code
// section a sequence describes. (Every sequence starts at address 0.)
#include "formats/nvidia/cubin_lines.h"

#include "formats/budget.h"
#include "formats/reading.h"

#include <llvm/BinaryFormat/Dwarf.h>
#include <llvm/Support/LEB128.h>

#include <algorithm>
#include <set>

namespace kloupe::formats::nvidia {
namespace {

namespace dwarf = llvm::dwarf;

/// Operands: the number of the row that is the call site, from 1, or 0 for none; and the offset of
/// the callee's name in .debug_str.
constexpr uint8_t inlinedCallOpcode = 0x90;
constexpr uint8_t functionNameOpcode = 0x91;
constexpr std::string_view embeddedPtx = ".nv_debug_ptx_txt";

struct Cursor {
  Bytes bytes;
  uint64_t at = 0;

  bool done() const { return at >= bytes.size(); }
  template <typename Integer> Integer read() {
    return bytes.read<Integer>(std::exchange(at, at + sizeof(Integer)), "line table");
  }
  Bytes take(uint64_t count) {
    Bytes taken = bytes.slice(at, count, "line table");
    at += count;
    return taken;
  }
  std::string_view text() {
    std::string_view value = bytes.cString(at, "name in the line table");
    at += value.size() + 1;
    return value;
  }
  uint64_t number() { return variable(llvm::decodeULEB128); }
  int64_t signedNumber() { return variable(llvm::decodeSLEB128); }

private:
  template <typename Integer>
  Integer variable(Integer (*decode)(const uint8_t *, unsigned *, const uint8_t *, const char **)) {
    unsigned length = 0;
    const char *problem = nullptr;
    Integer value = decode(bytes.data() + at, &length, bytes.data() + bytes.size(), &problem);
    if (problem)
      fail("the line table at offset {:#x}: {}", bytes.origin() + at, problem);
    at += length;
    return value;
  }
};

class LineReader {
public:
  LineReader(const elf::File &cubin, const std::vector<elf::Symbol> &all, LineBuilder &calls,
             CubinLines &result)
      : file(cubin), symbols(all), builder(calls), lines(result), paths(cubin.bytes()) {}

  void read(const elf::Section &section) {
    Cursor units{file.contents(section)};
    if (const elf::Section *strings = file.section(".debug_str"))
      names = file.contents(*strings).text();
    for (const elf::Section &table : file.sections())
      if (table.info == section.index)
        for (const elf::Relocation &relocation : file.relocations(table))
          relocations[units.bytes.origin() + relocation.offset] = relocation;
    while (!units.done()) {
      Cursor unit{units.take(units.read<uint32_t>())};
      if (unit.done()) // padding
        continue;
      readHeader(unit);
      nameOffsets.clear();
      for (bool forRows : {false, true}) {
        makesRows = forRows;
        state = {};
        for (Cursor program = unit; !program.done();)
          step(program);
        if (!forRows)
          findNames();
      }
    }
  }

private:
  struct State {
    uint32_t section = 0;
    uint64_t address = 0;
    uint64_t file = 1;
    uint32_t line = 1;
    uint32_t column = 0;
    uint64_t siteRow = 0;
    uint64_t calleeOffset = 0;
    std::vector<LineBuilder::Row> rows; ///< Of this sequence.
  };

  void readHeader(Cursor &unit) {
    auto version = unit.read<uint16_t>();
    if (version < 2 || version > 4)
      fail("line tables of DWARF {} are not supported in a cubin", version);
    Cursor header{unit.take(unit.read<uint32_t>())};
    instructionLength = header.read<uint8_t>();
    header.take(version == 4 ? 2 : 1);
    lineBase = header.read<int8_t>();
    lineRange = header.read<uint8_t>();
    opcodeBase = header.read<uint8_t>();
    if (lineRange == 0 || opcodeBase == 0)
      fail("the line table at offset {:#x} has a damaged header", header.bytes.origin());
    operandCounts = header.take(opcodeBase - 1);

    std::vector<std::string_view> folders{""};
    for (std::string_view folder; !(folder = header.text()).empty();)
      folders.push_back(folder);
    unitFiles.clear();
    for (std::string_view name; !(name = header.text()).empty();) {
      uint64_t folder = header.number();
      header.number(); // time
      header.number(); // size
      bool whole = folder == 0 || folder >= folders.size() || name.starts_with('/');
      unitFiles.push_back(addFile(
          whole ? std::string(name) : fmt::format("{}/{}", paths.spend(folders[folder]), name)));
    }
    namesStart = header.bytes.holds(header.at, 4) ? header.read<uint32_t>() : 0;
  }

  /// A linked cubin has the names of all its units in one .debug_str. The header has a field for
  /// where a unit's start, but nvlink leaves it 0. They are then taken to start at the first place
  /// after those of the earlier units where each of this unit's offsets is the start of a name.
  void findNames() {
    if (nameOffsets.empty())
      return;
    auto fits = [&](uint64_t start) {
      return std::ranges::all_of(nameOffsets, [&](uint64_t offset) {
        return offset < names.size() - start &&
               (start + offset == 0 || names[start + offset - 1] == '\0');
      });
    };
    if (namesStart == 0)
      namesStart = namesEnd;
    for (int tries = 1000; tries > 0 && namesStart < names.size() && !fits(namesStart); --tries)
      namesStart += nameAt(0).size() + 1;
    namesEnd = namesStart + *nameOffsets.rbegin() + nameAt(*nameOffsets.rbegin()).size() + 1;
  }

  std::string_view nameAt(uint64_t offset) const {
    constexpr size_t longest = 64 << 10;
    bool inside = namesStart < names.size() && offset < names.size() - namesStart;
    return inside ? beforeNul(names.substr(namesStart + offset, longest)) : "";
  }

  uint32_t addFile(const std::string &path) {
    auto [entry, isNew] = fileIndices.emplace(path, lines.files.size());
    if (!isNew)
      return entry->second;
    model::SourceFile &source = lines.files.emplace_back(model::SourceFile{path, {}});
    if (const elf::Section *ptx = path.starts_with(embeddedPtx) ? file.section(path) : nullptr) {
      source.text = file.contents(*ptx).text();
      std::ranges::replace(*source.text, '\0', '\n');
    }
    return entry->second;
  }

  void setAddress(Cursor operand) {
    auto found = relocations.find(operand.bytes.origin() + operand.at);
    state.address = operand.bytes.size() > 8 ? operand.read<uint64_t>() : operand.read<uint32_t>();
    if (found == relocations.end() || found->second.symbol >= symbols.size())
      return;
    const elf::Symbol &symbol = symbols[found->second.symbol];
    state.section = symbol.section;
    state.address += symbol.value + found->second.addend;
  }

  void addRow() {
    if (!makesRows) {
      if (state.siteRow != 0)
        nameOffsets.insert(state.calleeOffset);
      return;
    }
    LineBuilder::Row row{state.address, {}, {}};
    if (state.file - 1 < unitFiles.size())
      row.position = {unitFiles[state.file - 1], state.line, state.column};
    else if (unitFiles.empty()) // ptxas names no file in the table for its own input
      row.position = {addFile(std::string(embeddedPtx)), state.line, state.column};
    if (state.siteRow - 1 < state.rows.size()) {
      const LineBuilder::Row &site = state.rows[state.siteRow - 1];
      row.inlinedAt = builder.nest(nameAt(state.calleeOffset), site.position, site.inlinedAt);
    }
    state.rows.push_back(row);
  }

  /// Of several rows for one address the last is the innermost. Sequences come in any order, and
  /// the end of one gives way to the start of the next.
  void endSequence() {
    std::map<uint64_t, LineBuilder::Row> &rows = lines.rowsBySection[state.section];
    for (const LineBuilder::Row &row : state.rows)
      if (row.address != state.address)
        rows[row.address] = row;
    if (!state.rows.empty())
      rows.emplace(state.address, LineBuilder::Row{state.address, {}, {}});
    state = {};
  }

  void extendedStep(Cursor operands) {
    auto opcode = operands.read<uint8_t>();
    if (opcode == dwarf::DW_LNE_end_sequence) {
      endSequence();
    } else if (opcode == dwarf::DW_LNE_set_address) {
      setAddress(operands);
    } else if (opcode == inlinedCallOpcode) {
      state.siteRow = operands.number();
      state.calleeOffset = operands.number();
    } else if (opcode == functionNameOpcode) {
      state.calleeOffset = operands.number();
    }
  }

  void advance(uint64_t instructions) { state.address += instructions * instructionLength; }

  void step(Cursor &program) {
    auto opcode = program.read<uint8_t>();
    if (opcode >= opcodeBase) {
      advance((opcode - opcodeBase) / lineRange);
      state.line += lineBase + (opcode - opcodeBase) % lineRange;
      return addRow();
    }
    switch (opcode) {
    case dwarf::DW_LNS_extended_op:
      return extendedStep({program.take(program.number())});
    case dwarf::DW_LNS_copy:
      return addRow();
    case dwarf::DW_LNS_advance_pc:
      return advance(program.number());
    case dwarf::DW_LNS_const_add_pc:
      return advance((255 - opcodeBase) / lineRange);
    case dwarf::DW_LNS_fixed_advance_pc:
      state.address += program.read<uint16_t>();
      return;
    case dwarf::DW_LNS_advance_line:
      state.line += static_cast<uint32_t>(program.signedNumber());
      return;
    case dwarf::DW_LNS_set_file:
      state.file = program.number();
      return;
    case dwarf::DW_LNS_set_column:
      state.column = program.number();
      return;
    default:
      for (unsigned left = operandCounts.u8(opcode - 1, "opcode"); left > 0; --left)
        program.number();
    }
  }

  const elf::File &file;
  const std::vector<elf::Symbol> &symbols;
  LineBuilder &builder;
  CubinLines &lines;
  NameBudget paths;
  std::map<uint64_t, elf::Relocation> relocations; ///< By offset in the file.
  std::map<std::string, uint32_t> fileIndices;

  uint8_t instructionLength = 1;
  int8_t lineBase = 0;
  uint8_t lineRange = 1;
  uint8_t opcodeBase = 1;
  Bytes operandCounts;
  std::vector<uint32_t> unitFiles;
  State state;

  /// A unit's program runs twice: first only to learn which names it uses.
  bool makesRows = false;
  std::string_view names;
  std::set<uint64_t> nameOffsets;
  uint64_t namesStart = 0;
  uint64_t namesEnd = 0;
};

} // namespace

CubinLines readCubinLines(const elf::File &file, const std::vector<elf::Symbol> &symbols,
                          LineBuilder &builder) {
  CubinLines lines;
  for (std::string_view name : {".debug_line", ".nv_debug_line_sass"})
    if (const elf::Section *section = file.section(name); section && lines.rowsBySection.empty())
      LineReader(file, symbols, builder, lines).read(*section);
  return lines;
}

} // namespace kloupe::formats::nvidia
