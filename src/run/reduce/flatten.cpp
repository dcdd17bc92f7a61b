// Clang's own -E output will not do: it spells OpenCL's macros as Clang defines them, leaves
// macros in `#pragma unroll N` unexpanded, and loses each token's origin.
#include "reduce/flatten.h"

#include "compile/session.h"
#include "support/error.h"
#include "support/text.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendActions.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Lex/TokenConcatenation.h>

namespace kloupe::reduce {
namespace {

bool isBuiltinFile(const clang::PresumedLoc &place) {
  return place.isInvalid() ||
         std::string_view(place.getFilename()).starts_with(compile::builtinDirectory);
}

std::string withLineFeeds(std::string_view text) {
  const std::vector<std::string_view> lines = splitLines(text);
  return join(std::vector<std::string>(lines.begin(), lines.end()), "\n");
}

/// Keeps OpenCL's macros from expanding, except those that an #if needs the value of. Those are
/// learned in a first pass.
class BuiltinMacros final : public clang::PPCallbacks {
public:
  BuiltinMacros(clang::Preprocessor &owner, std::set<std::string> &names, bool firstPass)
      : preprocessor(owner), tested(names), learning(firstPass) {}

  void MacroExpands(const clang::Token &name, const clang::MacroDefinition &, clang::SourceRange,
                    const clang::MacroArgs *) override {
    if (preprocessor.isParsingIfOrElifDirective())
      tested.insert(name.getIdentifierInfo()->getName().str());
  }

  void MacroDefined(const clang::Token &name, const clang::MacroDirective *directive) override {
    if (!learning && !tested.contains(name.getIdentifierInfo()->getName().str()) &&
        isBuiltinFile(preprocessor.getSourceManager().getPresumedLoc(name.getLocation())))
      const_cast<clang::MacroInfo *>(directive->getMacroInfo())->DisableMacro();
  }

private:
  clang::Preprocessor &preprocessor;
  std::set<std::string> &tested;
  bool learning;
};

/// Lays tokens out on the lines that they came from, with at most one blank line between.
class Writer final : public clang::CommentHandler {
public:
  explicit Writer(clang::Preprocessor &owner)
      : preprocessor(owner), sources(owner.getSourceManager()), pasting(owner) {
    previous.startToken();
    beforePrevious.startToken();
  }

  void add(const clang::Token &token) {
    Token::Kind kind = Token::Kind::Other;
    if (token.is(clang::tok::identifier))
      kind = Token::Kind::Identifier;
    else if (clang::tok::isStringLiteral(token.getKind()))
      kind = Token::Kind::String;
    bool apart = token.hasLeadingSpace() || token.isAtStartOfLine() ||
                 (!tokens.empty() && pasting.AvoidConcat(beforePrevious, previous, token));
    add(kind, preprocessor.getSpelling(token), token.getLocation(), apart);
    beforePrevious = std::exchange(previous, token);
  }

  void add(Token::Kind kind, std::string text, clang::SourceLocation where, bool apart) {
    where = sources.getExpansionLoc(where);
    clang::PresumedLoc place = sources.getPresumedLoc(where);
    if (isBuiltinFile(place))
      return;
    clang::FileID file = sources.getFileID(where);
    unsigned line = sources.getExpansionLineNumber(where);
    std::string before = apart ? " " : "";
    if (file != lastFile || line != lastLine || kind == Token::Kind::Pragma || mustEndLine)
      before = (file == lastFile && line - lastLine <= 1 ? "\n" : "\n\n") + indentation(where);
    if (text.find('\r') != std::string::npos)
      text = withLineFeeds(text);
    lastFile = file;
    lastLine = line + std::ranges::count(text, '\n');
    mustEndLine = kind == Token::Kind::Pragma || text.starts_with("//");
    tokens.push_back({kind, Token::Role::Builtin, before, std::move(text), place.getLine()});
  }

  /// A comment on a directive goes with the directive.
  bool HandleComment(clang::Preprocessor &, clang::SourceRange range) override {
    clang::SourceLocation where = range.getBegin();
    if (lineStart(where)[indentation(where).size()] != '#')
      add(Token::Kind::Comment,
          {sources.getCharacterData(where), sources.getCharacterData(range.getEnd())}, where, true);
    return false;
  }

  std::vector<Token> tokens;

private:
  const char *lineStart(clang::SourceLocation where) const {
    return sources.getCharacterData(where) + 1 - sources.getExpansionColumnNumber(where);
  }

  std::string indentation(clang::SourceLocation where) const {
    return {lineStart(where), std::strspn(lineStart(where), " \t")};
  }

  clang::Preprocessor &preprocessor;
  const clang::SourceManager &sources;
  clang::TokenConcatenation pasting;
  clang::Token previous;
  clang::Token beforePrevious;
  clang::FileID lastFile;
  unsigned lastLine = 0;
  bool mustEndLine = false;
};

/// Passes on each pragma that the preprocessor does not itself act on.
class PragmaWriter final : public clang::PragmaHandler {
public:
  PragmaWriter(Writer &destination, std::string start)
      : writer(destination), prefix(std::move(start)) {}

  void HandlePragma(clang::Preprocessor &preprocessor, clang::PragmaIntroducer introducer,
                    clang::Token &token) override {
    if (token.is(clang::tok::eod))
      return;
    std::string name = preprocessor.getSpelling(token);
    bool expands = name == "unroll" || name == "loop" || name == "pack";
    std::string text = prefix + name;
    while (true) {
      expands ? preprocessor.Lex(token) : preprocessor.LexUnexpandedToken(token);
      if (token.is(clang::tok::eod))
        break;
      text += ' ' + preprocessor.getSpelling(token);
    }
    writer.add(Token::Kind::Pragma, text, introducer.Loc, true);
  }

private:
  Writer &writer;
  std::string prefix;
};

class FlattenAction final : public clang::PreprocessorFrontendAction {
public:
  FlattenAction(std::set<std::string> &names, bool firstPass)
      : tested(names), learning(firstPass) {}

  std::vector<Token> tokens;

private:
  void ExecuteAction() override {
    clang::Preprocessor &preprocessor = getCompilerInstance().getPreprocessor();
    Writer writer(preprocessor);
    // The preprocessor owns its callbacks and pragma handlers.
    preprocessor.addPPCallbacks(std::make_unique<BuiltinMacros>(preprocessor, tested, learning));
    preprocessor.AddPragmaHandler(new PragmaWriter(writer, "#pragma "));
    preprocessor.AddPragmaHandler("clang", new PragmaWriter(writer, "#pragma clang "));
    preprocessor.addCommentHandler(&writer);
    preprocessor.EnterMainSourceFile();
    clang::Token token;
    for (preprocessor.Lex(token); token.isNot(clang::tok::eof); preprocessor.Lex(token))
      if (!token.isAnnotation())
        writer.add(token);
    preprocessor.removeCommentHandler(&writer);
    tokens = std::move(writer.tokens);
  }

  std::set<std::string> &tested;
  bool learning;
};

} // namespace

std::vector<Token> flatten(const compile::Request &request,
                           std::vector<compile::SourceFile> &files) {
  std::set<std::string> tested;
  std::vector<Token> tokens;
  for (bool firstPass : {true, false}) {
    FlattenAction action(tested, firstPass);
    compile::Outcome outcome = compile::runClang(request, compile::argumentsFor(request), action);
    if (!outcome.succeeded())
      fail("the source cannot be preprocessed:\n{}", compile::logText(outcome.diagnostics));
    tokens = std::move(action.tokens);
    for (compile::SourceFile &file : outcome.files)
      if (std::ranges::find(files, file.name, &compile::SourceFile::name) == files.end())
        files.push_back(std::move(file));
  }
  return tokens;
}

} // namespace kloupe::reduce
