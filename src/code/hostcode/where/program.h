// Addresses in a linked host program or library. Each source of knowledge is tried in turn: debug
// information, symbols, the map, the twin. Those after the first are read only when needed.
#pragma once

#include "hostcode/map/link_map.h"
#include "hostcode/where/answer.h"
#include "hostcode/where/query.h"
#include "isa/host/decoder.h"

namespace kloupe::hostcode {

struct ProgramOptions {
  std::string path; ///< Of a real file, since debug files are looked for beside it.
  std::optional<uint64_t> base;
  std::string mapPath;
  std::string twinPath;
  std::vector<std::string> debugFolders;
  bool alwaysShowCode = false;
  Diagnostics diagnostics;
};

class Program {
public:
  Program(const Bytes &bytes, ProgramOptions chosen);

  std::vector<Answer> locate(std::span<const Query> queries);
  /// Fills in answers that have their address and fileAddress.
  void explain(std::span<Answer> answers);

  const ProgramOptions &options() const { return settings; }
  /// Without symbols, which are slow to read.
  const formats::host::Image &outline() const { return *sections; }
  const formats::host::Image &image();
  /// The address of a symbol or of a function in the map.
  std::optional<uint64_t> addressOf(const std::string &symbol);
  /// The instruction that holds an address of the file, or null. Valid until the next call.
  const model::Instruction *instructionOver(uint64_t address);
  isa::host::HostDecoder &decoder();

private:
  std::span<const model::Instruction> codeOf(const formats::host::Extent &function);
  void nameFromSymbols(Answer &answer, formats::host::Place place);
  void nameFromMap(Answer &answer, formats::host::Place place);
  void addCode(Answer &answer, formats::host::Place place);
  void checkMap() const;

  ProgramOptions settings;
  std::shared_ptr<const formats::host::Image> sections;
  std::shared_ptr<const formats::host::Image> whole;
  std::unique_ptr<isa::host::HostDecoder> hostDecoder;
  std::optional<LinkMap> map;
  const formats::host::Extent *decoded = nullptr;
  std::vector<model::Instruction> instructions;
};

} // namespace kloupe::hostcode
