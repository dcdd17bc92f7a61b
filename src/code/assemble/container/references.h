// What ties a function's code to its place in a code object, and so must follow an edit.
#pragma once

#include "assemble/container/directives.h"
#include "isa/decoder.h"

namespace kloupe::assemble::container {

struct Reference {
  enum class Kind : uint8_t {
    Relocation, ///< The loader or linker fills in the instruction's literal.
    PcRelative, ///< An s_getpc_b64 whose result is moved to `name` + `addend` by literals.
    Symbol,     ///< `name` stands for the instruction.
  };

  Kind kind = Kind::Symbol;
  uint64_t instruction = 0; ///< Its offset in the function.
  uint64_t within = 0;      ///< The byte of the instruction that is meant.
  std::string name;
  int64_t addend = 0;
  uint32_t type = 0; ///< Of a relocation.

  uint64_t offset() const { return instruction + within; }
  std::string directiveText() const;
};

/// Those that the function's directives state.
std::vector<Reference> parseReferences(const AssembledFunction &function);

/// The literals of one s_getpc_b64 sequence.
struct PcRelativeSite {
  uint64_t instruction = 0;
  uint64_t base = 0; ///< The offset that s_getpc_b64 gives.
  uint64_t lowAt = 0;
  std::optional<uint64_t> highAt; ///< Nothing if the high half is an inline constant.
  bool subtracts = false;
  int64_t distance = 0;

  /// Writes another distance into the function that starts at `start`.
  void store(std::string &image, uint64_t start, int64_t newDistance) const;
};

/// Where the instructions of some code are, and its PC-relative sequences.
struct CodeMap {
  std::vector<uint64_t> starts; ///< With the end of the last instruction.
  std::vector<PcRelativeSite> sites;

  CodeMap(isa::Decoder &decoder, const Bytes &code);
  /// The start of the instruction that holds `offset`.
  uint64_t instructionAt(uint64_t offset) const;
  const PcRelativeSite *siteAt(uint64_t instruction) const;
};

/// A place in a code object.
struct Place {
  uint32_t section = 0;
  uint64_t offset = 0;

  auto operator<=>(const Place &) const = default;
};

/// Finds the references of a module's functions, and what their names stand for.
class ReferenceFinder {
public:
  /// The module must have an ELF object, and outlive this.
  explicit ReferenceFinder(const model::Module &module);

  /// By offset.
  std::vector<Reference> find(const model::Function &function);
  /// The references of `function`, moved to the instructions of `newCode` that match theirs. This
  /// is for source that states none.
  std::vector<Reference> carryOver(const model::Function &function, const Bytes &newCode,
                                   const Diagnostics &diagnostics);
  /// What the literals of each PC-relative sequence stand for, as if they were relocated.
  std::vector<model::Relocation> pcRelativeUses(const model::Function &function);
  CodeMap map(const Bytes &code) { return {*decoder, code}; }

  Place startOf(const model::Function &function) const;
  /// A function's first instruction, a symbol or a section.
  std::optional<Place> resolve(const std::string &name) const;

private:
  std::optional<Place> target(const model::Function &, const PcRelativeSite &) const;
  void addPcRelative(const model::Function &, const CodeMap &, const PcRelativeSite &,
                     std::vector<Reference> &found) const;

  const amd::Layout &layout;
  const formats::elf::File &object;
  std::unique_ptr<isa::Decoder> decoder;
  std::map<std::string, Place> places;
  std::multimap<Place, std::string> symbols;
  std::map<Place, std::string> names; ///< The reverse of `places`.
};

} // namespace kloupe::assemble::container
