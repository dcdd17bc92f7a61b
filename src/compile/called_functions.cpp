#include "compile/called_functions.h"

#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <llvm/ADT/DenseSet.h>

namespace kloupe::compile {
namespace {

using llvm::dyn_cast;

class CallFilter final : public clang::MultiplexConsumer {
public:
  using MultiplexConsumer::MultiplexConsumer;

private:
  bool HandleTopLevelDecl(clang::DeclGroupRef group) override {
    for (clang::Decl *declaration : group) {
      callsBySymbol |=
          declaration->hasAttr<clang::AliasAttr>() || declaration->hasAttr<clang::AsmLabelAttr>();
      auto *function = dyn_cast<clang::FunctionDecl>(declaration);
      if (const auto *variable = dyn_cast<clang::VarDecl>(declaration))
        unvisited.push_back(variable->getInit());
      else if (function && function->hasAttr<clang::DeviceKernelAttr>())
        reach(function);
      else if (function && function->doesThisDeclarationHaveABody() && group.isSingleDecl()) {
        heldBack.push_back(function);
        return true;
      }
    }
    return MultiplexConsumer::HandleTopLevelDecl(group);
  }

  void HandleTranslationUnit(clang::ASTContext &ast) override {
    while (!unvisited.empty())
      if (const clang::Stmt *statement = unvisited.pop_back_val())
        visit(*statement);
    for (clang::FunctionDecl *function : heldBack)
      if (callsBySymbol || reached.contains(function))
        MultiplexConsumer::HandleTopLevelDecl(clang::DeclGroupRef(function));
    MultiplexConsumer::HandleTranslationUnit(ast);
  }

  void reach(const clang::FunctionDecl *function) {
    const clang::FunctionDecl *definition = function ? function->getDefinition() : nullptr;
    if (definition && reached.insert(definition).second)
      unvisited.push_back(definition->getBody());
  }

  void visit(const clang::Stmt &statement) {
    llvm::append_range(unvisited, statement.children());
    if (const auto *name = dyn_cast<clang::DeclRefExpr>(&statement))
      reach(dyn_cast<clang::FunctionDecl>(name->getDecl()));
    if (const auto *block = dyn_cast<clang::BlockExpr>(&statement))
      unvisited.push_back(block->getBody());
    if (const auto *declarations = dyn_cast<clang::DeclStmt>(&statement))
      for (const clang::Decl *declaration : declarations->decls())
        if (const auto *cleanup = declaration->getAttr<clang::CleanupAttr>())
          reach(cleanup->getFunctionDecl());
  }

  std::vector<clang::FunctionDecl *> heldBack;
  llvm::SmallVector<const clang::Stmt *> unvisited;
  llvm::DenseSet<const clang::FunctionDecl *> reached;
  bool callsBySymbol = false;
};

} // namespace

std::unique_ptr<clang::ASTConsumer>
withoutUncalledFunctions(std::vector<std::unique_ptr<clang::ASTConsumer>> consumers) {
  return std::make_unique<CallFilter>(std::move(consumers));
}

} // namespace kloupe::compile
