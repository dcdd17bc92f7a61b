#include "hostcode/link/object.h"

#include "hostcode/link/masm.h"
#include "isa/mc/target.h"
#include "support/text.h"

#include <llvm/MC/MCAsmBackend.h>
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCInst.h>
#include <llvm/MC/MCObjectFileInfo.h>
#include <llvm/MC/MCObjectWriter.h>
#include <llvm/MC/MCParser/MCAsmParser.h>
#include <llvm/MC/MCParser/MCAsmParserExtension.h>
#include <llvm/MC/MCParser/MCTargetAsmParser.h>
#include <llvm/MC/MCStreamer.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace kloupe::hostcode {
namespace {

class ImportDirective final : public llvm::MCAsmParserExtension {
public:
  Imports imports;

  void Initialize(llvm::MCAsmParser &parser) override {
    MCAsmParserExtension::Initialize(parser);
    parser.addDirectiveHandler(".import",
                               {this, HandleDirective<ImportDirective, &ImportDirective::parse>});
  }

private:
  /// As in all of LLVM's parser, true means an error.
  bool parse(llvm::StringRef, llvm::SMLoc where) {
    std::vector<std::string> words;
    for (std::string_view word : split(getParser().parseStringToEndOfStatement(), ','))
      words.emplace_back(llvm::StringRef(word).trim(" \t\r\""));
    if (words.size() < 2 || std::ranges::any_of(words, &std::string::empty))
      return Error(where, "write .import LIBRARY, NAME, NAME...");
    std::vector<std::string> &names = imports[words.front()];
    names.insert(names.end(), words.begin() + 1, words.end());
    return parseEOL();
  }
};

/// Opens no device or pipe, which might never end.
class IncludedFiles final : public llvm::vfs::ProxyFileSystem {
public:
  explicit IncludedFiles(IncludeObserver observer)
      : ProxyFileSystem(llvm::vfs::getRealFileSystem()), onInclude(std::move(observer)) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine &path) override {
    llvm::ErrorOr<llvm::vfs::Status> found = status(path);
    if (!found || !found->isRegularFile())
      return std::make_error_code(std::errc::no_such_file_or_directory);
    if (onInclude)
      onInclude(path.str(), found->getSize());
    return ProxyFileSystem::openFileForRead(path);
  }

private:
  IncludeObserver onInclude;
};

struct Messages {
  static constexpr size_t most = 16 << 10;
  std::string text;
  bool isMasm = false;

  void add(const llvm::SMDiagnostic &diagnostic) {
    if (text.size() >= most)
      return;
    llvm::raw_string_ostream stream(text);
    diagnostic.print(nullptr, stream, false);
    std::erase(text, '\0'); // One would end the message.
    // LLVM reads included files itself, and knows nothing of these marks.
    llvm::StringRef line = diagnostic.getLineContents();
    if (line.starts_with("\xef\xbb\xbf") || line.starts_with("\xff\xfe") ||
        line.starts_with("\xfe\xff"))
      stream << "note: save this file as UTF-8 without a byte-order mark\n";
    if (isMasm && !masmAdvice(line).empty())
      stream << "note: " << masmAdvice(line) << "\n";
  }
};

/// Mends two instructions that LLVM's parser makes wrongly of MASM.
class MasmEmitter final : public llvm::MCCodeEmitter {
public:
  MasmEmitter(std::unique_ptr<llvm::MCCodeEmitter> plain, const isa::mc::Target &machine)
      : inner(std::move(plain)), target(machine) {}

  void encodeInstruction(const llvm::MCInst &parsed, llvm::SmallVectorImpl<char> &bytes,
                         llvm::SmallVectorImpl<llvm::MCFixup> &fixups,
                         const llvm::MCSubtargetInfo &subtarget) const override {
    llvm::MCInst instruction = parsed;
    keepIndex(instruction);
    widenPush(instruction);
    inner->encodeInstruction(instruction, bytes, fixups, subtarget);
  }

private:
  /// `table[rcx*4]` gets RIP as its base, which has no encoding with an index. The operands of an
  /// address start with base, scale and index.
  void keepIndex(llvm::MCInst &instruction) const {
    for (unsigned at = 0; at + 2 < instruction.getNumOperands(); ++at) {
      llvm::MCOperand &base = instruction.getOperand(at);
      const llvm::MCOperand &index = instruction.getOperand(at + 2);
      if (base.isReg() && llvm::StringRef(target.registers->getName(base.getReg())) == "RIP" &&
          index.isReg() && index.getReg())
        base.setReg({});
    }
  }

  /// In 32-bit code, `push offset text` becomes a push of 16 bits.
  void widenPush(llvm::MCInst &instruction) const {
    llvm::StringRef name = target.instructions->getName(instruction.getOpcode());
    if (!target.triple.isArch32Bit() || !name.consume_front("PUSH16i") ||
        !instruction.getOperand(0).isExpr())
      return;
    const std::string wide = "PUSH32i" + name.str();
    for (unsigned opcode = 0; opcode < target.instructions->getNumOpcodes(); ++opcode)
      if (target.instructions->getName(opcode) == wide)
        return instruction.setOpcode(opcode);
  }

  std::unique_ptr<llvm::MCCodeEmitter> inner;
  const isa::mc::Target &target;
};

llvm::MCAsmParser *makeMasmParser(llvm::SourceMgr &sources, llvm::MCContext &context,
                                  llvm::MCStreamer &streamer) {
  // @Date and @Time are fixed, so that a source always gives the same program.
  llvm::MCAsmParser *parser = llvm::createMCMasmParser(
      sources, context, streamer, *context.getAsmInfo(), std::tm{.tm_mday = 1, .tm_year = 70});
  llvm::AsmLexer &lexer = parser->getLexer();
  lexer.setLexMasmIntegers(true);
  lexer.useMasmDefaultRadix(true);
  lexer.setLexMasmHexFloats(true);
  lexer.setLexMasmStrings(true);
  return parser;
}

} // namespace

AssembledObject assembleObject(const ProgramSource &source, const std::string &triple,
                               const std::string &outputPath, const IncludeObserver &onInclude) {
  Messages messages{.isMasm = source.masm};
  llvm::SourceMgr sources;
  sources.setVirtualFileSystem(llvm::makeIntrusiveRefCnt<IncludedFiles>(onInclude));
  sources.setIncludeDirs(source.includeFolders);
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(source.text, source.path), {});
  sources.setDiagHandler(
      [](const auto &found, void *to) { static_cast<Messages *>(to)->add(found); }, &messages);

  bool isArm = triple.starts_with("aarch64");
  isa::mc::Target target(triple, "", isArm ? "+all" : "", &sources);
  const llvm::Target &llvmTarget = target.llvmTarget;
  // The lexer takes its rules from this, and MASM has its own.
  target.options.AssemblyLanguage = source.masm ? "masm" : "";
  std::unique_ptr<llvm::MCAsmInfo> asmInfo(
      llvmTarget.createMCAsmInfo(*target.registers, target.triple, target.options));
  llvm::MCContext context(target.triple, asmInfo.get(), target.registers.get(),
                          target.subtarget.get(), &sources, &target.options);
  context.setDiagnosticHandler(
      [&](const auto &found, bool, const auto &, auto &) { messages.add(found); });
  std::unique_ptr<llvm::MCObjectFileInfo> sections(
      llvmTarget.createMCObjectFileInfo(context, false));
  context.setObjectFileInfo(sections.get());

  std::error_code problem;
  llvm::raw_fd_ostream file(outputPath, problem);
  if (problem)
    fail("{}: {}", outputPath, problem.message());
  std::unique_ptr<llvm::MCAsmBackend> backend(
      llvmTarget.createMCAsmBackend(*target.subtarget, *target.registers, target.options));
  std::unique_ptr<llvm::MCObjectWriter> writer = backend->createObjectWriter(file);
  std::unique_ptr<llvm::MCCodeEmitter> emitter(
      llvmTarget.createMCCodeEmitter(*target.instructions, context));
  if (source.masm)
    emitter = std::make_unique<MasmEmitter>(std::move(emitter), target);
  std::unique_ptr<llvm::MCStreamer> streamer(
      llvmTarget.createMCObjectStreamer(target.triple, context, std::move(backend),
                                        std::move(writer), std::move(emitter), *target.subtarget));

  std::unique_ptr<llvm::MCAsmParser> parser(
      source.masm ? makeMasmParser(sources, context, *streamer)
                  : llvm::createMCAsmParser(sources, context, *streamer, *asmInfo));
  std::unique_ptr<llvm::MCTargetAsmParser> instructions(llvmTarget.createMCAsmParser(
      *target.subtarget, *parser, *target.instructions, target.options));
  parser->setTargetParser(*instructions);
  if ((source.intel || source.masm) && !isArm)
    parser->setAssemblerDialect(1);
  for (const auto &[name, value] : source.symbols)
    context.setSymbolValue(*streamer, name, value);
  if (source.masm && !source.entry.empty())
    streamer->emitSymbolAttribute(context.getOrCreateSymbol(source.entry), llvm::MCSA_Global);
  ImportDirective directive;
  directive.Initialize(*parser);
  bool faulty = parser->Run(false);
  file.flush();
  if (problem = file.error(); problem) {
    file.clear_error();
    fail("{}: cannot write: {}", outputPath, problem.message());
  }
  if (faulty)
    throw AssemblyError(std::string(trim(messages.text)));
  return {std::move(directive.imports), std::string(trim(messages.text))};
}

} // namespace kloupe::hostcode
