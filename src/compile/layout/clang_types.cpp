// Clang's syntax tree to our plain types.
#include "compile/layout/clang_types.h"

#include "compile/session.h"

#include <clang/AST/ASTConsumer.h>
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Frontend/FrontendAction.h>
#include <llvm/Support/SaveAndRestore.h>

namespace kloupe::compile::layout {
namespace {

/// Through members, arrays and pointers.
constexpr unsigned deepestType = 256;

class Converter {
public:
  Converter(clang::ASTContext &ast, const Wanted &wanted, Types &types)
      : ast(ast), wanted(wanted), types(types), policy(ast.getPrintingPolicy()) {
    policy.AnonymousTagLocations = false;
  }

  void run() {
    collect(*ast.getTranslationUnitDecl());
    for (const clang::TypeDecl *declaration : declarations)
      lookUp(*declaration);
    for (const clang::FunctionDecl *kernel : kernels)
      addKernel(*kernel);
    if (!ast.getLangOpts().OpenCL || (!kernels.empty() && !wanted.allRecords))
      return;
    for (const clang::TypeDecl *declaration : declarations)
      if (llvm::isa<clang::RecordDecl>(declaration) && isUsers(*declaration))
        reach(*convert(ast.getTypeDeclType(declaration)), false);
  }

private:
  void collect(const clang::DeclContext &scope) {
    for (const clang::Decl *declaration : scope.decls()) {
      const auto *function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
      if (function && function->hasAttr<clang::DeviceKernelAttr>() &&
          function->doesThisDeclarationHaveABody())
        kernels.push_back(function);
      if (llvm::isa<clang::TypedefNameDecl, clang::TagDecl>(declaration) &&
          !declaration->isImplicit() && !declaration->isTemplated())
        declarations.push_back(llvm::cast<clang::TypeDecl>(declaration));
      if (const auto *alias = llvm::dyn_cast<clang::TypedefNameDecl>(declaration))
        if (const clang::RecordDecl *record = alias->getUnderlyingType()->getAsRecordDecl())
          aliases[record->getCanonicalDecl()].push_back(alias->getNameAsString());
      if (llvm::isa<clang::NamespaceDecl, clang::LinkageSpecDecl, clang::RecordDecl>(declaration) &&
          !declaration->isTemplated())
        collect(*llvm::cast<clang::DeclContext>(declaration));
    }
  }

  bool isUsers(const clang::Decl &declaration) const {
    return !ast.getSourceManager().isInSystemHeader(declaration.getLocation());
  }

  void lookUp(const clang::TypeDecl &declaration) {
    // A host's system headers have their own "uint" and "Node", which only a full name selects.
    const std::string qualified = declaration.getQualifiedNameAsString();
    for (const std::string &name : {qualified, declaration.getNameAsString()}) {
      const bool isVisible = isUsers(declaration) || name == qualified;
      if (!isVisible || !wanted.names.contains(name))
        continue;
      const Type *type = convert(ast.getTypeDeclType(&declaration));
      if (type->kind != Kind::Opaque && (name == qualified || !types.byName.contains(name)))
        types.byName[name] = type;
    }
  }

  void addKernel(const clang::FunctionDecl &function) {
    Kernel kernel{function.getNameAsString()};
    for (const clang::ParmVarDecl *parameter : function.parameters()) {
      const Type *type = convert(parameter->getType());
      kernel.arguments.push_back({parameter->getNameAsString(), type});
      reach(*type, true);
    }
    types.kernels.push_back(std::move(kernel));
  }

  void reach(const Type &type, bool isArgument) {
    if (type.kind == Kind::Pointer || type.kind == Kind::Array) {
      reach(*type.element, isArgument);
    } else if (type.record != nullptr) {
      if (!reachedRecords.insert(type.record).second)
        return;
      reachFields(*type.record);
      types.reached.push_back(&type);
    } else if (isArgument && type.kind != Kind::Opaque &&
               (type.kind == Kind::Vector || type.userDefined) &&
               reachedNames.insert(type.name).second) {
      types.reached.push_back(&type);
    }
  }

  void reachFields(const Record &record) {
    for (const Field &field : record.fields) {
      if (field.type->record != nullptr && field.name.empty())
        reachFields(*field.type->record);
      else
        reach(*field.type, false);
    }
  }

  static bool isAddressSized(clang::QualType type) {
    while (const auto *alias = type->getAs<clang::TypedefType>()) {
      if (llvm::is_contained({"size_t", "ssize_t", "ptrdiff_t", "intptr_t", "uintptr_t"},
                             alias->getDecl()->getName()))
        return true;
      type = alias->desugar();
    }
    return false;
  }

  std::string spell(clang::QualType type) const {
    std::string name = type.getUnqualifiedType().getAsString(policy);
    for (const std::string_view space : {"__private ", "__generic "})
      for (size_t at = name.find(space); at != name.npos; at = name.find(space))
        name.erase(at, space.size());
    return name;
  }

  const Type *convert(clang::QualType spelled) {
    Type &type = types.typeStorage.emplace_back();
    const llvm::SaveAndRestore nested(depth, depth + 1);
    if (depth > deepestType && !ast.getDiagnostics().hasErrorOccurred())
      ast.getDiagnostics().Report(ast.getDiagnostics().getCustomDiagID(
          clang::DiagnosticsEngine::Error, "a type is nested more than %0 deep"))
          << deepestType;
    if (ast.getDiagnostics().hasErrorOccurred())
      return &type;
    type.name = spell(spelled);
    type.canonical = spell(spelled.getCanonicalType());
    if (const clang::ArrayType *array = ast.getAsArrayType(spelled)) {
      type.kind = Kind::Array;
      type.element = convert(array->getElementType());
      if (const auto *fixed = llvm::dyn_cast<clang::ConstantArrayType>(array))
        type.count = fixed->getZExtSize();
    } else if (spelled->isIncompleteType() || spelled->isFunctionType() ||
               spelled->isOpenCLSpecificType() || spelled->isDependentType()) {
      return &type;
    }
    const clang::TypeInfoChars info = ast.getTypeInfoInChars(spelled);
    type.size = uint64_t(info.Width.getQuantity());
    type.align = uint64_t(info.Align.getQuantity());
    type.addressSized = isAddressSized(spelled);
    if (const auto *alias = spelled->getAs<clang::TypedefType>())
      type.userDefined = isUsers(*alias->getDecl());
    else if (const clang::TagDecl *tag = spelled->getAsTagDecl())
      type.userDefined = isUsers(*tag);
    if (type.kind != Kind::Array)
      classify(spelled->isAtomicType() ? spelled.getAtomicUnqualifiedType() : spelled, type);
    return &type;
  }

  void classify(clang::QualType spelled, Type &type) {
    if (const auto *vector = spelled->getAs<clang::VectorType>()) {
      type.kind = Kind::Vector;
      type.count = vector->getNumElements();
      type.element = convert(vector->getElementType());
    } else if (spelled->isPointerType() || spelled->isReferenceType()) {
      type.kind = Kind::Pointer;
      // What a host's pointer points at never reaches the device.
      type.element = convert(ast.getLangOpts().OpenCL ? spelled->getPointeeType()
                                                      : clang::QualType(ast.VoidTy));
    } else if (const clang::RecordDecl *record = spelled->getAsRecordDecl()) {
      type.kind = Kind::Record;
      type.record = convertRecord(*record);
    } else if (spelled->isBooleanType()) {
      type.kind = Kind::Bool;
    } else if (spelled->isRealFloatingType()) {
      type.kind = Kind::Float;
    } else {
      type.kind = spelled->isSignedIntegerOrEnumerationType() ? Kind::Signed : Kind::Unsigned;
    }
  }

  const Record *convertRecord(const clang::RecordDecl &declaration) {
    const auto [known, isNew] = records.try_emplace(&declaration);
    if (!isNew)
      return known->second;
    Record &record = *(known->second = &types.recordStorage.emplace_back());
    record.names = aliases[declaration.getCanonicalDecl()];
    if (!declaration.getName().empty())
      record.names.push_back(declaration.getNameAsString());
    record.isUnion = declaration.isUnion();
    record.packed = declaration.hasAttr<clang::PackedAttr>() || ast.getLangOpts().PackStruct != 0 ||
                    declaration.hasAttr<clang::MaxFieldAlignmentAttr>();
    record.location = locationOf(ast.getSourceManager().getPresumedLoc(declaration.getBeginLoc()));

    const clang::ASTRecordLayout &layout = ast.getASTRecordLayout(&declaration);
    if (const auto *derived = llvm::dyn_cast<clang::CXXRecordDecl>(&declaration)) {
      record.hasVirtualTable = derived->isDynamicClass();
      for (const clang::CXXBaseSpecifier &base : derived->bases()) {
        const clang::CXXRecordDecl *parent = base.getType()->getAsCXXRecordDecl();
        const clang::CharUnits offset = base.isVirtual() ? layout.getVBaseClassOffset(parent)
                                                         : layout.getBaseClassOffset(parent);
        const Type *type = convert(base.getType());
        record.fields.push_back(
            {"", type, uint64_t(offset.getQuantity()), type->size, type->align});
      }
    }
    for (const clang::FieldDecl *field : declaration.fields()) {
      record.packed |= field->hasAttr<clang::PackedAttr>();
      if (!field->isUnnamedBitField())
        record.fields.push_back(
            convertField(*field, layout.getFieldOffset(field->getFieldIndex())));
    }
    return &record;
  }

  Field convertField(const clang::FieldDecl &field, uint64_t bitOffset) {
    const Type *type = convert(field.getType());
    return {.name = field.getNameAsString(),
            .type = type,
            .offset = bitOffset / 8,
            .size = field.isBitField() ? (bitOffset % 8 + field.getBitWidthValue() + 7) / 8
                                       : type->size,
            .align = std::max<uint64_t>(type->align, field.getMaxAlignment() / 8),
            .bitField = field.isBitField()};
  }

  clang::ASTContext &ast;
  const Wanted &wanted;
  Types &types;
  clang::PrintingPolicy policy;
  std::vector<const clang::FunctionDecl *> kernels;
  std::vector<const clang::TypeDecl *> declarations;
  std::map<const clang::Decl *, std::vector<std::string>> aliases;
  std::map<const clang::RecordDecl *, Record *> records;
  std::set<const Record *> reachedRecords;
  std::set<std::string> reachedNames;
  unsigned depth = 0;
};

class ReadTypes final : public clang::ASTFrontendAction {
public:
  ReadTypes(const Wanted &wanted, Types &types) : wanted(wanted), types(types) {}

private:
  struct Consumer final : clang::ASTConsumer {
    explicit Consumer(ReadTypes &action) : action(action) {}
    void HandleTranslationUnit(clang::ASTContext &ast) override {
      if (!ast.getDiagnostics().hasErrorOccurred())
        Converter(ast, action.wanted, action.types).run();
    }
    ReadTypes &action;
  };

  std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &,
                                                        llvm::StringRef) override {
    return std::make_unique<Consumer>(*this);
  }

  const Wanted &wanted;
  Types &types;
};

} // namespace

Types readTypes(const Request &request, std::vector<std::string> arguments, const Wanted &wanted) {
  Types types;
  ReadTypes action(wanted, types);
  types.diagnostics = runClang(request, std::move(arguments), action).diagnostics;
  if (hasErrors(types.diagnostics)) {
    types.kernels.clear();
    types.reached.clear();
  }
  return types;
}

Types readDeviceTypes(const Request &program, const Wanted &wanted) {
  return readTypes(program, argumentsFor(program), wanted);
}

} // namespace kloupe::compile::layout
