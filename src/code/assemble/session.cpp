#include "assemble/session.h"

#include "support/files.h"

#include <llvm/MC/MCAsmBackend.h>
#include <llvm/MC/MCCodeEmitter.h>
#include <llvm/MC/MCObjectWriter.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace kloupe::assemble {
namespace {

using llvm::SMLoc;
using llvm::SourceMgr;
using llvm::StringRef;

class ObservedEmitter final : public llvm::MCCodeEmitter {
public:
  explicit ObservedEmitter(Session &owner)
      : session(owner), emitter(owner.target.llvmTarget.createMCCodeEmitter(
                            *owner.target.instructions, owner.target.context)) {}

  void encodeInstruction(const llvm::MCInst &instruction, llvm::SmallVectorImpl<char> &code,
                         llvm::SmallVectorImpl<llvm::MCFixup> &fixups,
                         const llvm::MCSubtargetInfo &subtarget) const override {
    llvm::SmallVector<char, 32> bytes;
    size_t earlier = fixups.size();
    emitter->encodeInstruction(instruction, bytes, fixups, subtarget);
    if (session.onEncoded)
      session.onEncoded(bytes, llvm::ArrayRef(fixups).drop_front(earlier));
    code.append(bytes);
  }

private:
  Session &session;
  std::unique_ptr<llvm::MCCodeEmitter> emitter;
};

/// Gives included text the same cleaning as the main file, and opens no devices or pipes.
class IncludedFiles final : public llvm::vfs::ProxyFileSystem {
public:
  explicit IncludedFiles(Session &owner)
      : ProxyFileSystem(llvm::vfs::getRealFileSystem()), session(owner) {}

  llvm::ErrorOr<std::unique_ptr<llvm::vfs::File>>
  openFileForRead(const llvm::Twine &path) override {
    llvm::ErrorOr<llvm::vfs::Status> found = status(path);
    if (!found || !found->isRegularFile())
      return std::make_error_code(std::errc::no_such_file_or_directory);
    if (session.admitsFile && !session.admitsFile(path.str(), found->getSize()))
      return std::make_unique<CleanFile>(*found, "");
    if (!session.includesText)
      return ProxyFileSystem::openFileForRead(path);
    try {
      std::string text = assemblyText(readFile(path.str()));
      return std::make_unique<CleanFile>(*found, std::move(text));
    } catch (const Error &error) {
      session.errors.push_back(fmt::format("{}: error: {}", path.str(), error.what()));
      return std::make_unique<CleanFile>(*found, "");
    }
  }

private:
  struct CleanFile final : llvm::vfs::File {
    CleanFile(llvm::vfs::Status found, std::string contents)
        : facts(std::move(found)), text(std::move(contents)) {}

    llvm::ErrorOr<llvm::vfs::Status> status() override { return facts; }
    llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const llvm::Twine &name, int64_t,
                                                                 bool, bool) override {
      return llvm::MemoryBuffer::getMemBufferCopy(text, name);
    }
    std::error_code close() override { return {}; }

    llvm::vfs::Status facts;
    std::string text;
  };

  Session &session;
};

} // namespace

Session::Session(const Source &source, const std::string &arch, Diagnostics warnings)
    : target(source.triple, arch, source.features, &sources),
      objectFileInfo(target.llvmTarget.createMCObjectFileInfo(target.context, /*PIC=*/false)),
      isVersion2(source.isVersion2), currentArch(arch), diagnostics(std::move(warnings)) {
  sources.setVirtualFileSystem(llvm::makeIntrusiveRefCnt<IncludedFiles>(*this));
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(source.text, source.path), {});
  sources.setDiagHandler([](const llvm::SMDiagnostic &diagnostic,
                            void *self) { static_cast<Session *>(self)->report(diagnostic); },
                         this);
  target.context.setDiagnosticHandler(
      [this](const llvm::SMDiagnostic &diagnostic, bool, const SourceMgr &,
             std::vector<const llvm::MDNode *> &) { report(diagnostic); });
  target.context.setObjectFileInfo(objectFileInfo.get());
  target.context.setUseNamesOnTempLabels(true);

  std::unique_ptr<llvm::MCAsmBackend> backend(
      target.llvmTarget.createMCAsmBackend(*target.subtarget, *target.registers, target.options));
  std::unique_ptr<llvm::MCObjectWriter> writer = backend->createObjectWriter(objectStream);
  streamer.reset(target.llvmTarget.createMCObjectStreamer(
      target.triple, target.context, std::move(backend), std::move(writer),
      std::make_unique<ObservedEmitter>(*this), *target.subtarget));
  parser.reset(llvm::createMCAsmParser(sources, target.context, *streamer, *target.asmInfo));
}

Session::~Session() = default;

const llvm::MemoryBuffer &Session::bufferOf(SMLoc location) const {
  // Each use of a macro adds a buffer, and LLVM's own search starts with the oldest.
  auto holds = [&](unsigned number) {
    const llvm::MemoryBuffer &buffer = *sources.getMemoryBuffer(number);
    return location.getPointer() >= buffer.getBufferStart() &&
           location.getPointer() <= buffer.getBufferEnd();
  };
  if (holds(sources.getMainFileID()))
    return *sources.getMemoryBuffer(sources.getMainFileID());
  unsigned number = sources.getNumBuffers();
  while (number > 1 && !holds(number))
    --number;
  return *sources.getMemoryBuffer(number);
}

StringRef Session::restOfLine(SMLoc location) const {
  return {location.getPointer(), std::strcspn(location.getPointer(), "\n")};
}

void Session::rewind(SMLoc location) {
  parser->getLexer().setBuffer(bufferOf(location).getBuffer(), location.getPointer());
  parser->getLexer().Lex();
}

void Session::divert(std::string_view text, SMLoc origin, unsigned level) {
  // A token after the line keeps the parser from meeting an end of file, and acting on it.
  constexpr std::string_view ending = "\n0\n";
  Diversion &diversion = diversions.at(level);
  size_t size = text.size() + ending.size();
  if (size > diversion.capacity) {
    auto buffer = llvm::WritableMemoryBuffer::getNewMemBuffer(2 * size + 256);
    diversion = {buffer->getBufferStart(), buffer->getBufferSize()};
    sources.AddNewSourceBuffer(std::move(buffer), {});
  }
  diversion.origin = origin;
  *llvm::copy(ending, llvm::copy(text, diversion.text)) = '\0';
  parser->getLexer().setBuffer({diversion.text, size});
  parser->getLexer().Lex();
}

void Session::stop() {
  stopped = true;
  StringRef file = sources.getMemoryBuffer(sources.getMainFileID())->getBuffer();
  parser->getLexer().setBuffer(file, file.end());
  parser->getLexer().Lex();
}

void Session::giveUp(SMLoc location, const llvm::Twine &error) {
  parser->printError(location, error); // With the uses of macros that led there.
  stopped = true;
}

SMLoc Session::originOf(SMLoc location) const {
  for (const Diversion &diversion : diversions) {
    const char *at = location.getPointer();
    if (diversion.origin.isValid() && at >= diversion.text &&
        at < diversion.text + diversion.capacity) {
      size_t column = std::min<size_t>(at - diversion.text, restOfLine(diversion.origin).size());
      return SMLoc::getFromPointer(diversion.origin.getPointer() + column);
    }
  }
  return location;
}

std::string Session::describe(SMLoc location) const {
  std::string name = sources.getMemoryBuffer(sources.getMainFileID())->getBufferIdentifier().str();
  unsigned buffer = location.isValid() ? sources.FindBufferContainingLoc(location) : 0;
  if (buffer == 0)
    return name;
  auto [line, column] = sources.getLineAndColumn(location, buffer);
  name = sources.getMemoryBuffer(buffer)->getBufferIdentifier();
  return fmt::format("{}:{}:{}", name, line, column);
}

std::string Session::render(SMLoc location, SourceMgr::DiagKind kind,
                            const llvm::Twine &message) const {
  static constexpr const char *kinds[] = {"error: ", "", "remark: ", "note: "};
  std::string text = fmt::format("{}: {}{}", describe(location), kinds[kind], message.str());
  if (!location.isValid() || sources.FindBufferContainingLoc(location) == 0)
    return text;
  llvm::SMDiagnostic place = sources.GetMessage(location, kind, "");
  std::string indent = place.getLineContents().take_front(place.getColumnNo()).str();
  std::ranges::replace_if(indent, [](char character) { return character != '\t'; }, ' ');
  return fmt::format("{}\n{}\n{}^", text, place.getLineContents().str(), indent);
}

std::string Session::render(SMLoc location, const llvm::Twine &error) const {
  return render(location, SourceMgr::DK_Error, error);
}

SMLoc Session::writtenPlaceOf(SMLoc location) {
  if (bufferOf(location).getBufferIdentifier() != "<instantiation>")
    return location;
  // LLVM tells of the macros that it is in only as notes on a message, the outermost last.
  lastNoted = location;
  parser->Note(location, "");
  return *std::exchange(lastNoted, std::nullopt);
}

void Session::report(const llvm::SMDiagnostic &diagnostic) {
  if (lastNoted) {
    lastNoted = diagnostic.getLoc();
    return;
  }
  std::string message = diagnostic.getMessage().str();
  constexpr std::string_view vague = "this GPU";
  if (size_t at = message.find(vague); at != std::string::npos)
    message.replace(at, vague.size(), currentArch);
  // The option that LLVM goes on to recommend is llvm-mc's.
  message = StringRef(message).split(". Use -asm-macro").first.str();
  SourceMgr::DiagKind kind = diagnostic.getKind();
  if (kind != SourceMgr::DK_Note)
    lastWasError = kind == SourceMgr::DK_Error && !mustStop();
  if (mustStop() && !lastWasError)
    return;
  constexpr size_t mostWarnings = 100;
  warningCount += kind == SourceMgr::DK_Warning;
  if (!lastWasError && warningCount > mostWarnings) {
    if (kind == SourceMgr::DK_Warning && warningCount == mostWarnings + 1)
      diagnostics.warn("{}: too many warnings; the rest are not shown", describe({}));
    return;
  }
  std::string text = render(originOf(diagnostic.getLoc()), kind, message);
  if (kind == SourceMgr::DK_Error)
    errors.push_back(std::move(text));
  else if (lastWasError)
    errors.back() += "\n" + text;
  else
    diagnostics.warn("{}", text);
}

} // namespace kloupe::assemble
