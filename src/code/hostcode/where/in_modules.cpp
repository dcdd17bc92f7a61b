#include "hostcode/where/in_modules.h"

#include "formats/demangle.h"
#include "hostcode/where/surroundings.h"
#include "isa/decoder.h"
#include "support/error.h"
#include "support/text.h"

#include <algorithm>

namespace kloupe::hostcode {
namespace {

struct Hit {
  const model::Module *module;
  const model::Function *function;
  uint64_t address;
};

/// The address of the PTX instruction that stands on that line of the text, or spans it.
std::optional<uint64_t> instructionOnLine(std::span<const model::Instruction> code, uint64_t line) {
  auto after = std::ranges::upper_bound(code, line, {}, &model::Instruction::textLine);
  if (after == code.begin() || line > code.back().textLine)
    return std::nullopt;
  return std::prev(after)->address;
}

std::vector<Hit> findHits(const ModuleSearch &search, const std::string &symbol, uint64_t number) {
  std::vector<Hit> byAddress, byOffset;
  for (const model::Module &module : search.modules) {
    auto text =
        module.isa == model::Isa::Ptx ? isa::makeDecoder(module, {.effects = false}) : nullptr;
    bool insideNamed = false;
    for (const model::Function &function : module.functions) {
      bool isNamed = symbol.empty() ||
                     (function.kernel ? namesGpuFunction : namesFunction)(symbol, function.name);
      insideNamed = function.address == 0 ? isNamed : insideNamed;
      // An offset into a cubin's kernel may reach the callees that follow its own code.
      if (!isNamed && insideNamed && module.isa == model::Isa::Sass &&
          number - function.address < function.code.size())
        byOffset.push_back({&module, &function, number});
      if (!isNamed)
        continue;
      if (text) {
        if (auto address = instructionOnLine(text->decodeAll(function), number))
          byAddress.push_back({&module, &function, *address});
        continue;
      }
      if (symbol.empty() && number - function.address < function.code.size())
        byAddress.push_back({&module, &function, number});
      if ((search.selected || !symbol.empty()) && number < function.code.size())
        byOffset.push_back({&module, &function, function.address + number});
    }
  }
  return byAddress.empty() ? byOffset : byAddress;
}

/// A cubin keeps a callee inside its kernel's code, under the name $kernel$callee.
void preferInnermost(std::vector<Hit> &hits) {
  std::vector<Hit> all = hits;
  std::erase_if(hits, [&](const Hit &outer) {
    return std::ranges::any_of(all, [&](const Hit &inner) {
      return inner.module == outer.module &&
             inner.function->name.starts_with("$" + outer.function->name + "$");
    });
  });
}

[[noreturn]] void failAmbiguous(const std::vector<Hit> &hits, uint64_t number) {
  std::vector<std::string> names;
  bool oneModule = hits.front().module == hits.back().module;
  for (const Hit &hit : std::span(hits).first(std::min<size_t>(hits.size(), 6)))
    names.push_back(hit.function->name + (oneModule ? "" : " for " + hit.module->arch));
  fail("{:#x} lies in {} ({}{}); choose with --kernel{}", number, counted(hits.size(), "function"),
       join(names, ", "), hits.size() > names.size() ? ", ..." : "",
       oneModule ? "" : " and --arch");
}

void addCode(Answer &answer, const Hit &hit) {
  try {
    auto code = isa::makeDecoder(*hit.module, {.effects = false})->decodeAll(*hit.function);
    if (std::optional<size_t> index = instructionAt(code, hit.address))
      addNeighbours(answer, code, *index);
  } catch (const Error &error) {
    answer.notes.push_back(fmt::format("the code is not shown: {}", error.what()));
  }
}

} // namespace

std::vector<Frame> framesAt(const model::Module &module, const model::Function &function,
                            uint64_t address) {
  const model::LineRow *row = function.lines.find(address);
  if (!row)
    return {};
  std::vector<Frame> frames;
  auto add = [&](const std::string &name, model::SourcePosition at) {
    std::string file = at.file < module.sourceFiles.size() ? module.sourceFiles[at.file].path : "";
    frames.push_back({formats::demangle(name), file, at.line, at.column});
  };
  model::SourcePosition position = row->position;
  for (const model::InlinedCall &call : row->inlinedAt)
    add(call.callee, std::exchange(position, call.site));
  add(function.name, position);
  return frames;
}

Answer locateInModules(const ModuleSearch &search, const Query &query) {
  uint64_t base = query.symbol.empty() ? search.base.value_or(0) : 0;
  Answer answer;
  answer.address = query.value([&](uint64_t n) { return !findHits(search, "", n - base).empty(); });
  answer.fileAddress = answer.address - base;
  std::vector<Hit> hits = findHits(search, query.symbol, answer.fileAddress);
  preferInnermost(hits);
  if (hits.empty()) {
    answer.failed = true;
    answer.notes.push_back(search.selected ? "no selected function holds this address"
                                           : "no function holds this address");
    return answer;
  }
  if (hits.size() > 1)
    failAmbiguous(hits, answer.fileAddress);

  const Hit &hit = hits.front();
  bool isText = hit.module->isa == model::Isa::Ptx;
  if (!isText)
    answer.fileAddress = hit.address;
  answer.frames = framesAt(*hit.module, *hit.function, hit.address);
  answer.basis = answer.frames.empty() ? Basis::Symbols : Basis::DebugInfo;
  if (answer.frames.empty()) {
    answer.frames.push_back({formats::demangle(hit.function->name)});
    answer.symbol = hit.function->name;
    answer.offset = hit.address - hit.function->address;
    answer.notes.push_back(hit.function->lines.rows.empty()
                               ? "the function has no line table; compile with -g (nvcc: -lineinfo)"
                               : "the line table gives this instruction no line");
  }
  if (answer.basis == Basis::Symbols || search.alwaysShowCode)
    addCode(answer, hit);
  return answer;
}

} // namespace kloupe::hostcode
