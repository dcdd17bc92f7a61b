#include "assemble/directive_parser.h"

#include "assemble/container/directives.h"
#include "assemble/version2.h"
#include "formats/amd/gpus.h"

#include <llvm/BinaryFormat/ELF.h>
#include <llvm/MC/MCAssembler.h>
#include <llvm/MC/MCSectionELF.h>
#include <llvm/MC/MCSymbol.h>
#include <llvm/Support/Path.h>

namespace kloupe::assemble {

using llvm::AsmToken;
using llvm::SMLoc;
using llvm::StringRef;

DirectiveParser::DirectiveParser(Session &owner, InstructionParser &instructionParser,
                                 const Options &chosen)
    : session(owner), parser(*owner.parser), instructions(instructionParser), options(chosen),
      limit(owner, chosen), program{.arch = owner.currentArch} {
  instructions.onDirective = [this](const AsmToken &directive) { return parse(directive); };
  session.admitsFile = [this](const std::string &path, uint64_t size) {
    return allows(limit.checkFile(path, size, session.includesText));
  };
}

std::string DirectiveParser::sectionOf(size_t function) {
  return fmt::format(".text.kloupe.{}", function);
}

bool DirectiveParser::allows(const std::optional<std::string> &excess) {
  if (excess) {
    session.giveUp(lastDirective, *excess);
    hasPassedLimit = true;
  }
  return !excess;
}

bool DirectiveParser::mayExpandFurther(StringRef directive) {
  auto startsWith = [&](StringRef start) { return directive.starts_with_insensitive(start); };
  if (!lookAhead || !limit.isSuspect() ||
      !llvm::any_of(std::array{".rep", ".irp", ".endm", ".exitm", ".include"}, startsWith))
    return true;
  std::optional<std::string> error = std::exchange(lookAhead, nullptr)();
  if (error)
    session.errors.push_back(*error);
  return !error;
}

llvm::ParseStatus DirectiveParser::parse(const AsmToken &directive) {
  StringRef name = directive.getIdentifier();
  lastDirective = directive.getLoc();
  if (!allows(limit.check(directive)) || !mayExpandFurther(name)) {
    session.stop();
    return llvm::ParseStatus::Success;
  }
  if (name == ".arch")
    return parseArch(directive.getLoc());
  if (name == ".kernel" || name == ".function")
    return parseOpening(name == ".kernel");
  if (name == ".end_kernel" || name == ".end_function")
    return parseClosing(directive.getLoc());
  if (llvm::is_contained(container::directiveNames(), std::string_view(name)))
    return parseDescription(directive);
  if (name.equals_insensitive(".include") || name.equals_insensitive(".incbin"))
    prepareInclude(directive);
  return session.isVersion2 ? parseVersion2Directive(session, directive)
                            : llvm::ParseStatus::NoMatch;
}

void DirectiveParser::prepareInclude(const AsmToken &directive) {
  session.includesText = directive.getIdentifier().equals_insensitive(".include");
  StringRef file = session.bufferOf(directive.getLoc()).getBufferIdentifier();
  StringRef mainFile = session.sources.getMemoryBuffer(1)->getBufferIdentifier();
  std::vector<std::string> folders{llvm::sys::path::parent_path(file).str(),
                                   llvm::sys::path::parent_path(mainFile).str()};
  llvm::append_range(folders, options.includeFolders);
  session.sources.setIncludeDirs(folders);
}

bool DirectiveParser::parseArch(SMLoc location) {
  std::string name = parser.parseStringToEndOfStatement().trim(" \t\"").str();
  const formats::amd::Gpu *gpu = formats::amd::findGpu(name);
  if (!gpu || gpu->teraScale())
    return parser.Error(location, fmt::format("'{}' is no GCN, RDNA or CDNA GPU", name));
  if (firstArch.empty())
    firstArch = gpu->name;
  try {
    instructions.setArch(gpu->name == firstArch ? program.arch : std::string(gpu->name));
  } catch (const Error &error) {
    return parser.Error(location, error.what());
  }
  return parser.parseEOL();
}

bool DirectiveParser::parseOpening(bool kernel) {
  AssembledFunction function{
      .kernel = kernel, .arch = session.currentArch, .directivesBefore = program.directives.size()};
  StringRef identifier;
  if (parser.getTok().is(AsmToken::String)) {
    if (parser.parseEscapedString(function.name))
      return true;
  } else if (parser.parseIdentifier(identifier)) {
    return parser.TokError("expected a name");
  } else {
    function.name = identifier;
  }
  session.streamer->switchSection(session.target.context.getELFSection(
      sectionOf(program.functions.size()), llvm::ELF::SHT_PROGBITS,
      llvm::ELF::SHF_ALLOC | llvm::ELF::SHF_EXECINSTR));
  program.functions.push_back(std::move(function));
  inFunction = true;
  return parser.parseEOL();
}

bool DirectiveParser::parseClosing(SMLoc location) {
  if (!std::exchange(inFunction, false))
    return parser.Error(location, "no kernel or function is open here");
  session.streamer->switchSection(session.objectFileInfo->getTextSection());
  return parser.parseEOL();
}

bool DirectiveParser::parseArgument(Argument &argument) {
  if (parser.getTok().is(AsmToken::String)) {
    argument.kind = Argument::Kind::Text;
    return parser.parseEscapedString(argument.text);
  }
  if (parser.getTok().is(AsmToken::Identifier)) {
    const llvm::MCSymbol *symbol = session.target.context.lookupSymbol(parser.getTok().getString());
    AsmToken next = parser.getLexer().peekTok();
    bool standsAlone = next.is(AsmToken::Comma) || next.is(AsmToken::EndOfStatement);
    if (standsAlone && !(symbol && symbol->isVariable())) {
      argument = {.kind = Argument::Kind::Word, .text = parser.getTok().getString().str()};
      parser.Lex();
      return false;
    }
  }
  return parser.parseAbsoluteExpression(argument.number);
}

bool DirectiveParser::parseDescription(const AsmToken &name) {
  Directive directive{.name = name.getIdentifier().str(),
                      .location = session.describe(name.getLoc())};
  if (parser.parseMany([&] { return parseArgument(directive.arguments.emplace_back()); }))
    return true;
  if ((directive.name == container::directive::zeros ||
       directive.name == container::directive::code) &&
      !directive.arguments.empty())
    allows(limit.checkFilling(std::max<int64_t>(directive.arguments.back().number, 0)));
  if (!inFunction) {
    program.directives.push_back(std::move(directive));
    return false;
  }
  std::vector<Directive> &directives = program.functions.back().directives;
  marks.push_back(
      {program.functions.size() - 1, directives.size(), session.target.context.createTempSymbol()});
  session.streamer->emitLabel(marks.back().label);
  directives.push_back(std::move(directive));
  return false;
}

Program DirectiveParser::finish() {
  for (const Mark &mark : marks)
    program.functions[mark.function].directives[mark.directive].codeOffset =
        session.streamer->getAssemblerPtr()->getSymbolOffset(*mark.label);
  return std::move(program);
}

} // namespace kloupe::assemble
