#include "compile/session.h"

#include "compile/in_process.h"
#include "compile/line_directives.h"
#include "compile/source_limits.h"
#include "support/terminal.h"

#include <clang/Basic/DiagnosticAST.h>
#include <clang/Basic/DiagnosticLex.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/TextDiagnostic.h>
#include <clang/Lex/HeaderSearchOptions.h>
#include <fmt/format.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/VirtualFileSystem.h>

#include <set>

namespace kloupe::embedded {
extern const std::string_view intelSubGroupDeclarations;
}

namespace kloupe::compile {
namespace {

constexpr unsigned mostWarnings = 1000;

bool isOurs(llvm::StringRef name) {
  return name.ends_with(joiningFileName) || name.starts_with(builtinDirectory);
}

/// Clang's own rendering, with tidy file names and without the file that joins several sources.
class Renderer final : public clang::TextDiagnostic {
public:
  Renderer(llvm::raw_ostream &out, const clang::LangOptions &language,
           clang::DiagnosticOptions &options)
      : TextDiagnostic(out, language, options) {}

private:
  void emitIncludeLocation(clang::FullSourceLoc location, clang::PresumedLoc place) override {
    if (place.isValid() && !isOurs(place.getFilename())) {
      const std::string name = tidyPath(place.getFilename());
      TextDiagnostic::emitIncludeLocation(location, renamed(place, name));
    }
  }

  void emitDiagnosticLoc(clang::FullSourceLoc location, clang::PresumedLoc place,
                         clang::DiagnosticsEngine::Level level,
                         llvm::ArrayRef<clang::CharSourceRange> ranges) override {
    const std::string name = locationOf(place).file;
    TextDiagnostic::emitDiagnosticLoc(location, place.isValid() ? renamed(place, name) : place,
                                      level, ranges);
  }

  static clang::PresumedLoc renamed(const clang::PresumedLoc &place, const std::string &name) {
    return {name.c_str(), place.getFileID(), place.getLine(), place.getColumn(),
            place.getIncludeLoc()};
  }
};

class Collector final : public clang::DiagnosticConsumer {
public:
  Collector(clang::CompilerInstance &compiler, std::vector<Diagnostic> &diagnostics)
      : compiler(compiler), diagnostics(diagnostics) {}

  void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                        const clang::Diagnostic &info) override {
    DiagnosticConsumer::HandleDiagnostic(level, info);
    if (level != clang::DiagnosticsEngine::Note)
      dropping = level == clang::DiagnosticsEngine::Warning && NumWarnings > mostWarnings;
    if (dropping) {
      if (level == clang::DiagnosticsEngine::Warning && NumWarnings == mostWarnings + 1)
        diagnostics.push_back(Diagnostic::plain(
            Severity::Note, fmt::format("only the first {} warnings are shown", mostWarnings)));
      return;
    }
    Diagnostic diagnostic = convert(level, info);
    if (level == clang::DiagnosticsEngine::Note && !diagnostics.empty()) {
      diagnostics.back().notes.push_back(
          {.location = diagnostic.location, .message = diagnostic.message});
      diagnostics.back().text += diagnostic.text;
      return;
    }
    if (info.getID() == clang::diag::err_pp_file_not_found)
      explainMissingInclude(diagnostic, info);
    diagnostics.push_back(std::move(diagnostic));
  }

private:
  static Severity severityOf(clang::DiagnosticsEngine::Level level) {
    if (level >= clang::DiagnosticsEngine::Error)
      return Severity::Error;
    return level == clang::DiagnosticsEngine::Warning ? Severity::Warning : Severity::Note;
  }

  static Cause causeOf(unsigned id) {
    namespace diag = clang::diag;
    switch (id) {
    case diag::err_redefinition:
    case diag::err_redefinition_different_kind:
    case diag::err_redefinition_different_type:
    case diag::err_redefinition_different_typedef:
    case diag::err_redefinition_extern_inline:
    case diag::err_redefinition_of_enumerator:
    case diag::err_conflicting_types:
    case diag::err_static_non_static:
    case diag::err_non_static_static:
      return Cause::Redefinition;
    case diag::err_asm_invalid_escape:
      return Cause::AsmEscape;
    default:
      return Cause::Other;
    }
  }

  Diagnostic convert(clang::DiagnosticsEngine::Level level, const clang::Diagnostic &info) const {
    llvm::SmallString<128> message;
    info.FormatDiagnostic(message);
    Diagnostic result = Diagnostic::plain(severityOf(level), message.str().str());
    result.cause = causeOf(info.getID());
    if (info.getLocation().isInvalid() || !info.hasSourceManager())
      return result;

    const clang::SourceManager &sources = info.getSourceManager();
    clang::PresumedLoc place = sources.getPresumedLoc(sources.getFileLoc(info.getLocation()));
    result.location = locationOf(place);
    while (place.isValid() && place.getIncludeLoc().isValid()) {
      place = sources.getPresumedLoc(place.getIncludeLoc());
      if (place.isValid() && !isOurs(place.getFilename()))
        result.includedFrom.push_back(locationOf(place));
    }
    const llvm::StringRef flag =
        info.getDiags()->getDiagnosticIDs()->getWarningOptionForDiag(info.getID());
    if (!flag.empty()) {
      result.flag = "-W" + flag.str();
      message += " [" + result.flag + "]";
    }
    std::string text;
    {
      // A renderer leaves out an include chain that it has shown before, so each diagnostic gets
      // its own.
      llvm::raw_string_ostream out(text);
      Renderer(out, compiler.getLangOpts(), compiler.getDiagnosticOpts())
          .emitDiagnostic(clang::FullSourceLoc(info.getLocation(), sources),
                          std::min(level, clang::DiagnosticsEngine::Error), message,
                          info.getRanges(), info.getFixItHints());
    }
    result.text = printableLines(text);
    return result;
  }

  void explainMissingInclude(Diagnostic &diagnostic, const clang::Diagnostic &info) const {
    const clang::SourceManager &sources = info.getSourceManager();
    const clang::SourceLocation where = sources.getExpansionLoc(info.getLocation());
    const llvm::StringRef includer = sources.getFilename(where);
    if (!includer.empty() && *sources.getCharacterData(where) != '<')
      noteSearched(diagnostic, llvm::sys::path::parent_path(includer), "beside the including file");
    for (const clang::HeaderSearchOptions::Entry &entry :
         compiler.getHeaderSearchOpts().UserEntries) {
      if (!isOurs(entry.Path))
        noteSearched(diagnostic, entry.Path, entry.Path == "." ? "the working directory" : "");
    }
    diagnostic.addNote("to search another folder, add -I \"FOLDER\" to the options");
  }

  void noteSearched(Diagnostic &diagnostic, llvm::StringRef folder, std::string_view role) const {
    llvm::SmallString<256> absolute(folder.empty() ? "." : folder);
    llvm::vfs::FileSystem &files = compiler.getVirtualFileSystem();
    const bool exists = !files.makeAbsolute(absolute) && files.exists(absolute);
    diagnostic.addNote(fmt::format("searched {}{}{}", tidyPath(absolute.str()),
                                   role.empty() ? "" : fmt::format(" ({})", role),
                                   exists ? "" : ", which does not exist"));
  }

  clang::CompilerInstance &compiler;
  std::vector<Diagnostic> &diagnostics;
  bool dropping = false; ///< The latest warning is past the limit, and so are its notes.
};

/// The name of the file that Clang starts from, and its text unless that is one of the sources.
SourceFile mainFile(const Request &request) {
  if (request.sources.size() == 1)
    return request.sources.front();
  SourceFile joining{.name = std::string(joiningFileName), .text = "\n"};
  for (const SourceFile &source : request.sources) {
    // An #include has no way to escape these.
    if (source.name.find_first_of("\"\r\n") == std::string::npos)
      joining.text += fmt::format("#include \"{}\"\n", source.name);
    else
      joining.text += fmt::format("#line 1 {:?}\n#error a source that is joined with others cannot "
                                  "have a quote or a line end in its name\n",
                                  source.name);
  }
  return joining;
}

llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> makeFileSystem(const Request &request,
                                                               const SourceFile &main) {
  llvm::SmallString<256> directory(request.directory);
  if (llvm::sys::fs::make_absolute(directory))
    directory = "/";
  auto memory = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  std::ignore = memory->setCurrentWorkingDirectory(directory);
  // The first file of a name wins.
  const auto add = [&](const SourceFile &file) {
    memory->addFile(file.name, 0, llvm::MemoryBuffer::getMemBufferCopy(file.text, file.name));
  };
  add(main);
  std::ranges::for_each(request.sources, add);
  std::ranges::for_each(request.headers, add);
  // The working directory must exist in memory even if no file lies in it.
  memory->addFile(directory, 0, llvm::MemoryBuffer::getMemBuffer(""), {}, {},
                  llvm::sys::fs::file_type::directory_file);
  if (auto header =
          llvm::MemoryBuffer::getFile(KLOUPE_CLANG_RESOURCE_DIR "/include/opencl-c-base.h"))
    memory->addFile(llvm::Twine(builtinDirectory) + "/opencl-c-base.h", 0, std::move(*header));
  add({fmt::format("{}/{}", builtinDirectory, intelSubGroupHeader),
       std::string(embedded::intelSubGroupDeclarations)});

  llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> disk(llvm::vfs::createPhysicalFileSystem());
  if (request.sealed)
    return memory;
  // A directory that is gone leaves the disk's own in place, and absolute names still work.
  std::ignore = disk->setCurrentWorkingDirectory(directory);
  auto both = llvm::makeIntrusiveRefCnt<llvm::vfs::OverlayFileSystem>(disk);
  both->pushOverlay(memory);
  std::ignore = memory->setCurrentWorkingDirectory(directory);
  return both;
}

std::vector<SourceFile> filesRead(const clang::SourceManager &sources) {
  std::vector<SourceFile> files;
  std::set<std::string> seen;
  for (unsigned index = 0; index < sources.local_sloc_entry_size(); ++index) {
    const clang::SrcMgr::SLocEntry &entry = sources.getLocalSLocEntry(index);
    if (!entry.isFile() || !entry.getFile().getContentCache().OrigEntry ||
        isOurs(entry.getFile().getName()))
      continue;
    std::string name = tidyPath(entry.getFile().getName());
    const std::optional<llvm::StringRef> text =
        entry.getFile().getContentCache().getBufferDataIfLoaded();
    if (text && seen.insert(name).second)
      files.push_back({.name = std::move(name), .text = text->str()});
  }
  return files;
}

} // namespace

std::string tidyPath(std::string_view name) {
  llvm::SmallString<256> path(name);
  llvm::sys::path::remove_dots(path);
  return path.str().str();
}

Location locationOf(const clang::PresumedLoc &place) {
  if (place.isInvalid())
    return {};
  return {
      .file = tidyPath(place.getFilename()), .line = place.getLine(), .column = place.getColumn()};
}

Outcome in_process::runClang(const Request &request, std::vector<std::string> arguments,
                             clang::FrontendAction &action, const LastWords &lastWords) {
  const SourceFile main = mainFile(request);
  arguments.push_back(main.name.starts_with('-') ? "./" + main.name : main.name);
  std::vector<const char *> pointers;
  pointers.reserve(arguments.size());
  for (const std::string &argument : arguments)
    pointers.push_back(argument.c_str());

  Outcome outcome;
  clang::CompilerInstance compiler;
  auto *collector = new Collector(compiler, outcome.diagnostics);
  clang::DiagnosticOptions defaults;
  clang::DiagnosticsEngine aboutArguments(clang::DiagnosticIDs::create(), defaults, collector,
                                          false);
  const bool understood =
      clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), pointers, aboutArguments);
  compiler.getFrontendOpts().DisableFree = false;
  compiler.getCodeGenOpts().DisableFree = false;
  compiler.setVirtualFileSystem(makeFileSystem(request, main));
  compiler.createDiagnostics(collector, /*ShouldOwnClient=*/true);
  compiler.setVerboseOutputStream(std::make_unique<llvm::raw_null_ostream>());

  std::function<void(Diagnostic)> refuse;
  if (lastWords)
    refuse = [&](Diagnostic refusal) {
      outcome.diagnostics.push_back(std::move(refusal));
      lastWords(outcome.diagnostics);
    };
  const bool succeeded = understood && runWithinLimits(compiler, action, refuse);
  if (compiler.hasSourceManager()) {
    outcome.files = filesRead(compiler.getSourceManager());
    outcome.renumbered = renumberedFiles(compiler.getSourceManager());
  }
  if (!succeeded && outcome.succeeded())
    outcome.diagnostics.push_back(
        Diagnostic::plain(Severity::Error, "Clang failed without giving a reason"));
  return outcome;
}

} // namespace kloupe::compile
