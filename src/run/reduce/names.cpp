// An identifier that is spelled like one of the user's declarations is taken for that, unless the
// syntax tree shows otherwise: a kernel may well have variables called x, step or length, and also
// use v.x, step() and length().
#include "reduce/names.h"

#include "compile/session.h"
#include "support/error.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/Expr.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/FrontendAction.h>

namespace kloupe::reduce {
namespace {

using llvm::dyn_cast;
using llvm::isa;

struct FileScopeName {
  std::string name; ///< Empty for a declaration that must stay whatever uses it.
  bool definesPrivately = false;
};

/// All by offset in the text.
struct Facts {
  std::set<std::string> spellings;
  UserNames defined;
  std::map<size_t, Token::Role> roles;
  std::multimap<size_t, FileScopeName> fileScope;
  std::set<size_t> bodyEnds;
};

NameKind kindOf(const clang::NamedDecl &declaration) {
  if (isa<clang::FunctionDecl>(declaration))
    return NameKind::Function;
  if (isa<clang::TypeDecl>(declaration))
    return NameKind::Type;
  return isa<clang::FieldDecl>(declaration) ? NameKind::Field : NameKind::Value;
}

bool isLocal(const clang::Decl &declaration) {
  if (const auto *variable = dyn_cast<clang::VarDecl>(&declaration))
    return variable->isLocalVarDeclOrParm() && !variable->hasExternalStorage();
  return isa<clang::FieldDecl, clang::LabelDecl>(declaration);
}

bool definesPrivately(const clang::NamedDecl &declaration) {
  if (const auto *tag = dyn_cast<clang::TagDecl>(&declaration))
    return tag->isThisDeclarationADefinition();
  return !isa<clang::FunctionDecl, clang::VarDecl>(declaration) ||
         !declaration.hasExternalFormalLinkage();
}

class Surveyor final : public clang::ASTConsumer {
public:
  explicit Surveyor(Facts &result) : facts(result) {}

  void HandleTranslationUnit(clang::ASTContext &context) override {
    sources = &context.getSourceManager();
    for (const clang::Decl *declaration : context.getTranslationUnitDecl()->decls())
      survey(*declaration, true);
  }

private:
  std::optional<size_t> offsetOf(clang::SourceLocation where) const {
    where = sources->getSpellingLoc(where);
    if (where.isInvalid() || !sources->isWrittenInMainFile(where))
      return std::nullopt;
    return sources->getFileOffset(where);
  }

  bool isUsers(const clang::Decl &declaration) const {
    const clang::Decl &first = *declaration.getCanonicalDecl();
    return !first.isImplicit() && offsetOf(first.getLocation());
  }

  void setRole(clang::SourceLocation where, Token::Role role) {
    if (std::optional<size_t> offset = offsetOf(where))
      facts.roles[*offset] = role;
  }

  void noteName(const clang::NamedDecl &named, size_t offset, bool atFileScope) {
    if (!named.getIdentifier())
      return;
    std::string name = named.getName().str();
    facts.spellings.insert(name);
    const auto *function = dyn_cast<clang::FunctionDecl>(&named);
    if (isUsers(named) && (!function || function->doesThisDeclarationHaveABody()))
      facts.defined.emplace(name, kindOf(named));
    if (isLocal(named))
      facts.roles[offset] = Token::Role::Local;
    else if (atFileScope)
      facts.fileScope.emplace(offset, FileScopeName{name, definesPrivately(named)});
  }

  void survey(const clang::Decl &declaration, bool atFileScope) {
    std::optional<size_t> offset = offsetOf(declaration.getLocation());
    if (!offset || declaration.isImplicit())
      return;
    const auto *named = dyn_cast<clang::NamedDecl>(&declaration);
    if (named)
      noteName(*named, *offset, atFileScope);
    // The namespaces, templates and operators of C++ for OpenCL are kept whole.
    const auto *function = dyn_cast<clang::FunctionDecl>(&declaration);
    if (atFileScope && (function ? !function->getIdentifier()
                                 : named && !isa<clang::TypeDecl, clang::ValueDecl>(named)))
      facts.fileScope.emplace(*offset, FileScopeName{});

    if (function) {
      for (const clang::ParmVarDecl *parameter : function->parameters())
        survey(*parameter, false);
      if (function->doesThisDeclarationHaveABody()) {
        survey(function->getBody());
        if (std::optional<size_t> end = offsetOf(function->getEndLoc()))
          facts.bodyEnds.insert(*end);
      }
    } else if (const auto *variable = dyn_cast<clang::VarDecl>(&declaration)) {
      survey(variable->getInit());
    }
    if (const auto *context = dyn_cast<clang::DeclContext>(&declaration))
      for (const clang::Decl *member : context->decls())
        if (!function || !isa<clang::VarDecl>(member)) // Those are met in the body.
          survey(*member, atFileScope && !function);
  }

  /// Not recursive, since a long sum is a deep tree.
  void survey(const clang::Stmt *root) {
    for (std::vector<const clang::Stmt *> pending{root}; !pending.empty();) {
      const clang::Stmt *statement = pending.back();
      pending.pop_back();
      if (!statement)
        continue;
      if (const auto *declarations = dyn_cast<clang::DeclStmt>(statement)) {
        for (const clang::Decl *declaration : declarations->decls())
          survey(*declaration, false);
        continue;
      }
      if (const auto *use = dyn_cast<clang::DeclRefExpr>(statement)) {
        if (!isUsers(*use->getDecl()))
          setRole(use->getLocation(), Token::Role::Builtin);
        else if (isLocal(*use->getDecl()))
          setRole(use->getLocation(), Token::Role::Local);
      } else if (const auto *member = dyn_cast<clang::MemberExpr>(statement)) {
        setRole(member->getMemberLoc(), Token::Role::Local);
      } else if (const auto *lanes = dyn_cast<clang::ExtVectorElementExpr>(statement)) {
        setRole(lanes->getAccessorLoc(), Token::Role::Builtin);
      } else if (const auto *block = dyn_cast<clang::BlockExpr>(statement)) {
        survey(*block->getBlockDecl(), false);
        pending.push_back(block->getBody());
      }
      pending.insert(pending.end(), statement->child_begin(), statement->child_end());
    }
  }

  Facts &facts;
  const clang::SourceManager *sources = nullptr;
};

class SurveyAction final : public clang::ASTFrontendAction {
public:
  Facts facts;

private:
  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &,
                                                        llvm::StringRef) override {
    return std::make_unique<Surveyor>(facts);
  }
};

int nestingStep(const Token &token) {
  if (token.text == "(" || token.text == "{")
    return 1;
  return token.text == ")" || token.text == "}" ? -1 : 0;
}

void assignRoles(std::vector<Token> &tokens, const Rendered &rendered, const Facts &facts) {
  std::optional<int> attributeDepth; // Two parentheses in stand the attributes' own names.
  for (size_t at = 0; at < tokens.size(); ++at) {
    Token &token = tokens[at];
    if (attributeDepth && (*attributeDepth += nestingStep(token)) <= 0)
      attributeDepth.reset();
    if (token.text == "__attribute__" || token.text == "__attribute")
      attributeDepth = 0;
    if (token.kind != Token::Kind::Identifier || attributeDepth == 2)
      continue;
    if (auto known = facts.roles.find(rendered.offsets[at]); known != facts.roles.end())
      token.role = known->second;
    else if (facts.spellings.contains(token.text))
      token.role = Token::Role::Global;
  }
}

Source cutIntoItems(std::vector<Token> tokens, const Rendered &rendered, const Facts &facts) {
  Source items;
  bool ended = true;
  bool hasCode = false;
  int depth = 0;
  for (size_t at = 0; at < tokens.size(); ++at) {
    Token &token = tokens[at];
    bool isComment = token.kind == Token::Kind::Comment;
    if (ended && (items.empty() || !isComment || token.before.starts_with('\n'))) {
      items.emplace_back();
      ended = hasCode = false;
    }
    Item &item = items.back();
    if (!hasCode && token.before.starts_with("\n\n")) // Those comments were about something else.
      item.tokens.clear();
    for (auto [name, end] = facts.fileScope.equal_range(rendered.offsets[at]); name != end;
         ++name) {
      item.alwaysNeeded |= name->second.name.empty();
      item.declares.insert(name->second.name);
      if (name->second.definesPrivately)
        item.definesPrivately.insert(name->second.name);
    }
    depth += nestingStep(token);
    if (token.kind == Token::Kind::Pragma && !hasCode)
      item.alwaysNeeded = ended = true;
    else if (depth == 0 && (token.text == ";" || facts.bodyEnds.contains(rendered.offsets[at])))
      ended = true;
    hasCode |= !isComment;
    item.tokens.push_back(std::move(token));
  }
  return items;
}

} // namespace

Source resolveNames(std::vector<Token> tokens, compile::Request request, UserNames &names) {
  Rendered rendered = render(tokens);
  request.sources = {{"flattened.cl", rendered.text}};
  SurveyAction action;
  compile::Outcome outcome = compile::runClang(request, compile::argumentsFor(request), action);
  if (!outcome.succeeded())
    fail("the source no longer compiles once it is preprocessed:\n{}",
         compile::logText(outcome.diagnostics));
  names.merge(action.facts.defined);
  assignRoles(tokens, rendered, action.facts);
  return cutIntoItems(std::move(tokens), rendered, action.facts);
}

} // namespace kloupe::reduce
