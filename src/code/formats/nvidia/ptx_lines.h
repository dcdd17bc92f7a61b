// Source positions in PTX: .file, .loc, and the .debug_str section that names inlined functions.
// Files and names may come after their uses, so tables are made once the whole module is read.
#pragma once

#include "formats/nvidia/ptx_lexer.h"
#include "model/module.h"

#include <map>

namespace kloupe::formats::nvidia {

class PtxLines {
public:
  explicit PtxLines(PtxWarnings &destination) : warnings(destination) {}

  /// Each reads what follows its directive.
  void parseFile(PtxLexer &lexer);
  void parseSection(PtxLexer &lexer);
  /// The position holds from statement `statement` of the module's function number `function`.
  void parseLocation(PtxLexer &lexer, size_t function, uint32_t statement);

  /// Fills in the module's source files and each function's line table.
  void apply(model::Module &module) const;

private:
  struct Position {
    uint64_t file = 0;
    uint64_t line = 0;
    uint64_t column = 0;

    auto operator<=>(const Position &) const = default;
  };
  struct Location {
    size_t function = 0;
    uint32_t statement = 0;
    Position position;
    std::string_view calleeLabel;
    uint64_t calleeOffset = 0;
    std::optional<Position> site;
    std::string_view remark; ///< The rest of its line.
  };

  Position parsePosition(PtxLexer &lexer);
  std::vector<Position> callsIn(std::string_view remark) const;
  std::string_view calleeName(const Location &location) const;

  PtxWarnings &warnings;
  std::map<uint64_t, std::string> files;
  std::map<std::string, uint64_t, std::less<>> filesByName; ///< Without their folders.
  std::vector<Location> locations;
  std::string strings; ///< The bytes of .debug_str.
  std::map<std::string_view, uint64_t> stringLabels{{".debug_str", 0}};
};

} // namespace kloupe::formats::nvidia
