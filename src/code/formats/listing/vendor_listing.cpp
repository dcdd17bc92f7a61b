#include "formats/listing/vendor_listing.h"

#include "formats/amd/gpus.h"
#include "formats/budget.h"
#include "formats/clean_text.h"
#include "formats/listing/lines.h"
#include "support/error.h"
#include "support/text.h"

namespace kloupe::formats::listing {
namespace {

/// One pass over the lines. A function is one unbroken run of words, so a dump from whose middle
/// lines are missing gives two.
class DumpReader {
public:
  DumpReader(const Bytes &file, const Diagnostics &receiver)
      : diagnostics(receiver), nameBudget(file) {}

  void take(std::string_view whole, uint64_t number) {
    std::string_view line = trim(whole);
    if (line.empty())
      return;
    if (std::optional<PrintedWords> words = printedWords(line))
      takeWords(*words, number);
    else
      takeOther(line, number);
    lastLine = number;
  }

  void finish(model::Module &target) {
    if (state == State::Before && functions.empty())
      cut(lastLine, "it ends before any instruction");
    closeFunction();
    if (!dump->cutAtLine)
      dump->verdict = dump->isVendors
                          ? fmt::format("the dump is complete: {} of code", counted(total, "byte"))
                          : fmt::format("the listing has {} of code without a gap, but no 'shader "
                                        "main' and 'end' to show that it is whole",
                                        counted(total, "byte"));
    target.arch = arch;
    target.functions = std::move(functions);
    target.detail = dump;
  }

  const Dump &result() const { return *dump; }

private:
  enum class State : uint8_t { Before, InCode, After };

  void cut(uint64_t line, const std::string &reason) {
    std::string verdict = fmt::format("the dump is cut at line {}: {}", line, reason);
    diagnostics.damage("{}", verdict);
    if (!dump->cutAtLine) {
      dump->cutAtLine = line;
      dump->verdict = verdict;
    }
  }

  void takeWords(const PrintedWords &words, uint64_t number) {
    if (state == State::After || (words.offset == 0 && !code.empty()))
      closeFunction();
    if (words.isCut) {
      cut(number, "that line's words are incomplete");
      hasCutLine = true;
      return;
    }
    uint64_t expected = function.address + code.size();
    if (code.empty() && !inShader) {
      function.address = words.offset;
    } else if (words.offset != expected) {
      if (!hasCutLine)
        cut(lastLine, fmt::format("offset 0x{:x} should follow, but line {} has 0x{:x}", expected,
                                  number, words.offset));
      keepCode();
      frame = {};
      function.address = words.offset;
      hasGap = true;
    }
    hasCutLine = false;
    if (std::exchange(afterLabel, false))
      frame.labels.push_back(words.offset);
    lastCodeLine = number;
    state = State::InCode;
    dump->offsetDigits = words.offsetDigits;
    code.insert(code.end(), words.bytes.begin(), words.bytes.end());
  }

  void takeOther(std::string_view line, uint64_t number) {
    std::optional<Heading> named = heading(line);
    if (named || opensShader(line) || line.starts_with("ShaderType") ||
        line.ends_with("- Disassembly --------------------"))
      closeFunction();
    if (named) {
      if (!arch.empty() && !named->arch.empty() && named->arch != arch)
        fail("line {}: the listing mixes code for {} and {}; list one GPU at a time", number, arch,
             named->arch);
      function.name = named->name;
      function.kernel = named->kernel;
      arch = named->arch.empty() ? arch : named->arch;
    }
    if (opensShader(line))
      inShader = dump->isVendors = true;
    if (std::optional<std::string> asic = archOfAsic(line); asic && arch.empty())
      arch = *asic;
    afterLabel |= line.starts_with("label_");
    if (line == "end" && inShader)
      state = State::After;

    if (state == State::After) {
      frame.after.emplace_back(line);
      takeResources(line, number);
    } else if (state == State::Before && !line.starts_with("label_")) {
      frame.before.emplace_back(line);
    }
  }

  void takeResources(std::string_view line, uint64_t number) {
    model::Resources &resources = function.resources;
    if (auto value = statedValue(line, "NumVgprs"))
      resources.vgprs = *value;
    if (auto value = statedValue(line, "NumSgprs"))
      resources.sgprs = *value;
    if (auto value = statedValue(line, "LDSByteSize"))
      resources.ldsBytes = *value;
    if (auto value = statedValue(line, "ScratchSize"))
      resources.scratchBytes = *value * 4;
    if (auto value = statedValue(line, "objectHeaderByteSize"))
      headerBytes = *value;
    // Without its semicolon the line may have lost digits too.
    if (auto value = statedValue(line, "codeLenInByte"); value && line.ends_with(';'))
      statedLength = {*value, number};
  }

  void checkWhole() {
    uint64_t end = function.address + code.size();
    if (inShader && code.empty() && !hasGap && state == State::After)
      fail("the dump has no instruction words; 'kloupe asm' can assemble its text");
    if (inShader && state != State::After && !hasCutLine)
      cut(lastLine, fmt::format("it stops at offset 0x{:x} with no 'end'", end));
    if (statedLength && statedLength->first != end + headerBytes)
      cut(lastCodeLine, fmt::format("line {} states {} bytes, but the code ends after {}",
                                    statedLength->second, statedLength->first - headerBytes, end));
  }

  void keepCode() {
    if (code.empty())
      return;
    model::Function kept = function;
    std::string_view base = function.name.empty() ? "main" : nameBudget.spend(function.name);
    kept.name = base;
    for (size_t copy = functions.size() + 1; dump->frames.contains(kept.name); ++copy)
      kept.name = fmt::format("{}.{}", base, copy);
    total += code.size();
    kept.code = Bytes::own(std::exchange(code, {}));
    dump->frames.emplace(kept.name, std::move(frame));
    functions.push_back(std::move(kept));
  }

  void closeFunction() {
    if (state == State::Before && !inShader)
      return;
    checkWhole();
    keepCode();
    function = {.kernel = true};
    frame = {};
    state = State::Before;
    inShader = afterLabel = hasGap = hasCutLine = false;
    statedLength.reset();
    headerBytes = 0;
  }

  const Diagnostics &diagnostics;
  NameBudget nameBudget;
  std::shared_ptr<Dump> dump = std::make_shared<Dump>();
  std::vector<model::Function> functions;
  std::string arch;
  uint64_t total = 0;
  uint64_t lastLine = 0;
  uint64_t lastCodeLine = 0;

  model::Function function{.kernel = true};
  std::vector<uint8_t> code;
  Frame frame;
  State state = State::Before;
  bool inShader = false;
  bool hasGap = false;
  bool afterLabel = false;
  bool hasCutLine = false;
  std::optional<std::pair<uint64_t, uint64_t>> statedLength; ///< And its line.
  uint64_t headerBytes = 0;
};

} // namespace

std::optional<std::string> probe(const Bytes &bytes) {
  Bytes head = cleanHead(bytes, 16 << 10);
  for (std::string_view line : splitLines(head.text())) {
    line = trim(line);
    if (opensShader(line) || line.starts_with("ShaderType = IL_SHADER"))
      return fmt::format("it has the line '{}'", line);
    if (std::optional<PrintedWords> words = printedWords(line); words && !words->isCut)
      return "it has lines that end in '// OFFSET: WORDS'";
  }
  return std::nullopt;
}

void read(const Bytes &bytes, const ReadOptions &options, Contents &contents) {
  Bytes clean = formats::cleanText(bytes);
  DumpReader reader(bytes, options.diagnostics);
  uint64_t number = 0;
  for (std::string_view line : splitLines(clean.text()))
    reader.take(line, ++number);
  model::Module module{
      .format = std::string(formatName), .isa = model::Isa::Amdgcn, .bytes = bytes};
  reader.finish(module);

  // A dump names only a generation, so the user's GPU of that generation is the better name.
  const amd::Gpu *stated = amd::findGpu(module.arch);
  const amd::Gpu *asked = amd::findGpu(options.arch);
  if (asked && (!stated || stated->generation == asked->generation))
    module.arch = asked->name;
  contents.properties.push_back({"state", reader.result().verdict});
  contents.module = std::move(module);
}

} // namespace kloupe::formats::listing
